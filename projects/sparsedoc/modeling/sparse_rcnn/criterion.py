"""Totals the proposals' losses under the names that the authors log."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sparsedoc.modeling.sparse_rcnn.head import Predictions
from sparsedoc.modeling.sparse_rcnn.loss import proposal_losses
from sparsedoc.modeling.sparse_rcnn.matcher import UNMATCHED, LossSettings, match
from sparsedoc.modeling.sparse_rcnn.one_to_many import match_overlapping
from sparsedoc.modeling.sparse_rcnn.targets import Targets


@dataclass(frozen=True)
class SetCriterion:
    """Matches proposals to objects and computes the losses.

    Attributes:
        deep_supervision: whether every stage has a loss, or only the last.
        one_to_many: whether unmatched proposals that lie on an object learn it too.
    """

    settings: LossSettings
    deep_supervision: bool
    one_to_many: bool

    def __call__(
        self, predictions: Predictions, targets: Targets, num_objects: float, denoising_slots: Tensor | None
    ) -> dict[str, Tensor]:
        """Returns the losses by name.

        Args:
            num_objects: what the sums are divided by; see `objects_per_pass`.
            denoising_slots: (pages, count), the objects of the last `count` proposals.
        """
        logits, boxes = predictions
        if not self.deep_supervision:
            logits = logits[-1:]
            boxes = boxes[-1:]
        if denoising_slots is None:
            return self._matched_losses(Predictions(logits, boxes), targets, num_objects)
        count = denoising_slots.shape[1]
        learned = Predictions(logits[:, :, :-count], boxes[:, :, :-count])
        noised = Predictions(logits[:, :, -count:], boxes[:, :, -count:])
        losses = self._matched_losses(learned, targets, num_objects)
        return losses | self._denoising_losses(noised, targets, num_objects, denoising_slots)

    def _matched_losses(
        self, predictions: Predictions, targets: Targets, num_objects: float
    ) -> dict[str, Tensor]:
        slots = match(predictions, targets, self.settings)
        weights: float | Tensor = 1.0
        if self.one_to_many:
            slots, weights = match_overlapping(slots, predictions.boxes, targets)
        losses = {}
        for name, loss in proposal_losses(predictions, targets, slots, self.settings).items():
            divisor: float | Tensor = num_objects
            if name == "loss_ce" and not self.settings.use_focal:
                # This makes it a weighted mean, as PyTorch's cross-entropy with class weights is.
                matched = (slots[0] != UNMATCHED).sum()
                divisor = matched + self.settings.no_object_weight * (slots[0].numel() - matched)
            *earlier_stages, last_stage = (loss * weights).sum((1, 2)) / divisor
            losses[name] = last_stage
            for stage, total in enumerate(earlier_stages):
                losses[f"{name}_{stage}"] = total
        return losses

    def _denoising_losses(
        self, predictions: Predictions, targets: Targets, num_objects: float, slots: Tensor
    ) -> dict[str, Tensor]:
        # A page weighs as much as it has objects, as in the matched loss. An empty one weighs nothing.
        counts = torch.tensor(targets.counts).to(slots.device, non_blocking=True)
        weights = counts[:, None] / (slots.shape[1] * num_objects)
        slots_by_stage = slots.expand(len(predictions.boxes), -1, -1)
        losses = proposal_losses(predictions, targets, slots_by_stage, self.settings)
        return {f"{name}_denoising": (loss * weights).sum() for name, loss in losses.items()}
