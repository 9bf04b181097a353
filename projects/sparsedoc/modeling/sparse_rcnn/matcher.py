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
class LossSettings:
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
def match(predictions: Predictions, targets: Targets, settings: LossSettings) -> Tensor:
    """Returns the slot in `targets` of each proposal's object, or UNMATCHED: (stages, pages, proposals)."""
    # All stages and pages go in one transfer, because each transfer makes the CPU wait for the GPU.
    costs = _costs(predictions, targets, settings).cpu().numpy()
    # A diverging model gives NaN here. The loss reports that; the solver would only raise.
    costs = np.nan_to_num(costs, nan=1e9, posinf=1e9, neginf=1e9)
    slots = np.full(costs.shape[:3], UNMATCHED)
    for stage, page in np.ndindex(*costs.shape[:2]):
        proposals, objects = linear_sum_assignment(costs[stage, page, :, : targets.counts[page]])
        slots[stage, page, proposals] = objects
    return torch.from_numpy(slots).to(predictions.boxes.device, non_blocking=True)


def _costs(predictions: Predictions, targets: Targets, settings: LossSettings) -> Tensor:
    """Returns the cost of each possible pair: (stages, pages, proposals, slots)."""
    classes = targets.classes[None, :, None, :]
    if settings.use_focal:
        scores = predictions.logits.take_along_dim(classes, dim=3).sigmoid()
        as_object = settings.alpha * (1 - scores) ** settings.gamma * -(scores + 1e-8).log()
        as_background = (1 - settings.alpha) * scores**settings.gamma * -(1 - scores + 1e-8).log()
        class_cost = as_object - as_background
    else:
        class_cost = -predictions.logits.softmax(3).take_along_dim(classes, dim=3)
    boxes = predictions.boxes[:, :, :, None]
    true_boxes = targets.boxes[:, None]
    l1 = ((boxes - true_boxes).abs() / targets.extents[:, None, None]).sum(4)
    giou = generalized_iou(boxes, true_boxes)
    return settings.class_weight * class_cost + settings.l1_weight * l1 - settings.giou_weight * giou
