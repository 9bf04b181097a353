"""Rewrites a built model to compute the same function in less time. Parameter names do not change."""

import copy
from typing import Any

import torch
from detectron2.layers import CNNBlockBase, Conv2d, DeformConv, FrozenBatchNorm2d
from detectron2.modeling.backbone.resnet import BasicStem
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.deformable import GatheringDeformConv
from sparsedoc.modeling.precision import Float32Linear
from sparsedoc.modeling.replacing import replace_modules


class FoldedConv2d(Conv2d):
    """A convolution that applies its frozen norm to the small kernel rather than to the large output."""

    def forward(self, x: Tensor) -> Tensor:
        """Returns what Detectron2's `Conv2d` would."""
        weight, bias = _folded_parameters(self)
        x = F.conv2d(x, weight, bias, self.stride, self.padding, self.dilation, self.groups)
        return x if self.activation is None else self.activation(x)


class SlicedPoolStem(CNNBlockBase):
    """A ResNet's stem that pools by comparing slices.

    PyTorch's max-pooling on a CPU also finds the maxima's indices, which costs several times as much.
    """

    def __init__(self, plain: BasicStem) -> None:
        super().__init__(plain.in_channels, plain.out_channels, plain.stride)
        self.conv1 = plain.conv1

    def forward(self, x: Tensor) -> Tensor:
        """Returns what Detectron2's `BasicStem` would."""
        x = self.conv1(x)
        if x.requires_grad or not x.is_cpu or x.shape[2] % 2 or x.shape[3] % 2:
            return F.max_pool2d(x.relu_(), kernel_size=3, stride=2, padding=1)
        for _ in range(2):  # The rows are pooled first, and then the columns.
            even = x[:, :, ::2]
            odd = x[:, :, 1::2]
            x = even.maximum(odd)
            torch.maximum(x[:, :, 1:], odd[:, :, :-1], out=x[:, :, 1:])
            x = x.transpose(2, 3)
        return x.relu_()


def accelerate(model: nn.Module) -> None:
    """Puts the faster layers into a model, and lays its kernels out with channels last."""
    replace_modules(model, _faster_layer)
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


@torch.no_grad()
def inference_copy[Model: nn.Module](model: Model, dtype: torch.dtype) -> Model:
    """Returns a copy whose weights are folded and rounded once, rather than for every page."""
    model = copy.deepcopy(model).eval().requires_grad_(False)
    replace_modules(model, _without_batch_norm)
    for module in model.modules():
        if isinstance(module, nn.Conv2d | nn.Linear) and not isinstance(module, Float32Linear):
            for parameter in module.parameters(recurse=False):
                parameter.data = parameter.data.to(dtype)
    return model


def _faster_layer(module: Any) -> nn.Module:
    # Subclasses are left alone, since they may compute something else.
    if type(module) is Conv2d and isinstance(module.norm, FrozenBatchNorm2d):
        return _convolution_like(module, FoldedConv2d, module.weight, module.bias, module.norm)
    if type(module) is DeformConv:
        return GatheringDeformConv(module)
    if type(module) is BasicStem:
        return SlicedPoolStem(module)
    return module


def _without_batch_norm(module: nn.Module) -> nn.Module:
    if type(module) in (Conv2d, FoldedConv2d) and isinstance(module.norm, FrozenBatchNorm2d | nn.BatchNorm2d):
        weight, bias = (nn.Parameter(tensor, requires_grad=False) for tensor in _folded_parameters(module))
        return _convolution_like(module, Conv2d, weight, bias, norm=None)
    return module


def _convolution_like(
    layer: Conv2d, kind: type[Conv2d], weight: Tensor, bias: Tensor | None, norm: nn.Module | None
) -> Conv2d:
    """Returns a convolution with the shape and the activation of `layer`, and the given parameters."""
    convolution = kind(
        layer.in_channels,
        layer.out_channels,
        layer.kernel_size,
        stride=layer.stride,
        padding=layer.padding,
        dilation=layer.dilation,
        groups=layer.groups,
        norm=norm,
        activation=layer.activation,
        device="meta",  # Its own parameters then take no memory and no random numbers.
    )
    convolution.weight = weight
    convolution.bias = bias
    return convolution


def _folded_parameters(layer: Conv2d) -> tuple[Tensor, Tensor]:
    """Returns a kernel and a bias that include the layer's batch norm, with its stored statistics."""
    norm = layer.norm
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    mean = norm.running_mean if layer.bias is None else norm.running_mean - layer.bias
    return layer.weight * scale[:, None, None, None], norm.bias - mean * scale
