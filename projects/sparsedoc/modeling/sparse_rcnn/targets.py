"""A batch's true objects, padded to one shape so that all pages and stages are scored at once."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sparsedoc.modeling.batching import Page


class Targets(NamedTuple):
    boxes: Tensor  # (pages, slots, 4) xyxy in pixels
    classes: Tensor  # (pages, slots)
    counts: list[int]  # how many of each page's slots hold an object
    extents: Tensor  # (pages, 4) width, height, width, height before padding
    labelled: Tensor  # (pages, classes) false where the page's dataset does not label the class

    @property
    def filled(self) -> Tensor:
        """(pages, slots) true where a slot holds an object."""
        filled = torch.arange(self.classes.shape[1]) < torch.tensor(self.counts)[:, None]
        return filled.to(self.classes.device, non_blocking=True)

    @classmethod
    def of(cls, pages: Sequence[Page], extents: Tensor, num_classes: int) -> "Targets":
        counts = [len(page["instances"]) for page in pages]
        slots = max(1, *counts)
        # Padding is a valid box, so that no arithmetic on it gives NaN.
        boxes = torch.tensor([0.0, 0.0, 1.0, 1.0]).repeat(len(pages), slots, 1)
        classes = torch.zeros(len(pages), slots, dtype=torch.long)
        labelled = torch.ones(len(pages), num_classes, dtype=torch.bool)
        for index, (page, count) in enumerate(zip(pages, counts, strict=True)):
            boxes[index, :count] = page["instances"].gt_boxes.tensor
            classes[index, :count] = page["instances"].gt_classes
            labelled[index, page.get("unlabelled_classes", [])] = False
        boxes, classes, labelled = (
            part.to(extents.device, non_blocking=True) for part in (boxes, classes, labelled)
        )
        return cls(boxes, classes, counts, extents, labelled)
