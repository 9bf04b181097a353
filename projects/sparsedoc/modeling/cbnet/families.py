"""What composing needs to know of each kind of backbone. Stages count from 0; the stem is -1."""

from typing import Any, Protocol

import torch
from detectron2.layers import Conv2d, FrozenBatchNorm2d
from torch import Tensor, nn

STEM = -1


class FixedStatisticsNorm(FrozenBatchNorm2d):
    """A batch norm that keeps its statistics but trains its scale and shift.

    A wholly frozen norm that starts at zero would stay there.
    """

    def __init__(self, channels: int, scale: float) -> None:
        super().__init__(channels)
        self.weight = nn.Parameter(torch.full((channels,), scale))
        self.bias = nn.Parameter(torch.zeros(channels))


class BackboneFamily(Protocol):
    """How to take one kind of backbone apart, and how to connect two of that kind."""

    shared_stages: int  # how many stages after the stem run only once, unless the config says

    def embed(self, backbone: Any, images: Tensor) -> Tensor:
        """Returns the first stage's input."""

    def stage(self, backbone: Any, index: int, x: Tensor) -> tuple[Tensor, Tensor]:
        """Returns a stage's output and the next stage's input."""

    def input_channels(self, backbone: Any, index: int) -> int:
        """Returns the number of channels that a stage takes."""

    def drop_shared(self, backbone: Any, stages: int) -> None:
        """Removes the stem and the first stages, which another backbone runs for this one."""

    def connection(self, inputs: int, outputs: int, same_stage: bool, zero: bool) -> nn.Module:
        """Returns a layer from `inputs` to `outputs` channels. With `zero`, it starts by giving zeros."""


class ResNetFamily(BackboneFamily):
    """ResNets and ResNeXts, which are connected by a convolution and a norm."""

    shared_stages = 1

    def embed(self, backbone: Any, images: Tensor) -> Tensor:
        return backbone.stem(images)

    def stage(self, backbone: Any, index: int, x: Tensor) -> tuple[Tensor, Tensor]:
        output = getattr(backbone, f"res{index + 2}")(x)
        return output, output

    def input_channels(self, backbone: Any, index: int) -> int:
        return getattr(backbone, f"res{index + 2}")[0].in_channels

    def drop_shared(self, backbone: Any, stages: int) -> None:
        for name in ("stem", *backbone.stage_names[:stages]):
            delattr(backbone, name)
        del backbone.stages  # Detectron2 keeps them in this plain list too.

    def connection(self, inputs: int, outputs: int, same_stage: bool, zero: bool) -> nn.Module:
        return Conv2d(inputs, outputs, 1, bias=False, norm=FixedStatisticsNorm(outputs, 0.0 if zero else 1.0))


class SwinFamily(BackboneFamily):
    """Swin Transformers, which are connected by a convolution or directly."""

    shared_stages = 0

    def embed(self, backbone: Any, images: Tensor) -> Tensor:
        return backbone.embed(images)

    def stage(self, backbone: Any, index: int, x: Tensor) -> tuple[Tensor, Tensor]:
        return backbone.stage(index, x)

    def input_channels(self, backbone: Any, index: int) -> int:
        return backbone.layers[index]["blocks"][0].norm1.normalized_shape[0]

    def drop_shared(self, backbone: Any, stages: int) -> None:
        del backbone.patch_embed
        for index in range(stages):
            backbone.layers[index] = nn.Identity()
            delattr(backbone, f"norm{index}")

    def connection(self, inputs: int, outputs: int, same_stage: bool, zero: bool) -> nn.Module:
        if same_stage:  # Its output already has the shape of its input.
            return nn.Identity()
        projection = nn.Conv2d(inputs, outputs, 1)
        if zero:
            for parameter in projection.parameters():
                nn.init.zeros_(parameter)
        return projection
