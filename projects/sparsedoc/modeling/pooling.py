"""Aligned RoIAlign over a pyramid, as one weighted gather.

A pooled value is a weighted sum of a few cells, so all levels and pages can be read from one
table by `embedding_bag`. That needs no branch per level and works in 16 bits.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.pyramid import Pyramid

_OFF_THE_MAP = -2.0  # A sample at this position reads no cell.


class _Gather(torch.autograd.Function):
    """Sums weighted rows of a table in groups, which `embedding_bag` calls bags.

    Bag i is the sum of weights[j] * table[cells[j]] for j from starts[i] up to starts[i + 1].
    """

    @staticmethod
    def forward(ctx: Any, table: Tensor, cells: Tensor, weights: Tensor, starts: Tensor) -> Tensor:
        weights = weights.to(table.dtype)
        ctx.save_for_backward(cells, weights, starts)
        ctx.table_length = len(table)
        return F.embedding_bag(cells, table.detach(), starts[:-1], mode="sum", per_sample_weights=weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        # This is the transposed gather, which beats the built-in backward pass and sums in float32.
        cells, weights, starts = ctx.saved_tensors
        if not len(cells):
            return gradient.new_zeros(ctx.table_length, gradient.shape[1]), None, None, None
        sorted_cells, order = cells.sort(stable=True)
        bags = torch.repeat_interleave(starts.diff(), output_size=len(cells))[order]
        all_cells = torch.arange(ctx.table_length, dtype=cells.dtype, device=cells.device)
        cell_starts = torch.searchsorted(sorted_cells, all_cells)
        summed = F.embedding_bag(
            bags, gradient.contiguous(), cell_starts, mode="sum", per_sample_weights=weights[order]
        )
        return summed, None, None, None


class _AxisTaps(NamedTuple):
    """The cells that every bin of every box reads along one axis, in order of box and bin."""

    bins: Tensor  # (taps,) the box's index times the resolution, plus the bin's position
    cells: Tensor  # (taps,) a row or a column of the box's level
    weights: Tensor  # (taps,)


class GatherPooler(nn.Module):
    """Equals Detectron2's `ROIPooler` of type ROIAlignV2, with channels last in the result."""

    def __init__(self, *, resolution: int, sampling_ratio: int, canonical_size: int = 224) -> None:
        """Sets the pooled size.

        Args:
            resolution: the number of bins along each side of a box.
            sampling_ratio: the samples along each side of a bin. 0 takes one for each cell that it spans.
            canonical_size: the side from which a box reads the level of stride 16.
        """
        super().__init__()
        self.canonical_size = canonical_size
        self.resolution = resolution
        self.sampling_ratio = sampling_ratio

    def levels(self, boxes: Tensor, strides: Tensor) -> Tensor:
        """Returns the index of the level that each xyxy box reads."""
        side = ((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])).sqrt()
        return (side[:, None] >= self.canonical_size / 16 * strides[1:]).sum(1)

    def forward(self, pyramid: Pyramid, boxes: Tensor, pages: Tensor) -> Tensor:
        """Pools the features under each box.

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
        convolved = _pool_then_convolve(pyramid, unfinished, weights[small])
        return pooled.index_put((small,), convolved.to(pooled.dtype))

    def _samples(
        self, low: Tensor, high: Tensor, length: Tensor, samples: int | Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns where each bin samples along one axis, and with what weights: (boxes, resolution, samples).

        Args:
            samples: how many a bin takes: one number, or one for each box.
        """
        counts: int | Tensor
        if isinstance(samples, int):
            counts = samples
            steps = torch.arange(samples, device=low.device)
        else:
            counts = samples[:, None, None]
            steps = torch.arange(int(samples.max()), device=low.device)
        bins = torch.arange(self.resolution, device=low.device)[:, None]
        fractions = (bins + (steps + 0.5) / counts) / self.resolution
        points = (low[:, None, None] + fractions * (high - low)[:, None, None]).nan_to_num(_OFF_THE_MAP)
        last = length[:, None, None] - 1
        taken = (points >= -1) & (points <= last + 1) & (steps < counts)
        return points.clamp(min=0).minimum(last), taken / counts

    def _taps(
        self, low: Tensor, high: Tensor, length: Tensor, samples: int | Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the cells on either side of each sample, and their weights: (boxes, resolution, taps)."""
        points, weights = self._samples(low, high, length, samples)
        before = points.long()
        after = (before + 1).minimum(length[:, None, None] - 1)
        beyond = points - before
        cells = torch.stack([before, after], dim=3)
        weights = torch.stack([1 - beyond, beyond], dim=3) * weights[..., None]
        return cells.flatten(2), weights.flatten(2)

    def _adaptive(self, table: Tensor, boxes: Tensor, start: Tensor, height: Tensor, width: Tensor) -> Tensor:
        """Pools with a sample for each cell that a bin spans, so that bags differ in size.

        Args:
            boxes: (boxes, 4) xyxy in the cells of each box's level.
            start: (boxes,) the row of `table` where the map of each box's level and page begins.
        """
        side = self.resolution
        if not len(boxes):
            return table[:0, None].expand(0, side * side, -1)
        rows = self._adaptive_taps(boxes[:, 1], boxes[:, 3], height)
        columns = self._adaptive_taps(boxes[:, 0], boxes[:, 2], width)
        box_of_row = rows.bins // side
        row_starts = start[box_of_row] + rows.cells * width[box_of_row]

        # There is a bag for each box, bin row and bin column, which pairs all its rows with all its columns.
        row_counts, first_rows = _taps_by_bag(rows.bins, len(boxes), (side, 1))
        column_counts, first_columns = _taps_by_bag(columns.bins, len(boxes), (1, side))
        # A line is one row of one bag.
        row_of_line, bag_of_line = _ranges(row_counts, first_rows)
        column_of_tap, line_of_tap = _ranges(column_counts[bag_of_line], first_columns[bag_of_line])
        cells = row_starts[row_of_line][line_of_tap] + columns.cells[column_of_tap]
        weights = rows.weights[row_of_line][line_of_tap] * columns.weights[column_of_tap]
        bag_starts = F.pad((row_counts * column_counts).cumsum(0), (1, 0))
        return _Gather.apply(table, cells.int(), weights, bag_starts.int()).unflatten(0, (len(boxes), -1))

    def _adaptive_taps(self, low: Tensor, high: Tensor, length: Tensor) -> _AxisTaps:
        samples = ((high - low) / self.resolution).ceil().long()
        cells, weights = self._taps(low, high, length, samples.clamp(min=1))
        # Neighbouring samples share cells, so each bin reads one short run of them.
        offsets = cells - cells[..., :1]
        run_weights = weights.new_zeros(len(low), self.resolution, int(offsets.max()) + 1)
        run_weights.scatter_add_(2, offsets, weights)
        box, position, offset = (run_weights * (samples > 0)[:, None, None]).nonzero(as_tuple=True)
        return _AxisTaps(
            bins=box * self.resolution + position,
            cells=cells[box, position, 0] + offset,
            weights=run_weights[box, position, offset],
        )


def _taps_by_bag(bins: Tensor, boxes: int, shape: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """Returns how many taps each bag has along one axis, and the index of its first.

    Args:
        shape: (resolution, 1) for the rows, or (1, resolution) for the columns.
    """
    side = max(shape)

    def for_each_bag(by_bin: Tensor) -> Tensor:
        return by_bin.view(boxes, *shape).expand(-1, side, side).flatten()

    counts = bins.bincount(minlength=boxes * side)
    return for_each_bag(counts), for_each_bag(counts.cumsum(0) - counts)


def _ranges(counts: Tensor, firsts: Tensor) -> tuple[Tensor, Tensor]:
    """Returns ranges of `counts` numbers from `firsts`, end to end, and the index of each number's range."""
    range_indices = torch.repeat_interleave(counts)
    offsets = firsts + counts - counts.cumsum(0)
    positions = torch.arange(len(range_indices), device=counts.device)
    return positions + offsets[range_indices], range_indices


def _by_bin(taps: Tensor) -> Tensor:
    """Reshapes (boxes, bin row, bin column, row tap, column tap) to (boxes, bins, taps)."""
    return taps.flatten(3).flatten(1, 2)


def _gather(table: Tensor, cells: Tensor, weights: Tensor) -> Tensor:
    """Sums weighted rows of the table along the last axis of `cells` and `weights`."""
    starts = torch.arange(0, cells.numel() + 1, cells.shape[-1], dtype=cells.dtype, device=cells.device)
    pooled = _Gather.apply(table, cells.flatten(), weights.flatten(), starts)
    return pooled.unflatten(0, cells.shape[:-1])


def _pool_then_convolve(pyramid: Pyramid, cells: Tensor, weights: Tensor) -> Tensor:
    """Pools nine shifted maps and then applies the 3×3 kernel. Both are linear, so the order is free."""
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
