"""The registered meta-architecture."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import FPN, META_ARCH_REGISTRY, Backbone, build_backbone, detector_postprocess
from detectron2.structures import Boxes, Instances
from torch import Tensor, nn
from torchvision.ops import box_convert

from sparsedoc.modeling.acceleration import accelerate
from sparsedoc.modeling.batching import Page, normalised_batch, objects_per_pass
from sparsedoc.modeling.pyramid import Pyramid, fpn_pyramid
from sparsedoc.modeling.sparse_rcnn.criterion import SetCriterion
from sparsedoc.modeling.sparse_rcnn.denoising import Denoiser
from sparsedoc.modeling.sparse_rcnn.head import DynamicHead, Proposals
from sparsedoc.modeling.sparse_rcnn.initial_boxes import spread_boxes, whole_pages
from sparsedoc.modeling.sparse_rcnn.matcher import Weighting
from sparsedoc.modeling.sparse_rcnn.targets import Targets

# What computing the deferred convolution for one box costs, in cells of the whole map.
_CELLS_PER_DEFERRED_BOX = 49


@META_ARCH_REGISTRY.register()
class SparseRCNN(nn.Module):
    """Sparse R-CNN (Sun et al., 2021), with Detectron2's usual inputs and outputs."""

    pixel_mean: Tensor
    pixel_std: Tensor

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        in_features: Sequence[str],
        head: DynamicHead,
        criterion: SetCriterion,
        denoiser: Denoiser | None,
        initial_boxes: Tensor,
        num_classes: int,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
    ) -> None:
        """
        Args:
            initial_boxes: (proposals, 4) centre and size, as fractions of the page.
        """
        super().__init__()
        self.backbone = backbone
        self.in_features = in_features
        self.head = head
        self.criterion = criterion
        self.denoiser = denoiser
        self.num_classes = num_classes
        self.init_proposal_features = nn.Embedding(
            len(initial_boxes), backbone.output_shape()[in_features[0]].channels
        )
        self.init_proposal_boxes = nn.Embedding.from_pretrained(initial_boxes, freeze=False)
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).view(3, 1, 1), persistent=False)
        self.register_buffer("pixel_std", torch.tensor(pixel_std).view(3, 1, 1), persistent=False)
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
        )
        denoiser = None
        if options.DENOISING.PROPOSALS:
            denoiser = Denoiser(
                count=options.DENOISING.PROPOSALS, noise=options.DENOISING.NOISE, width=options.HIDDEN_DIM
            )
        return {
            "backbone": build_backbone(cfg),
            "in_features": cfg.MODEL.ROI_HEADS.IN_FEATURES,
            "head": DynamicHead(cfg),
            "criterion": SetCriterion(weighting, options.DEEP_SUPERVISION),
            "denoiser": denoiser,
            "initial_boxes": (spread_boxes if options.SPREAD_PROPOSALS else whole_pages)(
                options.NUM_PROPOSALS
            ),
            "num_classes": options.NUM_CLASSES,
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
        }

    @property
    def device(self) -> torch.device:
        return self.pixel_mean.device

    def forward(self, pages: Sequence[Page]) -> dict[str, Tensor] | list[dict[str, Instances]]:
        """Returns named losses in training, and otherwise each page's `instances`."""
        images = normalised_batch(pages, self.pixel_mean, self.pixel_std, self.backbone.size_divisibility)
        extents = torch.tensor([size[::-1] * 2 for size in images.image_sizes], dtype=torch.float32)
        extents = extents.to(self.device, non_blocking=True)
        pyramid = self._pyramid(images.tensor)
        proposals = Proposals(
            box_convert(self.init_proposal_boxes.weight, "cxcywh", "xyxy") * extents[:, None],
            self.init_proposal_features.weight.expand(len(pages), -1, -1),
        )
        if self.training:
            return self._losses(pages, pyramid, proposals, Targets.of(pages, extents, self.num_classes))
        logits, boxes = self.head(pyramid, proposals)
        return [
            {"instances": self._instances(*parts)}
            for parts in zip(pages, images.image_sizes, logits[-1], boxes[-1], strict=True)
        ]

    def _pyramid(self, images: Tensor) -> Pyramid:
        strides = [self.backbone.output_shape()[name].stride for name in self.in_features]
        if not isinstance(self.backbone, FPN):
            maps = self.backbone(images)
            return Pyramid([maps[name] for name in self.in_features], strides)
        # Deferring pays unless over half of the boxes are small. A GPU would lose more by waiting
        # to learn which boxes those are.
        boxes = self.init_proposal_boxes.num_embeddings * len(self.head.head_series)
        cells = images.shape[2] * images.shape[3] / strides[0] ** 2
        defer = images.is_cpu and boxes * _CELLS_PER_DEFERRED_BOX / 2 < cells
        return fpn_pyramid(self.backbone, self.backbone.bottom_up(images), self.in_features, defer)

    def _losses(
        self, pages: Sequence[Page], pyramid: Pyramid, proposals: Proposals, targets: Targets
    ) -> dict[str, Tensor]:
        # A trainer that splits a batch into passes has counted the whole batch's objects.
        objects = pages[0].get("objects_per_pass") or objects_per_pass(pages)
        denoising_slots = None
        if self.denoiser is not None:
            proposals, denoising_slots = self.denoiser(
                proposals, targets, [page.get("seed") for page in pages]
            )
        return self.criterion(self.head(pyramid, proposals), targets, objects, denoising_slots)

    def _instances(self, page: Page, size: tuple[int, int], logits: Tensor, boxes: Tensor) -> Instances:
        """As many of the best (box, class) pairs as there are proposals; no threshold, no NMS."""
        if self.criterion.weighting.use_focal:
            scores, pairs = logits.sigmoid().flatten().topk(len(boxes))
            boxes, classes = boxes[pairs // self.num_classes], pairs % self.num_classes
        else:
            scores, classes = logits.softmax(1)[:, :-1].max(1)
        # Copied, because rescaling works in place.
        instances = Instances(size, pred_boxes=Boxes(boxes.clone()), scores=scores, pred_classes=classes)
        return detector_postprocess(instances, page.get("height", size[0]), page.get("width", size[1]))
