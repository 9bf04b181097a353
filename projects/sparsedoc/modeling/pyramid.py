"""A feature pyramid in the layout that gather pooling reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from detectron2.modeling import FPN, Backbone
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.library_internals import fpn_averages_levels


@dataclass
class Pyramid:
    """The feature maps that boxes are pooled from.

    Attributes:
        maps: (pages, channels, height, width) for each level, finest first.
        strides: pixels per cell for each level.
        deferred: a 3×3 convolution that the finest map has yet to go through.
    """

    maps: Sequence[Tensor]
    strides: Sequence[int]
    deferred: nn.Conv2d | None = None

    @cached_property
    def table(self) -> Tensor:
        """Every cell of every finished level, as (cells, channels), by level, page, row and column."""
        finished = self.maps if self.deferred is None else self.maps[1:]
        return torch.cat([_cells(level) for level in finished])

    @cached_property
    def bordered(self) -> Tensor:
        """The unfinished level, inside the convolution's border of zeros."""
        return F.pad(self.maps[0], (1, 1, 1, 1))

    @cached_property
    def deferred_table(self) -> Tensor:
        """Every cell of `bordered`, as (cells, channels)."""
        return _cells(self.bordered)

    @cached_property
    def layout(self) -> Tensor:
        """Each level's stride, height, width and first row in `table`, as (levels, 4)."""
        rows = []
        start = 0
        for index, (level, stride) in enumerate(zip(self.maps, self.strides, strict=True)):
            pages, _, height, width = level.shape
            rows.append((stride, height, width, start))
            if index or self.deferred is None:
                start += pages * height * width
        return torch.tensor(rows).to(self.maps[0].device, non_blocking=True)


def _cells(level: Tensor) -> Tensor:
    return level.permute(0, 2, 3, 1).flatten(0, 2)


def trunk_of(backbone: nn.Module) -> nn.Module:
    """Returns the backbone without its FPN. The functions below continue from its outputs."""
    return backbone.bottom_up if isinstance(backbone, FPN) else backbone


def fpn_maps(backbone: nn.Module, stages: dict[str, Tensor]) -> dict[str, Tensor]:
    """Returns what the backbone would, given its trunk's `stages`."""
    if not isinstance(backbone, FPN):
        return stages
    maps = {name: output(level) for name, (level, output) in _merged_levels(backbone, stages).items()}
    top = backbone.top_block
    if top is not None:
        extra_names = list(backbone.output_shape())[len(maps) :]
        extra_maps = top((maps | stages)[top.in_feature])
        maps.update(zip(extra_names, extra_maps, strict=True))
    return maps


def fpn_pyramid(
    backbone: Backbone, stages: dict[str, Tensor], names: Sequence[str], defer_finest: bool
) -> Pyramid:
    """Returns the levels in `names`, given the trunk's `stages`.

    The finest level's output convolution is a quarter of a ResNet-50 FPN's arithmetic, and only
    small boxes read it. With `defer_finest`, pooling computes it for just those boxes.
    """
    strides = [backbone.output_shape()[name].stride for name in names]
    is_linear = isinstance(backbone, FPN) and backbone.output_convs[0].norm is None
    if defer_finest and is_linear and strides[0] < strides[-1] <= backbone.size_divisibility:
        merged = _merged_levels(backbone, stages)
        (finest, deferred), *coarser = (merged[name] for name in names)
        return Pyramid([finest, *(output(level) for level, output in coarser)], strides, deferred)
    maps = fpn_maps(backbone, stages)
    return Pyramid([maps[name] for name in names], strides)


def _merged_levels(fpn: FPN, stages: dict[str, Tensor]) -> dict[str, tuple[Tensor, nn.Conv2d]]:
    """Runs the top-down pass, and returns each level's map with the output convolution that it needs."""
    merged = {}
    above = None
    names = list(fpn.output_shape())[: len(fpn.in_features)]
    for stage, name, lateral, output in zip(
        fpn.in_features[::-1], names[::-1], fpn.lateral_convs, fpn.output_convs, strict=True
    ):
        level = lateral(stages[stage])
        if above is not None:
            level += F.interpolate(above, scale_factor=2.0).to(level.dtype)
            if fpn_averages_levels(fpn):
                level /= 2
        merged[name] = (level, output)
        above = level
    return merged
