"""Deformable convolution that trains on a CPU, which Detectron2's cannot."""

import torch
from detectron2.layers import DeformConv
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import deform_conv2d

_OFF_THE_MAP = -2.0  # A sample at this position reads no cell.


class GatheringDeformConv(nn.Module):
    """Takes over the settings and parameters of a `DeformConv`, and computes the same function."""

    def __init__(self, plain: DeformConv) -> None:
        super().__init__()
        self.out_channels = plain.out_channels
        self.kernel_size = plain.kernel_size
        self.stride = plain.stride
        self.padding = plain.padding
        self.dilation = plain.dilation
        self.groups = plain.groups
        self.deformable_groups = plain.deformable_groups
        self.weight = plain.weight
        self.norm = plain.norm
        self.activation = plain.activation

    def forward(self, x: Tensor, offset: Tensor) -> Tensor:
        """Convolves `x`, given (pages, 2 × taps, height, width) offsets of the kernel's taps."""
        x = self.convolve(x, offset)
        if self.norm is not None:
            x = self.norm(x)
        return x if self.activation is None else self.activation(x)

    def convolve(self, x: Tensor, offset: Tensor) -> Tensor:
        """Returns the convolution alone, without the norm and the activation."""
        if not x.is_cpu or self.deformable_groups != 1:
            return deform_conv2d(x, offset, self.weight, None, self.stride, self.padding, self.dilation)
        # torchvision's operator runs on a CPU too, but on one core and many times slower.
        samples = self._sample(x, offset.float())
        flat_kernel = self.weight.flatten(2)[:, :, None]
        convolved = F.conv2d(samples, flat_kernel, groups=self.groups)  # (pages, channels, places, 1)
        return convolved.unflatten(2, offset.shape[2:])[..., 0]

    def _sample(self, x: Tensor, offset: Tensor) -> Tensor:
        """Returns what each tap of the kernel reads at each output place: (pages, channels, places, taps)."""
        pages, channels, height, width = x.shape
        # These have the axes (pages, output row, output column, tap row, tap column).
        offset_y, offset_x = offset.permute(0, 2, 3, 1).unflatten(3, (*self.kernel_size, 2)).unbind(5)
        grid_y = self._regular_grid(0, offset.shape[2])[:, None, :, None]
        grid_x = self._regular_grid(1, offset.shape[3])[:, None]
        rows, row_weights = _neighbours(offset_y + grid_y, height)
        columns, column_weights = _neighbours(offset_x + grid_x, width)
        rows = rows + height * torch.arange(pages).view(-1, 1, 1, 1, 1, 1)
        cells = rows[..., None] * width + columns[..., None, :]
        weights = row_weights[..., None] * column_weights[..., None, :]
        table = x.permute(0, 2, 3, 1).reshape(-1, channels).float()
        samples = F.embedding_bag(
            cells.reshape(-1, 4), table, mode="sum", per_sample_weights=weights.reshape(-1, 4)
        )
        taps = self.kernel_size[0] * self.kernel_size[1]
        return samples.view(pages, -1, taps, channels).permute(0, 3, 1, 2)

    def _regular_grid(self, axis: int, places: int) -> Tensor:
        """Returns where an ordinary convolution reads along one axis: (places, taps)."""
        starts = torch.arange(places) * self.stride[axis] - self.padding[axis]
        return starts[:, None] + torch.arange(self.kernel_size[axis]) * self.dilation[axis]


def _neighbours(points: Tensor, length: int) -> tuple[Tensor, Tensor]:
    """Returns the two cells around each point of one axis, and their weights, each on a new last axis."""
    points = points.nan_to_num(_OFF_THE_MAP)
    before = points.detach().floor()
    cells = torch.stack([before, before + 1], dim=-1)
    weights = torch.stack([1 - (points - before), points - before], dim=-1)
    on_map = (cells >= 0) & (cells < length)
    return cells.clamp(0, length - 1).long(), weights * on_map
