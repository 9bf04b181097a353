"""The meta-architecture of Sparse R-CNN."""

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
from sparsedoc.modeling.sparse_rcnn.matcher import LossSettings
from sparsedoc.modeling.sparse_rcnn.one_to_many import demote_duplicates
from sparsedoc.modeling.sparse_rcnn.targets import Targets

# The deferred convolution costs as much for one box as for this many cells of the whole map.
_CELLS_PER_DEFERRED_BOX = 49
_DUPLICATE_IOU = 0.4


@META_ARCH_REGISTRY.register()
class SparseRCNN(PageDetector):
    """Sparse R-CNN (Sun et al., 2021)."""

    defers: bool | None = None  # Sets `defer_finest` of `fpn_pyramid`. None decides for each batch.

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
        """Assembles the model from its parts.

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
        width = backbone.output_shape()[in_features[0]].channels
        self.init_proposal_features = nn.Embedding(len(initial_boxes), width)
        self.init_proposal_boxes = nn.Embedding.from_pretrained(initial_boxes, freeze=False)
        accelerate(self)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """Returns the constructor's arguments."""
        options = cfg.MODEL.SparseRCNN
        loss_settings = LossSettings(
            class_weight=options.CLASS_WEIGHT,
            l1_weight=options.L1_WEIGHT,
            giou_weight=options.GIOU_WEIGHT,
            use_focal=options.USE_FOCAL,
            alpha=options.ALPHA,
            gamma=options.GAMMA,
            no_object_weight=options.NO_OBJECT_WEIGHT,
            iou_scores=options.IOU_SCORES,
        )
        proposer = None
        if options.IMAGE_PROPOSALS:
            proposer = ImageProposer(
                count=options.IMAGE_PROPOSALS,
                width=options.HIDDEN_DIM,
                num_classes=options.NUM_CLASSES,
                peak_window=tuple(options.PEAK_WINDOW),
            )
        denoiser = None
        if options.DENOISING.PROPOSALS:
            denoiser = Denoiser(
                count=options.DENOISING.PROPOSALS, noise=options.DENOISING.NOISE, width=options.HIDDEN_DIM
            )
        make_initial_boxes = spread_boxes if options.SPREAD_PROPOSALS else whole_pages
        return {
            "backbone": build_backbone(cfg),
            "in_features": cfg.MODEL.ROI_HEADS.IN_FEATURES,
            "head": DynamicHead(cfg),
            "criterion": SetCriterion(loss_settings, options.DEEP_SUPERVISION, options.ONE_TO_MANY),
            "proposer": proposer,
            "denoiser": denoiser,
            "initial_boxes": make_initial_boxes(options.NUM_PROPOSALS),
            "num_classes": options.NUM_CLASSES,
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
        }

    def forward(self, pages: Sequence[Page]) -> Losses | list[dict[str, Instances]]:
        """Returns the named losses in training, and otherwise each page's `instances`."""
        images = self.preprocess_image(pages)
        sizes = [(width, height, width, height) for height, width in images.image_sizes]
        extents = torch.tensor(sizes, dtype=torch.float32).to(self.device, non_blocking=True)
        if not self.training:
            boxes, scores, classes = self.detect(images.tensor, extents)
            return [page_output(*parts) for parts in zip(pages, boxes, scores, classes, strict=True)]

        targets = Targets.from_pages(pages, extents, self.num_classes)
        seeds = [page.get("seed") for page in pages]
        # A trainer that splits a batch into passes has counted the whole batch's objects.
        num_objects = pages[0].get("objects_per_pass") or objects_per_pass(pages)

        def losses_of(stages: dict[str, Tensor]) -> Losses:
            pyramid = self._pyramid(stages, images.tensor)
            proposals, cells = self.propose(pyramid, extents)
            denoising_slots = None
            if self.denoiser is not None:
                proposals, denoising_slots = self.denoiser(proposals, targets, seeds)
            losses = self.criterion(self.head(pyramid, proposals), targets, num_objects, denoising_slots)
            if cells is not None:
                losses |= cell_losses(cells, targets, num_objects)
            return losses

        return supervised_losses(trunk_of(self.backbone), images.tensor, losses_of)

    def detect(self, images: Tensor, extents: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the best pairs of box and class, as many as there are proposals, with no threshold.

        Args:
            images: (pages, 3, height, width), normalised and padded.
            extents: (pages, 4) width, height, width, height before padding.

        Returns:
            Boxes, scores and classes, each (pages, proposals, ...).
        """
        pyramid = self._pyramid(trunk_of(self.backbone)(images), images)
        proposals, _ = self.propose(pyramid, extents)
        predictions = self.head(pyramid, proposals)
        boxes = predictions.boxes[-1]
        class_scores = self.scores(predictions.logits[-1], boxes)
        if not self.criterion.settings.use_focal:
            scores, classes = class_scores.max(2)
            return boxes, scores, classes
        scores, pairs = class_scores.flatten(1).topk(boxes.shape[1])
        rows = (pairs // self.num_classes)[..., None].expand(-1, -1, 4)
        return boxes.gather(1, rows), scores, pairs % self.num_classes

    def scores(self, logits: Tensor, boxes: Tensor) -> Tensor:
        """Returns (pages, proposals, classes) scores, given one stage's predictions."""
        if not self.criterion.settings.use_focal:
            return logits.softmax(2)[..., :-1]
        scores = logits.sigmoid()
        return demote_duplicates(boxes, scores, _DUPLICATE_IOU) if self.criterion.one_to_many else scores

    def propose(self, pyramid: Pyramid, extents: Tensor) -> tuple[Proposals, Cells | None]:
        """Returns the first stage's proposals, and what the cells predict if some come from the page."""
        learned = Proposals(
            box_convert(self.init_proposal_boxes.weight, "cxcywh", "xyxy") * extents[:, None],
            self.init_proposal_features.weight.expand(extents.shape[0], -1, -1),
            extents,
        )
        if self.proposer is None:
            return learned, None
        return self.proposer(pyramid, learned)

    def deferring_pays(self, page_pixels: int) -> bool:
        """Returns whether it saves time to convolve the finest level only under the boxes that read it.

        The estimate takes half of the boxes to be small enough for P2. Too many would read a coarser level.
        """
        proposals = self.init_proposal_boxes.num_embeddings
        if self.proposer is not None:
            proposals += self.proposer.count
        boxes = proposals * len(self.head.head_series) * self.head.runs
        stride = self.backbone.output_shape()[self.in_features[0]].stride
        return stride == 4 and boxes * _CELLS_PER_DEFERRED_BOX / 2 < page_pixels / stride**2

    def _pyramid(self, stages: dict[str, Tensor], images: Tensor) -> Pyramid:
        defer = self.defers
        if defer is None:  # A GPU would lose more by waiting to learn which boxes are small.
            defer = images.is_cpu and self.deferring_pays(images.shape[2] * images.shape[3])
        return fpn_pyramid(self.backbone, stages, self.in_features, defer)
