"""Uniform matching: every object gets the same number of anchors, whatever its size."""

from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import box_convert, box_iou

BACKGROUND, IGNORED = -1, -2
_NEAREST = 4
_POOR_ANCHOR_IOU = 0.15
_GOOD_GUESS_IOU = 0.7


class Assignment(NamedTuple):
    classes: Tensor  # (anchors,) a class, BACKGROUND or IGNORED
    anchors: Tensor  # (pairs,) for the box loss; an anchor may occur more than once
    objects: Tensor  # (pairs,)


@torch.no_grad()
def assign(anchors: Tensor, predicted: Tensor, boxes: Tensor, classes: Tensor) -> Assignment:
    """Each object takes its nearest predictions and its nearest anchors. All boxes are one page's, xyxy."""
    assigned = classes.new_full((len(anchors),), BACKGROUND)
    if not len(boxes):
        return Assignment(assigned, classes, classes)
    assigned[box_iou(predicted, boxes).amax(1) > _GOOD_GUESS_IOU] = IGNORED
    centred = box_convert(boxes, "xyxy", "cxcywh")
    distances = (
        torch.cdist(box_convert(found, "xyxy", "cxcywh"), centred, p=1) for found in (predicted, anchors)
    )
    nearest = torch.cat(
        [part.topk(min(_NEAREST, len(anchors)), dim=0, largest=False).indices for part in distances], dim=1
    )
    chosen = nearest.flatten()
    order = torch.arange(len(chosen), device=chosen.device)
    objects = order % len(boxes)
    usable = box_iou(anchors, boxes)[chosen, objects] >= _POOR_ANCHOR_IOU
    # Where objects compete for an anchor's class, the last pair wins, on any device.
    winners = torch.zeros_like(assigned).scatter_reduce(0, chosen, order, "amax")[chosen]
    assigned[chosen] = classes[objects].where(usable, IGNORED)[winners]
    return Assignment(assigned, chosen[usable], objects[usable])
