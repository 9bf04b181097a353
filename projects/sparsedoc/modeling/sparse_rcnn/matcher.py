"""One-to-one assignment of proposals to objects."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from sparsedoc.modeling.box_losses import generalized_iou
from sparsedoc.modeling.sparse_rcnn.head import Predictions
from sparsedoc.modeling.sparse_rcnn.targets import Targets

UNMATCHED = -1


@dataclass(frozen=True)
class Weighting:
    """How class and box errors count, both in matching and in the loss."""

    class_weight: float
    l1_weight: float
    giou_weight: float
    use_focal: bool
    alpha: float
    gamma: float
    no_object_weight: float
    iou_scores: bool


@torch.no_grad()
def match(predictions: Predictions, targets: Targets, weighting: Weighting) -> Tensor:
    """The slot in `targets` of each proposal's object, or UNMATCHED: (stages, pages, proposals)."""
    # Every stage and page in one transfer, because each transfer makes the host wait for the GPU.
    costs = _costs(predictions, targets, weighting).cpu().numpy()
    # A diverging model gives NaN here. The loss reports that; the solver would only raise.
    costs = np.nan_to_num(costs, nan=1e9, posinf=1e9, neginf=1e9)
    slots = np.full(costs.shape[:3], UNMATCHED)
    for stage, page in np.ndindex(*costs.shape[:2]):
        proposals, objects = linear_sum_assignment(costs[stage, page, :, : targets.counts[page]])
        slots[stage, page, proposals] = objects
    return torch.from_numpy(slots).to(predictions.boxes.device, non_blocking=True)


def _costs(predictions: Predictions, targets: Targets, weighting: Weighting) -> Tensor:
    """(stages, pages, proposals, slots)"""
    classes = targets.classes[None, :, None, :]
    if weighting.use_focal:
        p = predictions.logits.take_along_dim(classes, dim=3).sigmoid()
        as_object = weighting.alpha * (1 - p) ** weighting.gamma * -(p + 1e-8).log()
        as_background = (1 - weighting.alpha) * p**weighting.gamma * -(1 - p + 1e-8).log()
        class_cost = as_object - as_background
    else:
        class_cost = -predictions.logits.softmax(3).take_along_dim(classes, dim=3)
    predicted, true = predictions.boxes[:, :, :, None], targets.boxes[:, None]
    l1 = ((predicted - true).abs() / targets.extents[:, None, None]).sum(4)
    giou = generalized_iou(predicted, true)
    return weighting.class_weight * class_cost + weighting.l1_weight * l1 - weighting.giou_weight * giou
