"""Letting every proposal that lies on an object learn it, and thinning out the duplicates that follow.

One-to-one matching calls all but one of those proposals background, which takes many epochs to learn.
"""

import torch
from torch import Tensor

from sparsedoc.modeling.box_losses import iou
from sparsedoc.modeling.sparse_rcnn.matcher import UNMATCHED
from sparsedoc.modeling.sparse_rcnn.targets import Targets

_MATCH_IOU = 0.4
_DUPLICATE_FACTOR = 0.02  # It is not 0, so that duplicates keep their order.


@torch.no_grad()
def match_overlapping(slots: Tensor, boxes: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
    """Gives unmatched proposals the object that they overlap.

    Returns:
        The new slots and each proposal's weight in the loss, both (stages, pages, proposals).
    """
    overlaps = iou(boxes[:, :, :, None], targets.boxes[:, None]) * targets.filled[:, None]
    best_overlap, best_slot = overlaps.max(3)
    added = (slots == UNMATCHED) & (best_overlap > _MATCH_IOU)
    same_object = best_slot[..., None] == best_slot[..., None, :]
    added_to_object = (same_object & added[..., None, :]).sum(3)
    weights = added_to_object.float().rsqrt().where(added, 1)
    return best_slot.where(added, slots), weights


def demote_duplicates(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """Lowers each score that an overlapping box beats. Unlike NMS this has no loop, so it can be exported.

    Args:
        boxes: (pages, proposals, 4).
        scores: (pages, proposals, classes).
    """
    overlapping = iou(boxes[:, :, None], boxes[:, None]) > iou_threshold
    own = scores[:, :, None]
    other = scores[:, None]
    # In 16 bits, duplicates often tie. The earlier one then wins.
    positions = torch.arange(boxes.shape[1], device=boxes.device)
    other_is_earlier = (positions < positions[:, None])[..., None]
    other_wins = (other > own) | ((other == own) & other_is_earlier)
    is_duplicate = (other_wins & overlapping[..., None]).any(2)
    return (scores * _DUPLICATE_FACTOR).where(is_duplicate, scores)
