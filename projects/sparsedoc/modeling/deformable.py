"""Deformable convolution that trains on a CPU, which Detectron2's cannot."""

import torch
from detectron2.layers import DeformConv
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import deform_conv2d


class GatheringDeformConv(DeformConv):
    def forward(self, x: Tensor, offset: Tensor) -> Tensor:
        if x.is_cpu and self.deformable_groups == 1:
            # torchvision's operator runs on a CPU too, but on one core and many times slower.
            taps = self._sample(x, offset.float())
            x = F.conv2d(taps, self.weight.flatten(2)[:, :, None], groups=self.groups).unflatten(
                2, offset.shape[2:]
            )[..., 0]
        else:
            x = deform_conv2d(x, offset, self.weight, None, self.stride, self.padding, self.dilation)
        x = x if self.norm is None else self.norm(x)
        return x if self.activation is None else self.activation(x)

    def _sample(self, x: Tensor, offset: Tensor) -> Tensor:
        """What each tap of the kernel reads at each output place: (pages, channels, places, taps)."""
        pages, channels, height, width = x.shape
        # (pages, y, x, tap y, tap x, 2)
        moves = offset.permute(0, 2, 3, 1).unflatten(3, (*self.kernel_size, 2))
        corners = []
        for axis, length in enumerate((height, width)):
            places = torch.arange(offset.shape[2 + axis]) * self.stride[axis] - self.padding[axis]
            grid = places[:, None] + torch.arange(self.kernel_size[axis]) * self.dilation[axis]
            points = (moves[..., axis] + (grid[:, None, :, None] if axis == 0 else grid[:, None])).nan_to_num(
                -2.0
            )
            before = points.detach().floor()
            cells = torch.stack([before, before + 1], dim=-1)
            weights = torch.stack([1 - (points - before), points - before], dim=-1) * (
                (cells >= 0) & (cells < length)
            )
            corners.append((cells.clamp(0, length - 1).long(), weights))
        (rows, row_weights), (columns, column_weights) = corners
        rows = rows + height * torch.arange(pages).view(-1, 1, 1, 1, 1, 1)
        cells = rows[..., None] * width + columns[..., None, :]
        weights = row_weights[..., None] * column_weights[..., None, :]
        table = x.permute(0, 2, 3, 1).reshape(-1, channels).float()
        taps = F.embedding_bag(
            cells.reshape(-1, 4), table, mode="sum", per_sample_weights=weights.reshape(-1, 4)
        )
        return taps.view(pages, -1, self.kernel_size[0] * self.kernel_size[1], channels).permute(0, 3, 1, 2)
