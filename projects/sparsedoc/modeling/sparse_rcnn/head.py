"""The series of stages, each pooling under the boxes of the one before."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling.box_regression import Box2BoxTransform
from torch import Tensor, nn

from sparsedoc.modeling.pooling import GatherPooler
from sparsedoc.modeling.pyramid import Pyramid
from sparsedoc.modeling.sparse_rcnn.stage import DynamicStage


class Proposals(NamedTuple):
    """The first stage's input."""

    boxes: Tensor  # (pages, proposals, 4) xyxy in pixels
    features: Tensor  # (pages, proposals, width)
    extents: Tensor  # (pages, 4) width, height, width, height before padding
    attention_mask: Tensor | None = None  # see DynamicStage.forward


class Predictions(NamedTuple):
    """Every stage's output."""

    logits: Tensor  # (stages, pages, proposals, classes)
    boxes: Tensor  # (stages, pages, proposals, 4) xyxy in pixels


class DynamicHead(nn.Module):
    """Refines the proposals' boxes and features through all stages."""

    @configurable
    def __init__(
        self, *, stages: Sequence[DynamicStage], runs: int, pooler: GatherPooler, context: float
    ) -> None:
        """Assembles the head from its parts.

        Args:
            runs: how many times each stage is applied.
            context: how much larger than its box a pooled region is. Above 1, a stage can see
                what lies just beyond an edge.
        """
        super().__init__()
        self.head_series = nn.ModuleList(stages)
        self.runs = runs
        self.pooler = pooler
        self.context = context
        self.decoder = Box2BoxTransform(weights=(2.0, 2.0, 1.0, 1.0), scale_clamp=math.log(100_000 / 16))

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """Returns the constructor's arguments."""
        pooling = cfg.MODEL.ROI_BOX_HEAD
        options = cfg.MODEL.SparseRCNN
        runs = options.NUM_HEADS if options.SHARED_STAGES else 1
        return {
            "stages": [DynamicStage(cfg) for _ in range(options.NUM_HEADS // runs)],
            "runs": runs,
            "pooler": GatherPooler(
                resolution=pooling.POOLER_RESOLUTION,
                sampling_ratio=pooling.POOLER_SAMPLING_RATIO,
                canonical_size=options.CANONICAL_SIZE,
            ),
            "context": options.ROI_CONTEXT,
        }

    def forward(self, pyramid: Pyramid, proposals: Proposals) -> Predictions:
        """Returns every stage's class logits and boxes."""
        pages, count = proposals.boxes.shape[:2]
        boxes = proposals.boxes.flatten(0, 1)
        features = proposals.features
        page_of_box = torch.arange(pages * count, device=boxes.device) // count
        all_logits = []
        all_boxes = []
        for stage in list(self.head_series) * self.runs:
            margin = (boxes[:, 2:] - boxes[:, :2]) * (self.context - 1) / 2
            regions = self.pooler(pyramid, boxes + torch.cat([-margin, margin], dim=1), page_of_box)
            places = boxes.view(pages, count, 4) / proposals.extents[:, None]
            features, logits, deltas = stage(features, regions, places, proposals.attention_mask)
            boxes = self.decoder.apply_deltas(deltas.flatten(0, 1), boxes)
            all_logits.append(logits)
            all_boxes.append(boxes.view(pages, count, 4))
            boxes = boxes.detach()
        return Predictions(torch.stack(all_logits), torch.stack(all_boxes))
