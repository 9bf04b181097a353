"""Versions of Detectron2's R-CNN layers that keep boxes in float32 and respect partial labels."""

from collections.abc import Sequence

import torch
from detectron2.config import CfgNode
from detectron2.modeling import PROPOSAL_GENERATOR_REGISTRY
from detectron2.modeling.poolers import ROIPooler
from detectron2.modeling.proposal_generator import RPN
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from detectron2.structures import Boxes, Instances, pairwise_ioa
from torch import Tensor
from torch.nn import functional as F

from sparsedoc.modeling.batching import Page
from sparsedoc.modeling.partial_labels import BACKGROUND_IOU, crowd_boxes, in_crowd, labelled_classes
from sparsedoc.modeling.pooling import GatherPooler
from sparsedoc.modeling.precision import Float32Linear
from sparsedoc.modeling.pyramid import Pyramid

# These are two of Detectron2's labels for anchors.
_NEGATIVE = 0
_IGNORED = -1


@PROPOSAL_GENERATOR_REGISTRY.register()
class PageRPN(RPN):
    """A region proposal network that does not teach crowds or unlabelled classes as background."""

    pages: Sequence[Page] = ()  # The model sets this, since Detectron2 passes on only the objects.

    def label_and_sample_anchors(
        self, anchors: list[Boxes], gt_instances: list[Instances]
    ) -> tuple[list[Tensor], list[Tensor]]:
        """Returns Detectron2's labels and boxes, with doubtful negative anchors marked as ignored."""
        all_labels, matched_boxes = super().label_and_sample_anchors(anchors, gt_instances)
        for page, truth, labels in zip(self.pages, gt_instances, all_labels, strict=False):
            crowds = crowd_boxes([page], labels.device)
            if crowds is None and not page.get("unlabelled_classes"):
                continue
            negatives = (labels == _NEGATIVE).nonzero()[:, 0]
            boxes = Boxes.cat(anchors)[negatives]
            if crowds is not None:
                labels[negatives[in_crowd(boxes.tensor, crowds[0])]] = _IGNORED
            if page.get("unlabelled_classes"):
                # Objectness has no classes, so an anchor anywhere might lie on an unlabelled object. Only
                # those inside labelled objects cannot. They remain, so that there are always negatives.
                inside_object = (pairwise_ioa(truth.gt_boxes, boxes) > 1 - BACKGROUND_IOU).any(0)
                labels[negatives[~inside_object]] = _IGNORED
        return all_labels, matched_boxes


class PageBoxPredictor(FastRCNNOutputLayers):
    """A box head's output layers, which work in float32 and ignore crowds and unlabelled classes."""

    pages: Sequence[Page] = ()  # The model sets this, since Detectron2 passes on only the proposals.

    @classmethod
    def replacing(cls, plain: FastRCNNOutputLayers, cfg: CfgNode) -> "PageBoxPredictor":
        """Returns a predictor with the parameters of the one that Detectron2 built from `cfg`."""
        # The new parameters are discarded, so making them must not move the seeded random generator.
        with torch.random.fork_rng(devices=[]):
            predictor = cls(
                cfg,
                plain.cls_score.in_features,
                box2box_transform=plain.box2box_transform,
            )
        predictor.cls_score = _in_float32(plain.cls_score)
        predictor.bbox_pred = _in_float32(plain.bbox_pred)
        return predictor

    def losses(self, predictions: tuple[Tensor, Tensor], proposals: list[Instances]) -> dict[str, Tensor]:
        """Returns Detectron2's losses, with each proposal's ignored classes left out of its softmax."""
        logits, deltas = predictions
        if any(page.get("unlabelled_classes") or "crowd_boxes" in page for page in self.pages):
            ignored = torch.cat([self._ignored(*pair) for pair in zip(self.pages, proposals, strict=True)])
            # The last logit is the background's, which always stays.
            logits = logits.masked_fill(F.pad(ignored, (0, 1)), -torch.inf)
        return super().losses((logits, deltas), proposals)

    def _ignored(self, page: Page, proposals: Instances) -> Tensor:
        """Returns a (proposals, classes) mask of the classes that the page's labels do not decide."""
        classes = proposals.gt_classes
        ignored = ~labelled_classes([page], self.num_classes, classes.device).expand(len(classes), -1)
        crowds = crowd_boxes([page], classes.device)
        if crowds is not None:
            is_background = classes == self.num_classes
            ignored = (
                ignored | (is_background & in_crowd(proposals.proposal_boxes.tensor, crowds[0]))[:, None]
            )
        # An object that is labelled always counts for its own class.
        return ignored & (classes[:, None] != torch.arange(self.num_classes, device=classes.device))


def _in_float32(plain: torch.nn.Linear) -> Float32Linear:
    layer = Float32Linear(plain.in_features, plain.out_features, device="meta")
    layer.weight = plain.weight
    layer.bias = plain.bias
    return layer


class GatheringROIPooler(ROIPooler):
    """Aligned RoIAlign that gathers on a CPU, where torchvision's operator uses one core and float32."""

    @classmethod
    def replacing(cls, plain: ROIPooler) -> "GatheringROIPooler":
        """Returns a pooler with the settings of one of Detectron2's, whose type must be ROIAlignV2."""
        scales = [level.spatial_scale for level in plain.level_poolers]
        return cls(plain.output_size, scales, plain.level_poolers[0].sampling_ratio, "ROIAlignV2")

    def forward(self, maps: list[Tensor], box_lists: list[Boxes]) -> Tensor:
        """Returns (boxes, channels, height, width) features, given each level's map and each page's boxes."""
        if not maps[0].is_cpu:
            # Detectron2 rounds the boxes to the maps' format, which in bfloat16 moves them by pixels.
            return super().forward([level.float() for level in maps], box_lists).to(maps[0].dtype)
        pooler = GatherPooler(
            resolution=self.output_size[0], sampling_ratio=self.level_poolers[0].sampling_ratio
        )
        pyramid = Pyramid(maps, [2**level for level in range(self.min_level, self.max_level + 1)])
        pages = torch.cat([torch.full((len(boxes),), page) for page, boxes in enumerate(box_lists)])
        pooled = pooler(pyramid, Boxes.cat(box_lists).tensor, pages)
        return pooled.unflatten(1, self.output_size).permute(0, 3, 1, 2)
