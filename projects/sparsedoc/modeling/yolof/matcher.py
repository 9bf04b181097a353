"""Uniform matching: every object gets the same number of anchors, whatever its size."""

from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import box_convert, box_iou

BACKGROUND = -1
IGNORED = -2
_NEAREST = 4
_POSITIVE_IGNORE_IOU = 0.15  # A chosen anchor that overlaps its object by less is ignored.
_NEGATIVE_IGNORE_IOU = 0.7  # Another anchor whose predicted box overlaps an object by more is ignored.


class Assignment(NamedTuple):
    """What one page's anchors are to learn."""

    classes: Tensor  # (anchors,) a class, BACKGROUND or IGNORED
    anchors: Tensor  # (pairs,) for the box loss; an anchor may occur more than once
    objects: Tensor  # (pairs,)


@torch.no_grad()
def assign(anchors: Tensor, predicted: Tensor, boxes: Tensor, classes: Tensor) -> Assignment:
    """Gives each object its nearest predictions and its nearest anchors. All boxes are one page's, xyxy."""
    assigned = classes.new_full((len(anchors),), BACKGROUND)
    if not len(boxes):
        return Assignment(assigned, classes, classes)
    assigned[box_iou(predicted, boxes).amax(1) > _NEGATIVE_IGNORE_IOU] = IGNORED
    chosen = torch.cat([_nearest(predicted, boxes), _nearest(anchors, boxes)], dim=1).flatten()
    order = torch.arange(len(chosen), device=chosen.device)
    objects = order % len(boxes)
    usable = box_iou(anchors, boxes)[chosen, objects] >= _POSITIVE_IGNORE_IOU
    # Where objects compete for an anchor's class, the last pair wins, on any device.
    winners = torch.zeros_like(assigned).scatter_reduce(0, chosen, order, "amax")[chosen]
    assigned[chosen] = classes[objects].where(usable, IGNORED)[winners]
    return Assignment(assigned, chosen[usable], objects[usable])


def _nearest(candidates: Tensor, boxes: Tensor) -> Tensor:
    """Returns (nearest, objects) indices of candidates, by the L1 distance of their centres and sizes."""
    candidates = box_convert(candidates, "xyxy", "cxcywh")
    distances = torch.cdist(candidates, box_convert(boxes, "xyxy", "cxcywh"), p=1)
    return distances.topk(min(_NEAREST, len(candidates)), dim=0, largest=False).indices
