"""Rewrites a built model to compute the same function in less time. Parameter names do not change."""

import copy

import torch
from detectron2.layers import Conv2d, DeformConv, FrozenBatchNorm2d
from detectron2.modeling.backbone.resnet import BasicStem
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.deformable import GatheringDeformConv
from sparsedoc.modeling.precision import Float32Linear


def _folded(layer: Conv2d) -> tuple[Tensor, Tensor]:
    """The kernel and bias that include the layer's batch norm, with its stored statistics."""
    norm = layer.norm
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    centre = norm.running_mean if layer.bias is None else norm.running_mean - layer.bias
    return layer.weight * scale[:, None, None, None], norm.bias - centre * scale


class FoldedConv2d(Conv2d):
    """Applies a frozen norm to the small kernel rather than to the large output."""

    def forward(self, x: Tensor) -> Tensor:
        x = self._conv_forward(x, *_folded(self))
        return x if self.activation is None else self.activation(x)


class SlicedPoolStem(BasicStem):
    """Pools by comparing slices. The CPU's own max-pooling also finds indices, at several times the cost."""

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv1(x)
        if x.requires_grad or not x.is_cpu or x.shape[2] % 2 or x.shape[3] % 2:
            return F.max_pool2d(x.relu_(), kernel_size=3, stride=2, padding=1)
        for _ in range(2):  # Rows, then columns.
            even, odd = x[:, :, ::2], x[:, :, 1::2]
            x = even.maximum(odd)
            torch.maximum(x[:, :, 1:], odd[:, :, :-1], out=x[:, :, 1:])
            x = x.transpose(2, 3)
        return x.relu_()


def accelerate(model: nn.Module) -> None:
    """Swaps in the faster layers, and lays kernels out with channels last."""
    for module in model.modules():
        if type(module) is Conv2d and isinstance(module.norm, FrozenBatchNorm2d):
            # In place, because Detectron2's modules also keep their layers in plain lists.
            module.__class__ = FoldedConv2d
        elif type(module) is DeformConv:
            module.__class__ = GatheringDeformConv
        elif type(module) is BasicStem:
            module.__class__ = SlicedPoolStem
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


@torch.no_grad()
def inference_copy(model: nn.Module, dtype: torch.dtype) -> nn.Module:
    """A copy whose weights are folded and rounded once, rather than for every page."""
    model = copy.deepcopy(model).eval().requires_grad_(False)
    for module in model.modules():
        if isinstance(module, Conv2d) and isinstance(module.norm, FrozenBatchNorm2d | nn.BatchNorm2d):
            module.weight, module.bias = (
                nn.Parameter(tensor, requires_grad=False) for tensor in _folded(module)
            )
            module.norm, module.__class__ = None, Conv2d
        if isinstance(module, nn.Conv2d | nn.Linear) and not isinstance(module, Float32Linear):
            for parameter in module.parameters(recurse=False):
                parameter.data = parameter.data.to(dtype)
    return model
