"""Pooling by ONNX's RoiAlign. Runtimes have no weighted gather, but that operator is fast."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.pooling import GatherPooler
from sparsedoc.modeling.pyramid import Pyramid


class RoiAlignPooler(GatherPooler):
    """Computes what `GatherPooler` does, by letting each level pool its own boxes."""

    def forward(self, pyramid: Pyramid, boxes: Tensor, pages: Tensor) -> Tensor:
        """Returns (boxes, resolution², channels) features; see `GatherPooler.forward`."""
        levels = self.levels(boxes, torch.tensor(pyramid.strides))
        pooled = []
        for index, (level, stride) in enumerate(zip(pyramid.maps, pyramid.strides, strict=True)):
            chosen = (levels == index).nonzero()[:, 0]
            level_boxes = boxes.index_select(0, chosen) / stride
            level_pages = pages.index_select(0, chosen)
            if index == 0 and pyramid.deferred is not None:
                regions = self._pool_then_convolve(
                    pyramid.bordered, level_boxes, level_pages, pyramid.deferred
                )
            else:
                regions = self._roi_align(level, level_boxes, level_pages, self.resolution).permute(
                    0, 2, 3, 1
                )
            pooled.append(regions)
        # This is each box's place among the pooled regions, which are in order of level.
        order = (levels * boxes.shape[0] + torch.arange(boxes.shape[0])).argsort().argsort()
        return torch.cat(pooled).index_select(0, order).flatten(1, 2)

    def _roi_align(self, level: Tensor, boxes: Tensor, pages: Tensor, side: int) -> Tensor:
        return torch.onnx.ops.symbolic(
            "RoiAlign",
            (level, boxes, pages),
            {
                "output_height": side,
                "output_width": side,
                "sampling_ratio": self.sampling_ratio,
                "coordinate_transformation_mode": "half_pixel",
                "mode": "avg",
            },
            dtype=level.dtype,
            shape=(boxes.shape[0], level.shape[1], side, side),
        )

    def _pool_then_convolve(
        self, bordered: Tensor, boxes: Tensor, pages: Tensor, convolution: nn.Conv2d
    ) -> Tensor:
        """Pools each bin under each of the kernel's nine shifts, as a box of its own.

        Shifting whole boxes would not do, because samples near the map's edge are moved onto it.
        """
        side = self.resolution
        channels = bordered.shape[1]
        y_ends, row_weights = self._shifted_bins(boxes[:, 1], boxes[:, 3], bordered.shape[2] - 2)
        x_ends, column_weights = self._shifted_bins(boxes[:, 0], boxes[:, 2], bordered.shape[3] - 2)
        # Boxes of the form (0, y, 0, y) and (x, 0, x, 0) add up to one for each pair of a row and a column.
        y_parts = torch.stack([0 * y_ends, y_ends], 4).flatten(3)
        x_parts = torch.stack([x_ends, 0 * x_ends], 4).flatten(3)
        # The axes are (boxes, bin row, bin column, row shift, column shift, xyxy).
        bins = y_parts[:, :, None, :, None] + x_parts[:, None, :, None, :]
        page_of_bin = pages[:, None].expand(-1, 9 * side * side).flatten()
        patches = self._roi_align(bordered, bins.flatten(0, 4), page_of_bin, 1).reshape(-1, 9 * channels)
        convolved = F.linear(patches, convolution.weight.permute(0, 2, 3, 1).flatten(1), convolution.bias)
        weights = row_weights[:, :, None, None] * column_weights[:, None, :, None]
        return convolved.reshape(-1, side, side, convolution.out_channels) * weights

    def _shifted_bins(self, low: Tensor, high: Tensor, length: int) -> tuple[Tensor, Tensor]:
        """Returns, along one axis, the ends of boxes whose two samples are a bin's: (boxes, bins, shifts, 2).

        It also returns the share of each bin's samples that are on the map. A sample that is off the map
        repeats the other one.
        """
        points, weights = self._samples(low - 0.5, high - 0.5, torch.full((1,), length), 2)
        first, second = points.where(weights > 0, points.flip(2)).unbind(2)
        margin = (second - first) / 2
        ends = torch.stack([first - margin, second + margin], 2)
        return ends[:, :, None] + (torch.arange(3)[:, None] + 0.5), weights.sum(2)
