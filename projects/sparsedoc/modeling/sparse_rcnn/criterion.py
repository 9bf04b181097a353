"""Totals the proposals' losses under the names that the authors log."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sparsedoc.modeling.sparse_rcnn.head import Predictions
from sparsedoc.modeling.sparse_rcnn.loss import proposal_losses
from sparsedoc.modeling.sparse_rcnn.matcher import UNMATCHED, Weighting, match
from sparsedoc.modeling.sparse_rcnn.one_to_many import widened
from sparsedoc.modeling.sparse_rcnn.targets import Targets


@dataclass(frozen=True)
class SetCriterion:
    weighting: Weighting
    deep_supervision: bool
    one_to_many: bool

    def __call__(
        self, predictions: Predictions, targets: Targets, objects: float, denoising_slots: Tensor | None
    ) -> dict[str, Tensor]:
        """
        Args:
            objects: see `objects_per_pass`.
            denoising_slots: (pages, count), the objects of the last `count` proposals.
        """
        if not self.deep_supervision:
            predictions = Predictions(*(part[-1:] for part in predictions))
        if denoising_slots is None:
            return self._matched(predictions, targets, objects)
        count = denoising_slots.shape[1]
        learned = Predictions(*(part[:, :, :-count] for part in predictions))
        noised = Predictions(*(part[:, :, -count:] for part in predictions))
        return self._matched(learned, targets, objects) | self._denoising(
            noised, targets, objects, denoising_slots
        )

    def _matched(self, predictions: Predictions, targets: Targets, objects: float) -> dict[str, Tensor]:
        slots = match(predictions, targets, self.weighting)
        weights: float | Tensor = 1.0
        if self.one_to_many:
            slots, weights = widened(slots, predictions.boxes, targets)
        losses = {}
        for name, loss in proposal_losses(predictions, targets, slots, self.weighting).items():
            divisor: float | Tensor = objects
            # A weighted mean, as cross-entropy takes it.
            if name == "loss_ce" and not self.weighting.use_focal:
                matched = (slots[0] != UNMATCHED).sum()
                divisor = matched + self.weighting.no_object_weight * (slots[0].numel() - matched)
            *earlier, losses[name] = (loss * weights).sum((1, 2)) / divisor
            losses |= {f"{name}_{stage}": total for stage, total in enumerate(earlier)}
        return losses

    def _denoising(
        self, predictions: Predictions, targets: Targets, objects: float, slots: Tensor
    ) -> dict[str, Tensor]:
        # A page weighs as much as it has objects, as in the matched loss; an empty one weighs nothing.
        counts = torch.tensor(targets.counts).to(slots.device, non_blocking=True)
        shares = counts[:, None] / (slots.shape[1] * objects)
        losses = proposal_losses(
            predictions, targets, slots.expand(len(predictions.boxes), -1, -1), self.weighting
        )
        return {f"{name}_denoising": (loss * shares).sum() for name, loss in losses.items()}
