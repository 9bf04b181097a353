"""AdamW or SGD, and gradient clipping."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode
from torch import Tensor, nn

_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.SyncBatchNorm, nn.GroupNorm, nn.LayerNorm)


def build_optimizer(cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
    """Returns the config's optimiser.

    Each group of parameters carries a `rate_factor`, by which the trainer multiplies the schedule's rate.
    """
    solver = cfg.SOLVER
    groups = _parameter_groups(solver, model)
    if solver.OPTIMIZER != "SGD":
        return torch.optim.AdamW(groups, solver.BASE_LR, fused=True)
    optimizer = torch.optim.SGD(groups, solver.BASE_LR, solver.MOMENTUM, nesterov=solver.NESTEROV, fused=True)
    if solver.MOMENTUM:
        # Fused SGD allocates its momentum in the first step, and leaves it uninitialised if float16's scaler
        # skips that step. Starting from zero gives the same momentum as starting from the first gradient.
        for group in optimizer.param_groups:
            for parameter in group["params"]:
                optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return optimizer


def _parameter_groups(solver: CfgNode, model: nn.Module) -> list[dict[str, Any]]:
    """Groups the parameters that have equal settings, so that one fused kernel updates them all."""
    groups = defaultdict(list)
    for prefix, module in model.named_modules():
        for name, parameter in module.named_parameters(recurse=False):
            if not parameter.requires_grad:
                continue
            factor = solver.BACKBONE_MULTIPLIER if prefix.startswith("backbone") else 1.0
            decay = solver.WEIGHT_DECAY
            if isinstance(module, _NORMS) and solver.WEIGHT_DECAY_NORM is not None:
                decay = solver.WEIGHT_DECAY_NORM
            if name == "bias":
                factor *= solver.BIAS_LR_FACTOR
                if solver.WEIGHT_DECAY_BIAS is not None:
                    decay = solver.WEIGHT_DECAY_BIAS
            groups[factor, decay].append(parameter)
    return [
        {"params": group, "lr": solver.BASE_LR * factor, "rate_factor": factor, "weight_decay": decay}
        for (factor, decay), group in groups.items()
    ]


def build_clipping_optimizer(cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
    """Returns an optimiser that clips gradients itself, as Detectron2's `DefaultTrainer` expects."""

    def clip(optimizer: Any, *_: object) -> None:
        parameters = [parameter for parameter in model.parameters() if parameter.grad is not None]
        # Under float16, the scaler leaves unscaling to a fused optimiser. Clipping needs it done first.
        if getattr(optimizer, "grad_scale", None) is not None:
            for parameter in parameters:
                parameter.grad /= optimizer.grad_scale
            optimizer.grad_scale = None
        clip_gradients(parameters, cfg.SOLVER.CLIP_GRADIENTS)

    optimizer = build_optimizer(cfg, model)
    optimizer.register_step_pre_hook(clip)
    return optimizer


def clip_gradients(parameters: Sequence[nn.Parameter], clipping: CfgNode) -> Tensor:
    """Applies `SOLVER.CLIP_GRADIENTS`, and returns the norm that the whole gradient had before."""
    gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
    norm = nn.utils.get_total_norm(gradients, clipping.NORM_TYPE)
    if not clipping.ENABLED:
        return norm
    if clipping.CLIP_TYPE == "full_model":
        nn.utils.clip_grads_with_norm_(parameters, clipping.CLIP_VALUE, norm)
    elif clipping.CLIP_TYPE == "value":
        nn.utils.clip_grad_value_(parameters, clipping.CLIP_VALUE)
    else:
        for parameter in parameters:
            nn.utils.clip_grad_norm_(parameter, clipping.CLIP_VALUE, clipping.NORM_TYPE)
    return norm
