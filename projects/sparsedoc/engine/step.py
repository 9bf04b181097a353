"""One optimiser step."""

import math
from collections.abc import Sequence
from contextlib import nullcontext

import torch
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from sparsedoc.engine.optimizer import build_optimizer, clip_gradients
from sparsedoc.modeling.batching import Page, objects_per_pass
from sparsedoc.modeling.precision import choose_precision, computing_in


class TrainingStep:
    def __init__(self, cfg: CfgNode, model: nn.Module) -> None:
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.device = self.parameters[0].device
        self.dtype = choose_precision(cfg.MODEL.PRECISION, self.device)
        self.optimizer = build_optimizer(cfg, model)
        self.scaler = torch.GradScaler(self.device.type, enabled=self.dtype == torch.float16)
        self.clipping = cfg.SOLVER.CLIP_GRADIENTS
        self.pages_per_pass = cfg.SOLVER.PAGES_PER_PASS
        self.model = model.train()
        if comm.get_world_size() > 1:
            self.model = DistributedDataParallel(
                model,
                device_ids=[self.device] if self.device.type == "cuda" else None,
                broadcast_buffers=False,
                gradient_as_bucket_view=True,
                find_unused_parameters=_may_have_idle_layers(cfg),
            )

    def __call__(self, pages: Sequence[Page], rate: float) -> dict[str, float]:
        """Learns from this rank's share of a batch. Returns its losses, `total_loss` and `gradient_norm`."""
        self.optimizer.zero_grad()
        figures = self.accumulate(pages)
        self.scaler.unscale_(self.optimizer)
        norm = clip_gradients(self.parameters, self.clipping)
        # Overflow is routine in float16, where the scaler skips the step and adapts.
        figures["gradient_norm"] = norm.nan_to_num(0, 0) if self.scaler.is_enabled() else norm
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["rate_factor"]
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return dict(zip(figures, torch.stack(list(figures.values())).tolist(), strict=True))

    def accumulate(self, pages: Sequence[Page]) -> dict[str, Tensor]:
        """Adds up the gradient over as many passes as memory calls for."""
        size = self.pages_per_pass or len(pages)
        passes = math.ceil(len(pages) / size)
        objects = objects_per_pass(pages, passes)
        totals = []
        for start in range(0, len(pages), size):
            more_to_come = isinstance(self.model, DistributedDataParallel) and start + size < len(pages)
            with self.model.no_sync() if more_to_come else nullcontext():  # type: ignore[operator]
                with computing_in(self.dtype, self.device):
                    losses = self.model(
                        [page | {"objects_per_pass": objects} for page in pages[start : start + size]]
                    )
                parts = torch.stack([loss.float() for loss in losses.values()]) / passes
                self.scaler.scale(parts.sum()).backward()
            totals.append(parts.detach())
        total = torch.stack(totals).sum(0)
        return dict(zip(losses, total, strict=True)) | {"total_loss": total.sum()}


def _may_have_idle_layers(cfg: CfgNode) -> bool:
    """Whether some parameters may get no gradient. Searching for them costs time at every step."""
    unsupervised_assistant = not all(cfg.MODEL.CBNET.ASSISTANT_WEIGHTS)
    return unsupervised_assistant or bool(cfg.MODEL.TIMM.NAME) or not cfg.MODEL.SparseRCNN.DEEP_SUPERVISION
