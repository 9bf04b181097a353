"""What a page's labels leave open, so that no loss teaches it as background.

A crowd box covers objects that are not labelled one by one. And when several datasets are trained
together, each may label only some of the classes.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sparsedoc.modeling.batching import Page
from sparsedoc.modeling.box_losses import intersection_over_area

BACKGROUND_IOU = 0.3
"""A box that overlaps an object by less than this is background for every model here."""


def labelled_classes(pages: Sequence[Page], num_classes: int, device: torch.device) -> Tensor:
    """Returns a (pages, classes) mask that is false where a page's dataset does not label a class."""
    labelled = torch.ones(len(pages), num_classes, dtype=torch.bool)
    for index, page in enumerate(pages):
        labelled[index, page.get("unlabelled_classes", [])] = False
    return labelled.to(device, non_blocking=True)


def crowd_boxes(pages: Sequence[Page], device: torch.device) -> Tensor | None:
    """Returns (pages, crowds, 4) xyxy boxes, padded with empty ones, or None if no page has a crowd."""
    crowds = [page.get("crowd_boxes", torch.zeros(0, 4)) for page in pages]
    if not any(len(boxes) for boxes in crowds):
        return None
    return pad_sequence(crowds, batch_first=True).to(device, non_blocking=True)


def in_crowd(boxes: Tensor, crowds: Tensor) -> Tensor:
    """Returns a (..., boxes) mask of the boxes that may lie on an object inside a crowd.

    Args:
        boxes: (..., boxes, 4) xyxy.
        crowds: (..., crowds, 4) xyxy. The leading axes broadcast against those of `boxes`.
    """
    # A box's IoU with an object inside the crowd is at most the share of the box that is inside.
    shares = intersection_over_area(boxes.detach()[..., :, None, :], crowds[..., None, :, :])
    return (shares >= BACKGROUND_IOU).any(-1)
