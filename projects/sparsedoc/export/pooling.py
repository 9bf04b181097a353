"""Pooling by ONNX's RoiAlign. Runtimes have no weighted gather, but that operator is fast."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.pooling import GatherPooler
from sparsedoc.modeling.pyramid import Pyramid


class RoiAlignPooler(GatherPooler):
    """Each level pools only its own boxes."""

    def forward(self, pyramid: Pyramid, boxes: Tensor, pages: Tensor) -> Tensor:
        levels = self.levels(boxes, torch.tensor(pyramid.strides))
        pooled = []
        for index, (level, stride) in enumerate(zip(pyramid.maps, pyramid.strides, strict=True)):
            chosen = (levels == index).nonzero()[:, 0]
            own = boxes.index_select(0, chosen) / stride, pages.index_select(0, chosen)
            if index == 0 and pyramid.deferred is not None:
                pooled.append(self._pool_then_convolve(pyramid.bordered, *own, pyramid.deferred))
            else:
                pooled.append(self._roi_align(level, *own, self.resolution).permute(0, 2, 3, 1))
        # Each box's place among the pooled regions, which are in order of level.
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
        side, channels = self.resolution, bordered.shape[1]
        down, row_weights = self._shifted_bins(boxes[:, 1], boxes[:, 3], bordered.shape[2] - 2)
        across, column_weights = self._shifted_bins(boxes[:, 0], boxes[:, 2], bordered.shape[3] - 2)
        # (boxes, bin row, bin column, row shift, column shift, xyxy)
        bins = (
            torch.stack([0 * down, down], 4).flatten(3)[:, :, None, :, None]
            + torch.stack([across, 0 * across], 4).flatten(3)[:, None, :, None, :]
        )
        owners = pages[:, None].expand(-1, 9 * side * side).flatten()
        patches = self._roi_align(bordered, bins.flatten(0, 4), owners, 1).reshape(-1, 9 * channels)
        convolved = F.linear(patches, convolution.weight.permute(0, 2, 3, 1).flatten(1), convolution.bias)
        weights = row_weights[:, :, None, None] * column_weights[:, None, :, None]
        return convolved.reshape(-1, side, side, convolution.out_channels) * weights

    def _shifted_bins(self, low: Tensor, high: Tensor, length: int) -> tuple[Tensor, Tensor]:
        """Along one axis, the ends of boxes whose two samples are a bin's: (boxes, bins, shifts, 2).

        Also returns the share of each bin's samples that are on the map. One that is not repeats the other.
        """
        points, weights = self._samples(low - 0.5, high - 0.5, torch.full((1,), length), 2)
        first, second = points.where(weights > 0, points.flip(2)).unbind(2)
        margin = (second - first) / 2
        ends = torch.stack([first - margin, second + margin], 2)
        return ends[:, :, None] + (torch.arange(3)[:, None] + 0.5), weights.sum(2)
