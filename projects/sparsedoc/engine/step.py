"""One optimiser step."""

import logging
import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from sparsedoc.common.errors import InputError, counted
from sparsedoc.engine.optimizer import build_optimizer, clip_gradients
from sparsedoc.modeling.batching import Page, objects_per_pass
from sparsedoc.modeling.precision import choose_precision, computing_in

logger = logging.getLogger(__name__)


class TrainingStep:
    """Learns from one batch at each call, in as many forward and backward passes as memory calls for."""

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
                find_unused_parameters=_may_have_unused_parameters(cfg),
            )

    def __call__(self, pages: Sequence[Page], rate: float) -> dict[str, float]:
        """Learns from this rank's share of a batch. Returns its losses, `total_loss` and `gradient_norm`."""
        figures = self._accumulate_within_memory(pages)
        try:
            figures["gradient_norm"] = self._update_parameters(rate)
        except torch.OutOfMemoryError as error:
            raise InputError(
                "the GPU ran out of memory while updating the weights. Choose a smaller model, raise "
                "MODEL.BACKBONE.FREEZE_AT, or free the memory that other programs hold"
            ) from error
        # One transfer fetches them all, because each transfer makes the CPU wait for the GPU.
        values = torch.stack(list(figures.values())).tolist()
        return dict(zip(figures, values, strict=True))

    def accumulate(self, pages: Sequence[Page]) -> dict[str, Tensor]:
        """Adds up the gradient over the passes, and returns the losses and their `total_loss`."""
        size = self._pass_size(pages)
        passes = math.ceil(len(pages) / size)
        shared = {"objects_per_pass": objects_per_pass(pages, passes)}
        losses_by_pass = []
        for start in range(0, len(pages), size):
            with self._sharing_gradients(is_last_pass=start + size >= len(pages)):
                with computing_in(self.dtype, self.device):
                    losses = self.model([page | shared for page in pages[start : start + size]])
                values = torch.stack([loss.float() for loss in losses.values()]) / passes
                self.scaler.scale(values.sum()).backward()
            losses_by_pass.append(values.detach())
        totals = torch.stack(losses_by_pass).sum(0)
        return dict(zip(losses, totals, strict=True)) | {"total_loss": totals.sum()}

    def _accumulate_within_memory(self, pages: Sequence[Page]) -> dict[str, Tensor]:
        """Starts the batch again with half as many pages a pass, whenever memory runs out."""
        while True:
            self.optimizer.zero_grad()
            try:
                return self.accumulate(pages)
            except torch.OutOfMemoryError as error:
                self._use_smaller_passes(self._pass_size(pages), error)
            # The failed pass's tensors were held by the error's traceback, and are free only now.
            torch.cuda.empty_cache()

    def _use_smaller_passes(self, failed_size: int, error: torch.OutOfMemoryError) -> None:
        cause = f"the GPU ran out of memory with {counted(failed_size, 'page')} in a pass"
        if failed_size == 1:
            raise InputError(
                f"{cause}. Lower INPUT.MIN_SIZE_TRAIN and INPUT.MAX_SIZE_TRAIN, or choose a smaller model. "
                "For a Swin backbone, MODEL.SWIN.USE_CHECKPOINT True also saves memory"
            ) from error
        smaller = math.ceil(failed_size / 2)
        if isinstance(self.model, DistributedDataParallel):
            # The other ranks are waiting for this pass's gradients, so one rank cannot start again alone.
            raise InputError(
                f"{cause}. Set SOLVER.PAGES_PER_PASS {smaller}, which keeps the same batch; "
                "--resume goes on from the last checkpoint"
            ) from error
        logger.warning("%s; going on with SOLVER.PAGES_PER_PASS %d and the same batch", cause, smaller)
        self.pages_per_pass = smaller

    def _pass_size(self, pages: Sequence[Page]) -> int:
        return min(self.pages_per_pass or len(pages), len(pages))

    def _sharing_gradients(self, is_last_pass: bool) -> AbstractContextManager:
        """Ranks exchange their gradients only after a batch's last pass."""
        if isinstance(self.model, DistributedDataParallel) and not is_last_pass:
            return self.model.no_sync()
        return nullcontext()

    def _update_parameters(self, rate: float) -> Tensor:
        """Clips and applies the gradient, and returns the norm that it had before clipping."""
        self.scaler.unscale_(self.optimizer)
        norm = clip_gradients(self.parameters, self.clipping)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["rate_factor"]
        self.scaler.step(self.optimizer)
        self.scaler.update()
        # Overflow is routine in float16, where the scaler skips the step and adapts.
        return norm.nan_to_num(0, 0) if self.scaler.is_enabled() else norm


def _may_have_unused_parameters(cfg: CfgNode) -> bool:
    """Returns whether some parameters may get no gradient. Searching for them costs time at every step."""
    unsupervised_assistant = not all(cfg.MODEL.CBNET.ASSISTANT_WEIGHTS)
    return unsupervised_assistant or bool(cfg.MODEL.TIMM.NAME) or not cfg.MODEL.SparseRCNN.DEEP_SUPERVISION
