"""From a list of pages to the tensors that a model works on."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.structures import ImageList
from detectron2.utils import comm
from torch import Tensor

Page = dict[str, Any]
"""Detectron2's model input: `image`, `height`, `width` and, in training, `instances`."""


def normalised_batch(pages: Sequence[Page], mean: Tensor, std: Tensor, multiple: int) -> ImageList:
    """Normalises the images and pads them with zeros, in one tensor with channels last."""
    sizes = [tuple(page["image"].shape[1:]) for page in pages]
    height, width = (max(sides) + -max(sides) % max(multiple, 1) for sides in zip(*sizes, strict=True))
    batch = mean.new_zeros(len(pages), height, width, 3)
    for slot, page, (rows, columns) in zip(batch, pages, sizes, strict=True):
        # Whole rows at a time: an innermost axis of three would defeat vectorisation.
        pixels = page["image"].to(mean.device, non_blocking=True).permute(1, 2, 0).flatten(1)
        row_mean, row_std = mean.flatten().repeat(columns), std.flatten().repeat(columns)
        slot.flatten(1)[:rows, : 3 * columns].copy_(pixels).sub_(row_mean).div_(row_std)
    return ImageList(batch.permute(0, 3, 1, 2), sizes)


def objects_per_pass(pages: Sequence[Page], passes: int = 1) -> float:
    """The divisor that makes losses, averaged over ranks and passes, a mean over the batch's objects.

    `pages` is this rank's share of the batch. Every rank must call this.
    """
    return mean_over_ranks(sum(len(page["instances"]) for page in pages)) / passes


def mean_over_ranks(count: int) -> float:
    """Never zero: the total counts as at least one."""
    total = torch.tensor(count)
    if comm.get_world_size() > 1:
        # On the host, so that a GPU's queue keeps running.
        torch.distributed.all_reduce(total, group=comm._get_global_gloo_group())
    return max(int(total), 1) / comm.get_world_size()
