"""Tracing a model into a graph of standard operators, for any page size and batch."""

import logging
import warnings
from typing import Any

import onnx
import torch
from detectron2.modeling.backbone.resnet import BasicStem
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling import SparseRCNN
from sparsedoc.modeling.acceleration import SlicedPoolStem, inference_copy
from sparsedoc.modeling.deformable import GatheringDeformConv
from sparsedoc.modeling.pooling import GatherPooler
from sparsedoc.modeling.pyramid import Pyramid

OPSET = 19


class _RoiAlignPooler(GatherPooler):
    """Runtimes have no weighted gather, but a fast RoiAlign. Each level pools only its own boxes."""

    def forward(self, pyramid: Pyramid, boxes: Tensor, pages: Tensor) -> Tensor:
        levels = self.levels(boxes, torch.tensor(pyramid.strides))
        pooled = []
        for index, (level, stride) in enumerate(zip(pyramid.maps, pyramid.strides, strict=True)):
            chosen = (levels == index).nonzero()[:, 0]
            regions = torch.onnx.ops.symbolic(
                "RoiAlign",
                (level, boxes.index_select(0, chosen), pages.index_select(0, chosen)),
                {
                    "output_height": self.resolution,
                    "output_width": self.resolution,
                    "sampling_ratio": self.sampling_ratio,
                    "spatial_scale": 1 / stride,
                    "coordinate_transformation_mode": "half_pixel",
                    "mode": "avg",
                },
                dtype=level.dtype,
                shape=(chosen.shape[0], level.shape[1], self.resolution, self.resolution),
            )
            pooled.append(regions.permute(0, 2, 3, 1))
        # Each box's place among the pooled regions, which are in order of level.
        order = (levels * boxes.shape[0] + torch.arange(boxes.shape[0])).argsort().argsort()
        return torch.cat(pooled).index_select(0, order).flatten(1, 2)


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
    GatherPooler: _RoiAlignPooler,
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


def trace(model: nn.Module, image_format: str) -> onnx.ModelProto:
    plain: Any = inference_copy(model, torch.float32).to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    plain.may_defer = False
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
