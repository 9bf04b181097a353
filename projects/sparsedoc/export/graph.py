"""Tracing a model into a graph of standard operators, for any page size and batch."""

import logging
import warnings
from collections import OrderedDict
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.export.pooling import RoiAlignPooler
from sparsedoc.modeling import SparseRCNN
from sparsedoc.modeling.acceleration import SlicedPoolStem, inference_copy
from sparsedoc.modeling.batching import normalise_, padded_side
from sparsedoc.modeling.deformable import GatheringDeformConv
from sparsedoc.modeling.pooling import GatherPooler
from sparsedoc.modeling.replacing import replace_modules

OPSET = 19


class _OnnxDeformConv(GatheringDeformConv):
    def convolve(self, x: Tensor, offset: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "DeformConv",
            (x, self.weight, offset),
            {
                "strides": list(self.stride),
                "pads": list(self.padding) * 2,
                "dilations": list(self.dilation),
                "group": self.groups,
                "offset_group": self.deformable_groups,
            },
            dtype=x.dtype,
            shape=(x.shape[0], self.out_channels, *offset.shape[2:]),
        )


def _exportable_layer(module: nn.Module) -> nn.Module:
    """Returns a layer that computes the same with ONNX's own operators."""
    if isinstance(module, GatherPooler):
        return RoiAlignPooler(
            resolution=module.resolution,
            sampling_ratio=module.sampling_ratio,
            canonical_size=module.canonical_size,
        )
    if isinstance(module, GatheringDeformConv):
        return _OnnxDeformConv(module)
    if isinstance(module, SlicedPoolStem):
        pool = nn.MaxPool2d(kernel_size=3, stride=2, padding=1)
        return nn.Sequential(OrderedDict(conv1=module.conv1, relu=nn.ReLU(), pool=pool))
    return module


class _WholeModel(nn.Module):
    """The model together with its preprocessing and the clipping of its boxes."""

    def __init__(self, model: SparseRCNN, image_format: str) -> None:
        super().__init__()
        self.model = model
        self.image_format = image_format

    def forward(self, pages: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns boxes, scores and labels, given (pages, height, width, 3) RGB bytes."""
        model = self.model
        count, height, width, _ = pages.shape
        pixels = pages if self.image_format == "RGB" else pages.flip(3)
        images = normalise_(pixels.permute(0, 3, 1, 2).float(), model.pixel_mean, model.pixel_std)
        bottom = padded_side(height, model.size_divisibility) - height
        right = padded_side(width, model.size_divisibility) - width
        extents = torch.tensor([width, height, width, height]).float()
        boxes, scores, labels = model.detect(F.pad(images, (0, right, 0, bottom)), extents.expand(count, 4))
        return boxes.clamp(min=0).minimum(extents), scores, labels


def trace(model: nn.Module, image_format: str, short_side: int) -> onnx.ModelProto:
    """Returns a Sparse R-CNN's graph. It takes any size, and is quickest for pages of this `short_side`."""
    plain: Any = inference_copy(model, torch.float32)
    plain.to(memory_format=torch.contiguous_format)
    plain.defers = plain.head.pooler.sampling_ratio == 2 and plain.deferring_pays(short_side**2)
    replace_modules(plain, _exportable_layer)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # These are the exporter's notes to its own developers.
        program = torch.onnx.export(
            _WholeModel(plain, image_format).eval(),
            (torch.zeros(2, 600, 500, 3, dtype=torch.uint8),),
            dynamic_shapes=(dict.fromkeys(range(3), torch.export.Dim.DYNAMIC),),
            input_names=["pages"],
            output_names=["boxes", "scores", "labels"],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return without_stack_traces(program.model_proto)


def without_stack_traces(proto: onnx.ModelProto) -> onnx.ModelProto:
    """Takes out the exporter's notes, which hold the paths of the machine that it ran on."""
    graph = proto.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        part.ClearField("metadata_props")
    return proto
