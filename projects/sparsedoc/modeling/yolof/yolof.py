"""The meta-architecture of YOLOF."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import batched_nms
from detectron2.modeling import META_ARCH_REGISTRY, Backbone, build_anchor_generator, build_backbone
from detectron2.modeling.box_regression import Box2BoxTransform
from detectron2.structures import Boxes, Instances
from torch import Tensor, nn
from torchvision.ops import sigmoid_focal_loss

from sparsedoc.modeling.acceleration import accelerate
from sparsedoc.modeling.batching import Page, mean_over_ranks
from sparsedoc.modeling.box_losses import generalized_iou
from sparsedoc.modeling.cbnet.supervision import Losses, supervised_losses
from sparsedoc.modeling.page_detector import PageDetector, page_output
from sparsedoc.modeling.partial_labels import crowd_boxes, in_crowd, labelled_classes
from sparsedoc.modeling.yolof.layers import Decoder, DilatedEncoder
from sparsedoc.modeling.yolof.matcher import BACKGROUND, IGNORED, assign

_MAX_CENTRE_SHIFT = 32  # The pixels that a box's centre may lie from its anchor's.
_NMS_CANDIDATES = 1000


@META_ARCH_REGISTRY.register()
class YOLOF(PageDetector):
    """You Only Look One-level Feature (Chen et al., 2021)."""

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        encoder: DilatedEncoder,
        decoder: Decoder,
        anchor_generator: nn.Module,
        score_threshold: float,
        nms_threshold: float,
        max_detections: int,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
    ) -> None:
        super().__init__(backbone, pixel_mean, pixel_std)
        self.encoder = encoder
        self.decoder = decoder
        self.anchor_generator = anchor_generator
        self.score_threshold = score_threshold
        self.nms_threshold = nms_threshold
        self.max_detections = max_detections
        self.box_coder = Box2BoxTransform(weights=(1.0, 1.0, 1.0, 1.0), scale_clamp=math.log(1000 / 16))
        accelerate(self)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """Returns the constructor's arguments."""
        options = cfg.MODEL.YOLOF
        backbone = build_backbone(cfg)
        shape = backbone.output_shape()["res5"]
        anchors = build_anchor_generator(cfg, [shape])
        return {
            "backbone": backbone,
            "encoder": DilatedEncoder(
                inputs=shape.channels,
                width=options.WIDTH,
                inner_width=options.WIDTH // 4,
                dilations=options.DILATIONS,
                norm=options.NORM,
            ),
            "decoder": Decoder(
                width=options.WIDTH,
                anchors=anchors.num_anchors[0],
                num_classes=options.NUM_CLASSES,
                norm=options.NORM,
            ),
            "anchor_generator": anchors,
            "score_threshold": options.SCORE_THRESH_TEST,
            "nms_threshold": options.NMS_THRESH_TEST,
            "max_detections": cfg.TEST.DETECTIONS_PER_IMAGE,
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
        }

    def forward(self, pages: Sequence[Page]) -> Losses | list[dict[str, Instances]]:
        """Returns the named losses in training, and otherwise each page's `instances`."""
        images = self.preprocess_image(pages).tensor

        def losses_of(stages: dict[str, Tensor]) -> Losses:
            return self._losses(pages, *self._predict(stages))

        if self.training:
            return supervised_losses(self.backbone, images, losses_of)
        _, logits, boxes = self._predict(self.backbone(images))
        return [self._detections(*parts) for parts in zip(pages, logits, boxes, strict=True)]

    def _predict(self, stages: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Returns anchors (anchors, 4), logits (pages, anchors, classes) and boxes (pages, anchors, 4)."""
        logits, deltas = self.decoder(self.encoder(stages["res5"]))
        anchors = self.anchor_generator([stages["res5"]])[0].tensor
        limit = _MAX_CENTRE_SHIFT / (anchors[:, 2:] - anchors[:, :2])
        deltas = torch.cat([deltas[..., :2].clamp(-limit, limit), deltas[..., 2:]], dim=2)
        boxes = self.box_coder.apply_deltas(deltas.flatten(0, 1), anchors.repeat(len(deltas), 1))
        return anchors, logits, boxes.view_as(deltas)

    def _losses(self, pages: Sequence[Page], anchors: Tensor, logits: Tensor, boxes: Tensor) -> Losses:
        classes = []
        box_losses = []
        for page, predicted in zip(pages, boxes, strict=True):
            truth = page["instances"].to(self.device)
            true_boxes = truth.gt_boxes.tensor
            assignment = assign(anchors, predicted, true_boxes, truth.gt_classes)
            classes.append(assignment.classes)
            overlaps = generalized_iou(predicted[assignment.anchors], true_boxes[assignment.objects])
            box_losses.append(1 - overlaps)
        assigned = torch.stack(classes)  # (pages, anchors)

        ignored = assigned == IGNORED
        crowds = crowd_boxes(pages, self.device)
        if crowds is not None:
            ignored |= (assigned == BACKGROUND) & (in_crowd(anchors, crowds) | in_crowd(boxes, crowds))
        num_classes = logits.shape[2]
        counted = ~ignored[..., None] & labelled_classes(pages, num_classes, self.device)[:, None]

        positive = assigned[..., None] == torch.arange(num_classes, device=self.device)
        class_loss = sigmoid_focal_loss(logits, positive.float(), alpha=0.25, gamma=2) * counted
        num_positives = mean_over_ranks(int(positive.sum()))
        return {
            "loss_cls": class_loss.sum() / num_positives,
            "loss_box_reg": torch.cat(box_losses).sum() / num_positives,
        }

    def _detections(self, page: Page, logits: Tensor, boxes: Tensor) -> dict[str, Instances]:
        num_classes = logits.shape[1]
        scores, pairs = logits.sigmoid().flatten().topk(min(_NMS_CANDIDATES, logits.numel()))
        confident = scores > self.score_threshold
        scores = scores[confident]
        pairs = pairs[confident]
        classes = pairs % num_classes
        candidates = Boxes(boxes[pairs // num_classes])
        candidates.clip(page["image"].shape[1:])
        kept = batched_nms(candidates.tensor, scores, classes, self.nms_threshold)
        kept = kept[candidates.nonempty()[kept]][: self.max_detections]
        return page_output(page, candidates.tensor[kept], scores[kept], classes[kept])
