"""AdamW or SGD, and gradient clipping."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from detectron2.config import CfgNode
from torch import Tensor, nn

_NORMS = (nn.modules.batchnorm._BatchNorm, nn.GroupNorm, nn.LayerNorm)


def build_optimizer(cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
    """Each group carries a `rate_factor` for the trainer to multiply the schedule's rate by.

    Parameters with equal settings share a group, so that one fused kernel updates them all.
    """
    solver = cfg.SOLVER
    groups = defaultdict(list)
    for prefix, module in model.named_modules():
        for name, parameter in module.named_parameters(recurse=False):
            factor = solver.BACKBONE_MULTIPLIER if prefix.startswith("backbone") else 1.0
            decay = solver.WEIGHT_DECAY_NORM if isinstance(module, _NORMS) else None
            if name == "bias":
                factor *= solver.BIAS_LR_FACTOR
                decay = decay if solver.WEIGHT_DECAY_BIAS is None else solver.WEIGHT_DECAY_BIAS
            if parameter.requires_grad:
                groups[factor, solver.WEIGHT_DECAY if decay is None else decay].append(parameter)
    settings = [
        {"params": group, "lr": solver.BASE_LR * factor, "rate_factor": factor, "weight_decay": decay}
        for (factor, decay), group in groups.items()
    ]
    if solver.OPTIMIZER == "SGD":
        return torch.optim.SGD(
            settings, solver.BASE_LR, solver.MOMENTUM, nesterov=solver.NESTEROV, fused=True
        )
    return torch.optim.AdamW(settings, solver.BASE_LR, fused=True)


def build_clipping_optimizer(cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
    """For trainers that leave clipping to the optimiser, as Detectron2's `DefaultTrainer` does."""
    optimizer = build_optimizer(cfg, model)

    def clip(*_: object) -> None:
        clip_gradients(list(model.parameters()), cfg.SOLVER.CLIP_GRADIENTS)

    optimizer.register_step_pre_hook(clip)
    return optimizer


def clip_gradients(parameters: Sequence[nn.Parameter], clipping: CfgNode) -> Tensor:
    """Applies `SOLVER.CLIP_GRADIENTS`, and returns the whole gradient's norm from before."""
    norm = nn.utils.get_total_norm(
        [p.grad for p in parameters if p.grad is not None], clipping.NORM_TYPE, foreach=True
    )
    if not clipping.ENABLED:
        return norm
    if clipping.CLIP_TYPE == "full_model":
        nn.utils.clip_grads_with_norm_(parameters, clipping.CLIP_VALUE, norm, foreach=True)
    elif clipping.CLIP_TYPE == "value":
        nn.utils.clip_grad_value_(parameters, clipping.CLIP_VALUE)
    else:
        for parameter in parameters:
            nn.utils.clip_grad_norm_(parameter, clipping.CLIP_VALUE, clipping.NORM_TYPE)
    return norm
