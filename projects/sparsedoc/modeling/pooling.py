"""Aligned RoIAlign over a pyramid, as one weighted gather.

A pooled value is a weighted sum of a few cells, so all levels and pages can be read from one
table by `embedding_bag`. That needs no branch per level and works in 16 bits.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.pyramid import Pyramid

_PIXELS_PER_STRIDE = 14  # The FPN paper's rule: a box of 224 pixels reads the level of stride 16.


class _Gather(torch.autograd.Function):
    """out[i] = sum over j of weights[i, j] * table[cells[i, j]]."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, cells: Tensor, weights: Tensor) -> Tensor:
        weights = weights.to(table.dtype)
        ctx.save_for_backward(cells, weights)
        ctx.table_length = len(table)
        return F.embedding_bag(cells, table.detach(), mode="sum", per_sample_weights=weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        # The transposed gather. It is faster than the built-in backward pass, and sums in float32.
        cells, weights = ctx.saved_tensors
        ordered, order = cells.flatten().sort(stable=True)
        starts = torch.searchsorted(
            ordered, torch.arange(ctx.table_length, dtype=cells.dtype, device=cells.device)
        )
        readers = order // cells.shape[1]
        return (
            F.embedding_bag(
                readers,
                gradient.contiguous(),
                starts,
                mode="sum",
                per_sample_weights=weights.flatten()[order],
            ),
            None,
            None,
        )


class GatherPooler(nn.Module):
    """Equals Detectron2's `ROIPooler` of type ROIAlignV2, with channels last in the result."""

    def __init__(self, *, resolution: int, sampling_ratio: int) -> None:
        super().__init__()
        self.resolution = resolution
        self.sampling_ratio = sampling_ratio

    def forward(self, pyramid: Pyramid, boxes: Tensor, pages: Tensor) -> Tensor:
        """
        Args:
            boxes: (boxes, 4) xyxy in pixels. No gradient flows to them.
            pages: (boxes,) the index in the batch of each box's page.

        Returns:
            (boxes, resolution², channels)
        """
        boxes = boxes.detach()
        side = (boxes[:, 2:] - boxes[:, :2]).prod(1).sqrt()
        levels = (side[:, None] >= _PIXELS_PER_STRIDE * pyramid.layout[1:, 0]).sum(1)
        stride, height, width, start = pyramid.layout[levels].unbind(1)
        boxes = boxes / stride[:, None] - 0.5
        rows, row_weights = self._taps(boxes[:, 1], boxes[:, 3], height)
        columns, column_weights = self._taps(boxes[:, 0], boxes[:, 2], width)
        weights = _by_bin(row_weights[:, :, None, :, None] * column_weights[:, None, :, None, :])

        def cells(start: Tensor, height: Tensor, width: Tensor) -> Tensor:
            row_starts = (start + pages * height * width)[:, None, None] + rows * width[:, None, None]
            return _by_bin(row_starts.int()[:, :, None, :, None] + columns.int()[:, None, :, None, :])

        if pyramid.deferred is None:
            return _gather(pyramid.table, cells(start, height, width), weights)
        small = levels == 0
        finished = cells(start, height, width).masked_fill(small[:, None, None], 0)
        unfinished = cells(start, height + 2, width + 2)[small]
        pooled = _gather(pyramid.table, finished, weights)
        return pooled.index_put(
            (small,), _pool_then_convolve(pyramid, unfinished, weights[small]).to(pooled.dtype)
        )

    def _taps(self, low: Tensor, high: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        """The cells that each bin reads along one axis, and their weights: (boxes, resolution, taps)."""
        samples = self.resolution * self.sampling_ratio
        fractions = (torch.arange(samples, device=low.device) + 0.5) / samples
        points = (low[:, None] + fractions * (high - low)[:, None]).nan_to_num(-2.0)
        last = length[:, None] - 1
        inside = (points >= -1) & (points <= last + 1)
        points = points.clamp(min=0).minimum(last)
        before = points.long()
        beyond = points - before
        cells = torch.stack([before, (before + 1).minimum(last)], dim=2)
        weights = torch.stack([1 - beyond, beyond], dim=2) * inside[..., None] / self.sampling_ratio
        shape = (len(low), self.resolution, 2 * self.sampling_ratio)
        return cells.view(shape), weights.view(shape)


def _by_bin(taps: Tensor) -> Tensor:
    """(boxes, bin row, bin column, row tap, column tap) to (boxes, bins, taps)."""
    return taps.flatten(3).flatten(1, 2)


def _gather(table: Tensor, cells: Tensor, weights: Tensor) -> Tensor:
    pooled = _Gather.apply(table, cells.flatten(0, -2), weights.flatten(0, -2))
    return pooled.unflatten(0, cells.shape[:-1])


def _pool_then_convolve(pyramid: Pyramid, cells: Tensor, weights: Tensor) -> Tensor:
    """Pooling and convolution are both linear, so pool the nine shifted maps and apply the kernel after."""
    convolution = pyramid.deferred
    assert convolution is not None and convolution.bias is not None
    steps = torch.arange(3, dtype=cells.dtype, device=cells.device)
    shifts = (steps[:, None] * (pyramid.maps[0].shape[3] + 2) + steps).view(9, 1)
    patches = _gather(
        pyramid.deferred_table, cells[:, :, None] + shifts, weights[:, :, None].expand(-1, -1, 9, -1)
    )
    kernel = convolution.weight.permute(0, 2, 3, 1).flatten(1)
    # Samples beyond the map count as zero, bias included.
    return F.linear(patches.flatten(2), kernel) + weights.sum(2, keepdim=True) * convolution.bias
