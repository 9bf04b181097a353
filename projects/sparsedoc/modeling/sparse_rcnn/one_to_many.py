"""Letting every proposal that lies on an object learn it, and thinning out the duplicates that follow.

One-to-one matching calls all but one of them background, which takes many epochs to learn.
"""

import torch
from torch import Tensor

from sparsedoc.modeling.box_losses import iou
from sparsedoc.modeling.sparse_rcnn.matcher import UNMATCHED
from sparsedoc.modeling.sparse_rcnn.targets import Targets

_LEAST_IOU = 0.4
_DUPLICATE_FACTOR = 0.02  # Not 0, so that duplicates keep their order.


@torch.no_grad()
def widened(slots: Tensor, boxes: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
    """Gives unmatched proposals the object that they overlap.

    Returns:
        The new slots and each proposal's weight in the loss, both (stages, pages, proposals).
    """
    overlap, nearest = (iou(boxes[:, :, :, None], targets.boxes[:, None]) * targets.filled[:, None]).max(3)
    added = (slots == UNMATCHED) & (overlap > _LEAST_IOU)
    fellows = ((nearest[..., None] == nearest[..., None, :]) & added[..., None, :]).sum(3)
    return nearest.where(added, slots), fellows.float().rsqrt().where(added, 1)


def demote_duplicates(boxes: Tensor, scores: Tensor, least_iou: float) -> Tensor:
    """Lowers each score that an overlapping box beats. Unlike NMS it has no loop, so it exports.

    Args:
        boxes: (pages, proposals, 4).
        scores: (pages, proposals, classes).
    """
    overlapping = iou(boxes[:, :, None], boxes[:, None]) > least_iou
    own, other, positions = (
        scores[:, :, None],
        scores[:, None],
        torch.arange(boxes.shape[1], device=boxes.device),
    )
    # In 16 bits, duplicates often tie.
    beats = (other > own) | ((other == own) & (positions < positions[:, None])[..., None])
    return (scores * _DUPLICATE_FACTOR).where((beats & overlapping[..., None]).any(2), scores)
