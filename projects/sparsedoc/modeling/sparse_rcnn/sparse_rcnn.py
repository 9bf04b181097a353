"""The registered meta-architecture."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, Backbone, build_backbone
from detectron2.structures import Instances
from torch import Tensor, nn
from torchvision.ops import box_convert

from sparsedoc.modeling.acceleration import accelerate
from sparsedoc.modeling.batching import Page, objects_per_pass
from sparsedoc.modeling.cbnet.supervision import Losses, supervised_losses
from sparsedoc.modeling.page_detector import PageDetector, page_output
from sparsedoc.modeling.pyramid import Pyramid, fpn_pyramid, trunk_of
from sparsedoc.modeling.sparse_rcnn.criterion import SetCriterion
from sparsedoc.modeling.sparse_rcnn.denoising import Denoiser
from sparsedoc.modeling.sparse_rcnn.head import DynamicHead, Proposals
from sparsedoc.modeling.sparse_rcnn.image_proposals import Cells, ImageProposer, cell_losses
from sparsedoc.modeling.sparse_rcnn.initial_boxes import spread_boxes, whole_pages
from sparsedoc.modeling.sparse_rcnn.matcher import Weighting
from sparsedoc.modeling.sparse_rcnn.one_to_many import demote_duplicates
from sparsedoc.modeling.sparse_rcnn.targets import Targets

# What computing the deferred convolution for one box costs, in cells of the whole map.
_CELLS_PER_DEFERRED_BOX = 49
_DUPLICATE_IOU = 0.4


@META_ARCH_REGISTRY.register()
class SparseRCNN(PageDetector):
    """Sparse R-CNN (Sun et al., 2021)."""

    defers: bool | None = None  # See `fpn_pyramid`. None decides for each batch.

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        in_features: Sequence[str],
        head: DynamicHead,
        criterion: SetCriterion,
        denoiser: Denoiser | None,
        proposer: ImageProposer | None,
        initial_boxes: Tensor,
        num_classes: int,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
    ) -> None:
        """
        Args:
            initial_boxes: (proposals, 4) centre and size, as fractions of the page.
        """
        super().__init__(backbone, pixel_mean, pixel_std)
        self.in_features = in_features
        self.head = head
        self.criterion = criterion
        self.denoiser = denoiser
        self.proposer = proposer
        self.num_classes = num_classes
        self.init_proposal_features = nn.Embedding(
            len(initial_boxes), backbone.output_shape()[in_features[0]].channels
        )
        self.init_proposal_boxes = nn.Embedding.from_pretrained(initial_boxes, freeze=False)
        accelerate(self)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        options = cfg.MODEL.SparseRCNN
        weighting = Weighting(
            class_weight=options.CLASS_WEIGHT,
            l1_weight=options.L1_WEIGHT,
            giou_weight=options.GIOU_WEIGHT,
            use_focal=options.USE_FOCAL,
            alpha=options.ALPHA,
            gamma=options.GAMMA,
            no_object_weight=options.NO_OBJECT_WEIGHT,
            iou_scores=options.IOU_SCORES,
        )
        denoiser = proposer = None
        if options.IMAGE_PROPOSALS:
            proposer = ImageProposer(
                count=options.IMAGE_PROPOSALS, width=options.HIDDEN_DIM, num_classes=options.NUM_CLASSES
            )
        if options.DENOISING.PROPOSALS:
            denoiser = Denoiser(
                count=options.DENOISING.PROPOSALS, noise=options.DENOISING.NOISE, width=options.HIDDEN_DIM
            )
        return {
            "backbone": build_backbone(cfg),
            "in_features": cfg.MODEL.ROI_HEADS.IN_FEATURES,
            "head": DynamicHead(cfg),
            "criterion": SetCriterion(weighting, options.DEEP_SUPERVISION, options.ONE_TO_MANY),
            "proposer": proposer,
            "denoiser": denoiser,
            "initial_boxes": (spread_boxes if options.SPREAD_PROPOSALS else whole_pages)(
                options.NUM_PROPOSALS
            ),
            "num_classes": options.NUM_CLASSES,
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
        }

    def forward(self, pages: Sequence[Page]) -> Losses | list[dict[str, Instances]]:
        images = self.preprocess_image(pages)
        extents = torch.tensor([size[::-1] * 2 for size in images.image_sizes], dtype=torch.float32)
        extents = extents.to(self.device, non_blocking=True)
        if not self.training:
            return [
                page_output(*parts) for parts in zip(pages, *self.detect(images.tensor, extents), strict=True)
            ]

        targets, seeds = Targets.of(pages, extents, self.num_classes), [page.get("seed") for page in pages]
        # A trainer that splits a batch into passes has counted the whole batch's objects.
        objects = pages[0].get("objects_per_pass") or objects_per_pass(pages)

        def losses_of(stages: dict[str, Tensor]) -> Losses:
            pyramid = self._pyramid(stages, images.tensor)
            (proposals, cells), denoising_slots = self._proposals(pyramid, extents), None
            if self.denoiser is not None:
                proposals, denoising_slots = self.denoiser(proposals, targets, seeds)
            losses = self.criterion(self.head(pyramid, proposals), targets, objects, denoising_slots)
            return losses if cells is None else losses | cell_losses(cells, targets, objects)

        return supervised_losses(trunk_of(self.backbone), images.tensor, losses_of)

    def detect(self, images: Tensor, extents: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """As many of the best (box, class) pairs as there are proposals; no threshold.

        Args:
            images: normalised and padded.
            extents: (pages, 4) width, height, width, height before padding.

        Returns:
            Boxes, scores and classes, each (pages, proposals, ...).
        """
        pyramid = self._pyramid(trunk_of(self.backbone)(images), images)
        predictions = self.head(pyramid, self._proposals(pyramid, extents)[0])
        logits, boxes = predictions.logits[-1], predictions.boxes[-1]
        if not self.criterion.weighting.use_focal:
            return boxes, *self.scores(logits, boxes).max(2)
        scores, pairs = self.scores(logits, boxes).flatten(1).topk(boxes.shape[1])
        rows = (pairs // self.num_classes)[..., None].expand(-1, -1, 4)
        return boxes.gather(1, rows), scores, pairs % self.num_classes

    def scores(self, logits: Tensor, boxes: Tensor) -> Tensor:
        """(pages, proposals, classes), from one stage's predictions."""
        if not self.criterion.weighting.use_focal:
            return logits.softmax(2)[..., :-1]
        scores = logits.sigmoid()
        return demote_duplicates(boxes, scores, _DUPLICATE_IOU) if self.criterion.one_to_many else scores

    def _proposals(self, pyramid: Pyramid, extents: Tensor) -> tuple[Proposals, Cells | None]:
        learned = Proposals(
            box_convert(self.init_proposal_boxes.weight, "cxcywh", "xyxy") * extents[:, None],
            self.init_proposal_features.weight.expand(extents.shape[0], -1, -1),
        )
        return (learned, None) if self.proposer is None else self.proposer(pyramid, learned)

    def deferring_pays(self, page_pixels: int) -> bool:
        """It does unless over half of the boxes are small, as they are for any level but P2."""
        proposals = self.init_proposal_boxes.num_embeddings + (self.proposer.count if self.proposer else 0)
        boxes = proposals * len(self.head.head_series) * self.head.runs
        stride = self.backbone.output_shape()[self.in_features[0]].stride
        return stride == 4 and boxes * _CELLS_PER_DEFERRED_BOX / 2 < page_pixels / stride**2

    def _pyramid(self, stages: dict[str, Tensor], images: Tensor) -> Pyramid:
        defer = self.defers
        if defer is None:  # A GPU would lose more by waiting to learn which boxes are small.
            defer = images.is_cpu and self.deferring_pays(images.shape[2] * images.shape[3])
        return fpn_pyramid(self.backbone, stages, self.in_features, defer)
