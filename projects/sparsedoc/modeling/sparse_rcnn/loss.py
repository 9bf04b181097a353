"""Class, L1 and GIoU losses for proposals whose objects are known."""

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import sigmoid_focal_loss

from sparsedoc.modeling.box_losses import generalized_iou, iou
from sparsedoc.modeling.sparse_rcnn.head import Predictions
from sparsedoc.modeling.sparse_rcnn.matcher import UNMATCHED, Weighting
from sparsedoc.modeling.sparse_rcnn.targets import Targets

_POWER = 1.5


def proposal_losses(
    predictions: Predictions, targets: Targets, slots: Tensor, weighting: Weighting
) -> dict[str, Tensor]:
    """Each proposal's weighted losses, by name: (stages, pages, proposals), like `slots`."""
    matched = slots != UNMATCHED
    chosen = torch.arange(slots.shape[1], device=slots.device)[:, None], slots.clamp(min=0)
    true = targets.boxes[chosen]
    # An unmatched proposal takes its stand-in target's place: no loss, and no selection by mask,
    # whose size a GPU would have to report to the host.
    predicted = predictions.boxes.where(matched[..., None], true)
    logits, classes = predictions.logits, targets.classes[chosen]
    if weighting.use_focal:
        wanted = (classes[..., None] == torch.arange(logits.shape[3], device=logits.device)) & matched[
            ..., None
        ]
        if weighting.iou_scores:
            by_class = _iou_aware_loss(logits, wanted, iou(predicted.detach(), true))
        else:
            by_class = sigmoid_focal_loss(logits, wanted.float(), weighting.alpha, weighting.gamma)
        class_loss = (by_class * targets.labelled[:, None]).sum(3)
    else:
        class_loss = _softmax_loss(logits, classes, matched, targets.labelled, weighting)
    return {
        "loss_ce": weighting.class_weight * class_loss,
        "loss_bbox": weighting.l1_weight * ((predicted - true).abs() / targets.extents[:, None]).sum(3),
        "loss_giou": weighting.giou_weight * (1 - generalized_iou(predicted, true)),
    }


def _iou_aware_loss(logits: Tensor, wanted: Tensor, overlaps: Tensor) -> Tensor:
    """A score learns how well its box fits, so that the best of several boxes ranks first."""
    errors = F.binary_cross_entropy_with_logits(
        logits, wanted * overlaps[..., None] ** _POWER, reduction="none"
    )
    return 0.5 * errors * (logits.detach().sigmoid() ** _POWER).masked_fill(wanted, 1)


def _softmax_loss(
    logits: Tensor, classes: Tensor, matched: Tensor, labelled: Tensor, weighting: Weighting
) -> Tensor:
    # The last logit is "no object". Classes that the page does not label are as good as that.
    scores = logits.log_softmax(3)
    as_object = scores.take_along_dim(classes[..., None], dim=3).squeeze(3)
    as_background = scores.masked_fill(F.pad(labelled, (0, 1))[:, None], -torch.inf).logsumexp(3)
    return -as_object.where(matched, weighting.no_object_weight * as_background)
