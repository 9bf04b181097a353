"""The registered meta-architecture."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import configurable
from detectron2.modeling import META_ARCH_REGISTRY, GeneralizedRCNN
from detectron2.modeling.poolers import ROIPooler
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from detectron2.structures import Boxes, ImageList, Instances
from torch import Tensor, nn

from sparsedoc.modeling.acceleration import accelerate
from sparsedoc.modeling.batching import Page, normalised_batch
from sparsedoc.modeling.cbnet.supervision import Losses, supervised_losses
from sparsedoc.modeling.pooling import GatherPooler
from sparsedoc.modeling.precision import Float32Linear
from sparsedoc.modeling.pyramid import Pyramid, fpn_maps, trunk_of


class GatheringROIPooler(ROIPooler):
    """Gathers on the CPU, where torchvision's RoIAlign uses one core and float32."""

    def forward(self, maps: list[Tensor], box_lists: list[Boxes]) -> Tensor:
        if not maps[0].is_cpu:
            return super().forward(maps, box_lists)
        pooler = GatherPooler(
            resolution=self.output_size[0], sampling_ratio=self.level_poolers[0].sampling_ratio
        )
        pyramid = Pyramid(maps, [2**level for level in range(self.min_level, self.max_level + 1)])
        pages = torch.cat([torch.full((len(boxes),), page) for page, boxes in enumerate(box_lists)])
        pooled = pooler(pyramid, Boxes.cat(box_lists).tensor, pages)
        return pooled.unflatten(1, self.output_size).permute(0, 3, 1, 2)


def _as_float32(
    module: nn.Module, inputs: object, outputs: Sequence[list[Tensor]]
) -> tuple[list[Tensor], ...]:
    return tuple([level.float() for level in levels] for levels in outputs)


@META_ARCH_REGISTRY.register()
class PageRCNN(GeneralizedRCNN):
    """`GeneralizedRCNN` with the same results in less time, and with assistant supervision."""

    @configurable
    def __init__(self, **parts: Any) -> None:
        super().__init__(**parts)
        for module in self.roi_heads.modules():
            if type(module) is ROIPooler:
                module.__class__ = GatheringROIPooler
            elif isinstance(module, FastRCNNOutputLayers):
                module.cls_score.__class__ = module.bbox_pred.__class__ = Float32Linear
        self.proposal_generator.rpn_head.register_forward_hook(_as_float32)
        accelerate(self)

    def preprocess_image(self, pages: Sequence[Page]) -> ImageList:
        return normalised_batch(pages, self.pixel_mean, self.pixel_std, self.backbone.size_divisibility)

    def forward(self, pages: Sequence[Page]) -> Losses | list[dict[str, Instances]]:
        if not self.training:
            return self.inference(pages)
        images = self.preprocess_image(pages)
        targets = [page["instances"].to(self.device) for page in pages]
        lead_proposals: list[Instances] = []

        def losses_of(stages: dict[str, Tensor]) -> Losses:
            maps = fpn_maps(self.backbone, stages)
            proposals, proposal_losses = self.proposal_generator(images, maps, targets)
            lead_proposals[:] = lead_proposals or proposals  # Assistants pool under the lead's proposals.
            return proposal_losses | self.roi_heads(images, maps, lead_proposals, targets)[1]

        return supervised_losses(trunk_of(self.backbone), images.tensor, losses_of)
