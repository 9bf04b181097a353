"""A batch's true objects, padded to one shape so that all pages and stages are scored at once."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sparsedoc.modeling.batching import Page
from sparsedoc.modeling.partial_labels import crowd_boxes, labelled_classes


class Targets(NamedTuple):
    """Each page has the same number of slots. Its objects fill the first, and the rest are padding."""

    boxes: Tensor  # (pages, slots, 4) xyxy in pixels
    classes: Tensor  # (pages, slots)
    counts: list[int]  # how many of each page's slots hold an object
    extents: Tensor  # (pages, 4) width, height, width, height before padding
    labelled: Tensor  # (pages, classes) false where the page's dataset does not label the class
    crowds: Tensor | None  # (pages, crowds, 4) xyxy in pixels, or None if no page has a crowd

    @property
    def filled(self) -> Tensor:
        """A (pages, slots) mask that is true where a slot holds an object."""
        filled = torch.arange(self.classes.shape[1]) < torch.tensor(self.counts)[:, None]
        return filled.to(self.classes.device, non_blocking=True)

    @classmethod
    def from_pages(cls, pages: Sequence[Page], extents: Tensor, num_classes: int) -> "Targets":
        """Collects the pages' objects on the device that `extents` is on."""
        counts = [len(page["instances"]) for page in pages]
        slots = max(1, *counts)
        # Padding is a valid box, so that no arithmetic on it gives NaN.
        boxes = torch.tensor([0.0, 0.0, 1.0, 1.0]).repeat(len(pages), slots, 1)
        classes = torch.zeros(len(pages), slots, dtype=torch.long)
        for index, (page, count) in enumerate(zip(pages, counts, strict=True)):
            boxes[index, :count] = page["instances"].gt_boxes.tensor
            classes[index, :count] = page["instances"].gt_classes
        return cls(
            boxes=boxes.to(extents.device, non_blocking=True),
            classes=classes.to(extents.device, non_blocking=True),
            counts=counts,
            extents=extents,
            labelled=labelled_classes(pages, num_classes, extents.device),
            crowds=crowd_boxes(pages, extents.device),
        )
