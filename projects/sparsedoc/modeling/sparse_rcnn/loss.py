"""Class, L1 and GIoU losses for proposals whose objects are known."""

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import sigmoid_focal_loss

from sparsedoc.modeling.box_losses import generalized_iou, iou
from sparsedoc.modeling.partial_labels import in_crowd
from sparsedoc.modeling.sparse_rcnn.head import Predictions
from sparsedoc.modeling.sparse_rcnn.matcher import UNMATCHED, LossSettings
from sparsedoc.modeling.sparse_rcnn.targets import Targets

_IOU_AWARE_POWER = 1.5


def proposal_losses(
    predictions: Predictions, targets: Targets, slots: Tensor, settings: LossSettings
) -> dict[str, Tensor]:
    """Returns each proposal's weighted losses by name, each of shape (stages, pages, proposals).

    Args:
        slots: (stages, pages, proposals), the slot in `targets` of each proposal's object, or UNMATCHED.
    """
    matched = slots != UNMATCHED
    pages = torch.arange(slots.shape[1], device=slots.device)[:, None]
    valid_slots = slots.clamp(min=0)
    true_boxes = targets.boxes[pages, valid_slots]
    true_classes = targets.classes[pages, valid_slots]
    # An unmatched proposal is given the box that it is compared with, so that it has no box loss.
    # Selecting by mask instead would make the CPU wait for a GPU to report the selection's size.
    boxes = predictions.boxes.where(matched[..., None], true_boxes)
    logits = predictions.logits
    if settings.use_focal:
        all_classes = torch.arange(logits.shape[3], device=logits.device)
        positive = (true_classes[..., None] == all_classes) & matched[..., None]
        if settings.iou_scores:
            by_class = _iou_aware_loss(logits, positive, iou(boxes.detach(), true_boxes))
        else:
            by_class = sigmoid_focal_loss(logits, positive.float(), settings.alpha, settings.gamma)
        class_loss = (by_class * targets.labelled[:, None]).sum(3)
    else:
        class_loss = _softmax_loss(logits, true_classes, matched, targets.labelled, settings)
    if targets.crowds is not None:
        class_loss = class_loss * (matched | ~in_crowd(predictions.boxes, targets.crowds))
    return {
        "loss_ce": settings.class_weight * class_loss,
        "loss_bbox": settings.l1_weight * ((boxes - true_boxes).abs() / targets.extents[:, None]).sum(3),
        "loss_giou": settings.giou_weight * (1 - generalized_iou(boxes, true_boxes)),
    }


def _iou_aware_loss(logits: Tensor, positive: Tensor, overlaps: Tensor) -> Tensor:
    """Teaches a score how well its box fits, so that the best of several boxes ranks first."""
    target_scores = positive * overlaps[..., None] ** _IOU_AWARE_POWER
    errors = F.binary_cross_entropy_with_logits(logits, target_scores, reduction="none")
    weights = (logits.detach().sigmoid() ** _IOU_AWARE_POWER).masked_fill(positive, 1)
    return 0.5 * errors * weights


def _softmax_loss(
    logits: Tensor, classes: Tensor, matched: Tensor, labelled: Tensor, settings: LossSettings
) -> Tensor:
    # The last logit means "no object". A class that the page does not label is as good an answer.
    scores = logits.log_softmax(3)
    as_object = scores.take_along_dim(classes[..., None], dim=3).squeeze(3)
    as_background = scores.masked_fill(F.pad(labelled, (0, 1))[:, None], -torch.inf).logsumexp(3)
    return -as_object.where(matched, settings.no_object_weight * as_background)
