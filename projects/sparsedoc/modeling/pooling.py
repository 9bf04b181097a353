"""Aligned RoIAlign over a pyramid, as one weighted gather.

A pooled value is a weighted sum of a few cells, so all levels and pages can be read from one
table by `embedding_bag`. That needs no branch per level and works in 16 bits.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.pyramid import Pyramid


class _Gather(torch.autograd.Function):
    """out[i] = the sum of weights[j] * table[cells[j]] for j from starts[i] up to starts[i + 1]."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, cells: Tensor, weights: Tensor, starts: Tensor) -> Tensor:
        weights = weights.to(table.dtype)
        ctx.save_for_backward(cells, weights, starts)
        ctx.table_length = len(table)
        return F.embedding_bag(cells, table.detach(), starts[:-1], mode="sum", per_sample_weights=weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        # The transposed gather. It is faster than the built-in backward pass, and sums in float32.
        cells, weights, starts = ctx.saved_tensors
        if not len(cells):
            return gradient.new_zeros(ctx.table_length, gradient.shape[1]), None, None, None
        ordered, order = cells.sort(stable=True)
        readers = torch.repeat_interleave(starts.diff(), output_size=len(cells))[order]
        firsts = torch.searchsorted(
            ordered, torch.arange(ctx.table_length, dtype=cells.dtype, device=cells.device)
        )
        summed = F.embedding_bag(
            readers, gradient.contiguous(), firsts, mode="sum", per_sample_weights=weights[order]
        )
        return summed, None, None, None


class GatherPooler(nn.Module):
    """Equals Detectron2's `ROIPooler` of type ROIAlignV2, with channels last in the result."""

    def __init__(self, *, resolution: int, sampling_ratio: int, canonical_size: int = 224) -> None:
        """
        Args:
            canonical_size: the side from which a box reads the level of stride 16.
        """
        super().__init__()
        self.canonical_size = canonical_size
        self.resolution = resolution
        self.sampling_ratio = sampling_ratio

    def levels(self, boxes: Tensor, strides: Tensor) -> Tensor:
        """The index of the level that each xyxy box reads."""
        side = ((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])).sqrt()
        return (side[:, None] >= self.canonical_size / 16 * strides[1:]).sum(1)

    def forward(self, pyramid: Pyramid, boxes: Tensor, pages: Tensor) -> Tensor:
        """
        Args:
            boxes: (boxes, 4) xyxy in pixels. No gradient flows to them.
            pages: (boxes,) the index in the batch of each box's page.

        Returns:
            (boxes, resolution², channels)
        """
        boxes = boxes.detach()
        levels = self.levels(boxes, pyramid.layout[:, 0])
        stride, height, width, start = pyramid.layout[levels].unbind(1)
        boxes = boxes / stride[:, None] - 0.5
        if not self.sampling_ratio:
            return self._adaptive(pyramid.table, boxes, start + pages * height * width, height, width)
        rows, row_weights = self._taps(boxes[:, 1], boxes[:, 3], height, self.sampling_ratio)
        columns, column_weights = self._taps(boxes[:, 0], boxes[:, 2], width, self.sampling_ratio)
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

    def _samples(
        self, low: Tensor, high: Tensor, length: Tensor, samples: int | Tensor
    ) -> tuple[Tensor, Tensor]:
        """Where each bin samples along one axis, and with what weights: (boxes, resolution, samples).

        Args:
            samples: how many a bin takes: one number, or one for each box.
        """
        counts = samples if isinstance(samples, int) else samples[:, None, None]
        steps = torch.arange(samples if isinstance(samples, int) else int(samples.max()), device=low.device)
        fractions = (
            torch.arange(self.resolution, device=low.device)[:, None] + (steps + 0.5) / counts
        ) / self.resolution
        points = (low[:, None, None] + fractions * (high - low)[:, None, None]).nan_to_num(-2.0)
        last = length[:, None, None] - 1
        taken = (points >= -1) & (points <= last + 1) & (steps < counts)
        return points.clamp(min=0).minimum(last), taken / counts

    def _taps(
        self, low: Tensor, high: Tensor, length: Tensor, samples: int | Tensor
    ) -> tuple[Tensor, Tensor]:
        """The cells on either side of each sample, and their weights: (boxes, resolution, taps)."""
        points, weights = self._samples(low, high, length, samples)
        before = points.long()
        beyond = points - before
        cells = torch.stack([before, (before + 1).minimum(length[:, None, None] - 1)], dim=3)
        return cells.flatten(2), (torch.stack([1 - beyond, beyond], dim=3) * weights[..., None]).flatten(2)

    def _adaptive(self, table: Tensor, boxes: Tensor, start: Tensor, height: Tensor, width: Tensor) -> Tensor:
        """With no sampling ratio a bin takes a sample for each cell that it spans, so bags differ in size."""
        side = self.resolution
        if not len(boxes):
            return table[:0, None].expand(0, side * side, -1)
        axes = []
        for low, high, length in ((boxes[:, 1], boxes[:, 3], height), (boxes[:, 0], boxes[:, 2], width)):
            samples = ((high - low) / side).ceil().long()
            cells, weights = self._taps(low, high, length, samples.clamp(min=1))
            # Neighbouring samples share cells, so each bin reads one short run of them.
            offsets = cells - cells[..., :1]
            run = weights.new_zeros(len(boxes), side, int(offsets.max()) + 1).scatter_add_(
                2, offsets, weights
            )
            box, position, offset = (run * (samples > 0)[:, None, None]).nonzero(as_tuple=True)
            axes.append((box * side + position, cells[box, position, 0] + offset, run[box, position, offset]))
        (row_bins, rows, row_weights), (column_bins, columns, column_weights) = axes
        row_counts, column_counts = (
            bins.bincount(minlength=len(boxes) * side) for bins in (row_bins, column_bins)
        )
        rows = start[row_bins // side] + rows * width[row_bins // side]
        # Each bag pairs every row of its bin with every column.
        bag_rows, bag_columns = (
            torch.stack([counts, counts.cumsum(0) - counts])
            .view(2, -1, *shape)
            .expand(-1, -1, side, side)
            .flatten(1)
            for counts, shape in ((row_counts, (side, 1)), (column_counts, (1, side)))
        )
        line_rows, line_bags = _ranges(*bag_rows)
        tap_columns, tap_lines = _ranges(*bag_columns[:, line_bags])
        cells = rows[line_rows][tap_lines] + columns[tap_columns]
        weights = row_weights[line_rows][tap_lines] * column_weights[tap_columns]
        starts = F.pad((bag_rows[0] * bag_columns[0]).cumsum(0), (1, 0))
        return _Gather.apply(table, cells.int(), weights, starts.int()).unflatten(0, (len(boxes), -1))


def _ranges(counts: Tensor, firsts: Tensor) -> tuple[Tensor, Tensor]:
    """The ranges of `counts` numbers from `firsts`, end to end, and each number's range."""
    owners = torch.repeat_interleave(counts)
    return torch.arange(len(owners), device=counts.device) + (firsts + counts - counts.cumsum(0))[
        owners
    ], owners


def _by_bin(taps: Tensor) -> Tensor:
    """(boxes, bin row, bin column, row tap, column tap) to (boxes, bins, taps)."""
    return taps.flatten(3).flatten(1, 2)


def _gather(table: Tensor, cells: Tensor, weights: Tensor) -> Tensor:
    """For bags of one size, along the last axis."""
    starts = torch.arange(0, cells.numel() + 1, cells.shape[-1], dtype=cells.dtype, device=cells.device)
    pooled = _Gather.apply(table, cells.flatten(), weights.flatten(), starts)
    return pooled.unflatten(0, cells.shape[:-1])


def _pool_then_convolve(pyramid: Pyramid, cells: Tensor, weights: Tensor) -> Tensor:
    """Pooling and convolution are both linear, so pool the nine shifted maps and apply the kernel after."""
    steps = torch.arange(3, dtype=cells.dtype, device=cells.device)
    shifts = (steps[:, None] * (pyramid.maps[0].shape[3] + 2) + steps).view(9, 1)
    patches = _gather(
        pyramid.deferred_table, cells[:, :, None] + shifts, weights[:, :, None].expand(-1, -1, 9, -1)
    )
    convolution = pyramid.deferred
    assert convolution is not None and convolution.bias is not None
    kernel = convolution.weight.permute(0, 2, 3, 1).flatten(1)
    # Samples beyond the map count as zero, bias included.
    return F.linear(patches.flatten(2), kernel) + weights.sum(2, keepdim=True) * convolution.bias
