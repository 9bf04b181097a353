"""Tracing a model into a graph of standard operators, for any page size and batch."""

import logging
import warnings
from typing import Any

import onnx
import torch
from detectron2.modeling.backbone.resnet import BasicStem
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.export.pooling import RoiAlignPooler
from sparsedoc.modeling import SparseRCNN
from sparsedoc.modeling.acceleration import SlicedPoolStem, inference_copy
from sparsedoc.modeling.deformable import GatheringDeformConv
from sparsedoc.modeling.pooling import GatherPooler

OPSET = 19


class _StandardDeformConv(GatheringDeformConv):
    def forward(self, x: Tensor, offset: Tensor) -> Tensor:
        x = torch.onnx.ops.symbolic(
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
        return x if self.norm is None else self.norm(x)


_STAND_INS: dict[type, type] = {
    GatherPooler: RoiAlignPooler,
    GatheringDeformConv: _StandardDeformConv,
    SlicedPoolStem: BasicStem,
}


class _WholeModel(nn.Module):
    def __init__(self, model: SparseRCNN, image_format: str) -> None:
        super().__init__()
        self.model = model
        self.image_format = image_format

    def forward(self, pages: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`pages` is (pages, height, width, 3) RGB bytes."""
        model, (count, height, width, _) = self.model, pages.shape
        pixels = pages if self.image_format == "RGB" else pages.flip(3)
        images = (pixels.permute(0, 3, 1, 2).float() - model.pixel_mean) / model.pixel_std
        multiple = model.backbone.size_divisibility or 32
        down, across = ((side + multiple - 1) // multiple * multiple - side for side in (height, width))
        extents = torch.tensor([width, height, width, height]).float()
        boxes, scores, labels = model.detect(F.pad(images, (0, across, 0, down)), extents.expand(count, 4))
        return boxes.clamp(min=0).minimum(extents), scores, labels


def trace(model: nn.Module, image_format: str, short_side: int) -> onnx.ModelProto:
    """The graph takes any size, and is quickest for pages of this `short_side`."""
    plain: Any = inference_copy(model, torch.float32).to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    plain.defers = plain.head.pooler.sampling_ratio == 2 and plain.deferring_pays(short_side**2)
    for module in plain.modules():
        module.__class__ = _STAND_INS.get(type(module), type(module))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # The exporter's notes to its own developers.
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
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        part.ClearField("metadata_props")  # Stack traces, with the paths of this machine.
    return proto
