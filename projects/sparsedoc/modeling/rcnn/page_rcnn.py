"""The meta-architecture of Faster, Mask and Cascade R-CNN."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, GeneralizedRCNN
from detectron2.modeling.poolers import ROIPooler
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from detectron2.structures import ImageList, Instances
from torch import Tensor, nn

from sparsedoc.modeling.acceleration import accelerate
from sparsedoc.modeling.batching import Page, normalised_batch
from sparsedoc.modeling.cbnet.supervision import Losses, supervised_losses
from sparsedoc.modeling.pyramid import fpn_maps, trunk_of
from sparsedoc.modeling.rcnn.layers import GatheringROIPooler, PageBoxPredictor, PageRPN
from sparsedoc.modeling.replacing import replace_modules


@META_ARCH_REGISTRY.register()
class PageRCNN(GeneralizedRCNN):
    """A faster `GeneralizedRCNN`, which also supervises CBNet's assistants and respects partial labels."""

    @configurable
    def __init__(self, **parts: Any) -> None:
        super().__init__(**parts)
        self.proposal_generator.rpn_head.register_forward_hook(_outputs_in_float32)
        accelerate(self)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """Returns Detectron2's parts, with our own layers in the place of its standard ones."""
        cfg = cfg.clone()
        cfg.defrost()
        if cfg.MODEL.PROPOSAL_GENERATOR.NAME == "RPN":
            cfg.MODEL.PROPOSAL_GENERATOR.NAME = PageRPN.__name__

        def replacement_for(module: Any) -> nn.Module:
            if type(module) is FastRCNNOutputLayers:
                return PageBoxPredictor.replacing(module, cfg)
            if type(module) is ROIPooler and getattr(module.level_poolers[0], "aligned", False):
                return GatheringROIPooler.replacing(module)
            return module

        parts = super().from_config(cfg)
        replace_modules(parts["roi_heads"], replacement_for)
        return parts

    def preprocess_image(self, pages: Sequence[Page]) -> ImageList:
        """Returns the pages' images, normalised and padded to one size."""
        return normalised_batch(pages, self.pixel_mean, self.pixel_std, self.backbone.size_divisibility)

    def forward(self, pages: Sequence[Page]) -> Losses | list[dict[str, Instances]]:
        """Returns the named losses in training, and otherwise each page's `instances`."""
        if not self.training:
            return self.inference(pages)
        images = self.preprocess_image(pages)
        targets = [page["instances"].to(self.device) for page in pages]
        lead_proposals: list[Instances] = []

        def losses_of(stages: dict[str, Tensor]) -> Losses:
            maps = fpn_maps(self.backbone, stages)
            proposals, proposal_losses = self.proposal_generator(images, maps, targets)
            if not lead_proposals:  # The lead comes first, and the assistants pool under its proposals.
                lead_proposals.extend(proposals)
            _, head_losses = self.roi_heads(images, maps, lead_proposals, targets)
            return proposal_losses | head_losses

        with self._showing_pages_to_losses(pages):
            return supervised_losses(trunk_of(self.backbone), images.tensor, losses_of)

    @contextmanager
    def _showing_pages_to_losses(self, pages: Sequence[Page]) -> Iterator[None]:
        """Lets the layers that compute losses read the pages' crowds and unlabelled classes."""
        candidates = [self.proposal_generator, *self.roi_heads.modules()]
        layers = [layer for layer in candidates if isinstance(layer, PageRPN | PageBoxPredictor)]
        for layer in layers:
            layer.pages = pages
        try:
            yield
        finally:
            for layer in layers:
                layer.pages = ()


def _outputs_in_float32(
    module: nn.Module, inputs: object, outputs: Sequence[list[Tensor]]
) -> tuple[list[Tensor], ...]:
    """Converts the RPN's logits and deltas, so that proposals are decoded and ranked in float32."""
    return tuple([level.float() for level in levels] for levels in outputs)
