"""From a list of pages to the tensors that a model works on."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.structures import ImageList
from detectron2.utils import comm
from torch import Tensor

from sparsedoc.modeling.library_internals import cpu_process_group

Page = dict[str, Any]
"""Detectron2's model input: `image`, `height`, `width` and, in training, `instances`.

A training page may also have these keys:
    crowd_boxes: a (crowds, 4) tensor of xyxy boxes in the image's pixels, which the losses ignore.
    unlabelled_classes: the indices of the classes that the page's dataset does not label.
    seed: fixes the noise of Sparse R-CNN's denoising proposals.
    objects_per_pass: the result of the function of that name, if the batch is split into passes.
"""


def normalise_(pixels: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    """Normalises float pixels in place, and returns them. Exported graphs are traced through this too."""
    return pixels.sub_(mean).div_(std)


def padded_side(side: int, multiple: int) -> int:
    """Returns the length of an image's side after padding it to a multiple."""
    return (side + multiple - 1) // multiple * multiple


def normalised_batch(pages: Sequence[Page], mean: Tensor, std: Tensor, multiple: int) -> ImageList:
    """Normalises the images and pads them with zeros, in one tensor whose channels are last in memory."""
    sizes = [tuple(page["image"].shape[1:]) for page in pages]
    multiple = max(multiple, 1)
    height = padded_side(max(rows for rows, _ in sizes), multiple)
    width = padded_side(max(columns for _, columns in sizes), multiple)
    batch = mean.new_zeros(len(pages), height, width, 3)
    for padded, page, (rows, columns) in zip(batch, pages, sizes, strict=True):
        # Whole rows are handled at a time, since an innermost axis of three would defeat vectorisation.
        pixels = page["image"].to(mean.device, non_blocking=True).permute(1, 2, 0).flatten(1)
        image = padded.flatten(1)[:rows, : 3 * columns]
        image.copy_(pixels)
        normalise_(image, mean.flatten().repeat(columns), std.flatten().repeat(columns))
    return ImageList(batch.permute(0, 3, 1, 2), sizes)


def objects_per_pass(pages: Sequence[Page], passes: int = 1) -> float:
    """Returns the divisor that makes losses, averaged over ranks and passes, a mean over the objects.

    `pages` is this rank's share of the batch. Every rank must call this.
    """
    return mean_over_ranks(sum(len(page["instances"]) for page in pages)) / passes


def mean_over_ranks(count: int) -> float:
    """Returns the mean of every rank's count. It is never zero, since the total counts as at least one."""
    total = torch.tensor(count)
    if comm.get_world_size() > 1:
        # Summing on the CPU lets a GPU's queue keep running.
        torch.distributed.all_reduce(total, group=cpu_process_group())
    return max(int(total), 1) / comm.get_world_size()
