"""The registered backbones. All name their stages res2 to res5, so one FPN setting serves them all."""

from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, FPN, Backbone
from detectron2.modeling.backbone.fpn import LastLevelMaxPool

from sparsedoc.modeling.cbnet.backbone import CBNet
from sparsedoc.modeling.swin import SwinTransformer
from sparsedoc.modeling.timm_backbone import TimmBackbone


def _with_fpn(cfg: CfgNode, trunk: Backbone) -> FPN:
    fpn = cfg.MODEL.FPN
    return FPN(trunk, fpn.IN_FEATURES, fpn.OUT_CHANNELS, fpn.NORM, LastLevelMaxPool(), fpn.FUSE_TYPE)


@BACKBONE_REGISTRY.register()
def build_swin_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """Builds a Swin Transformer without an FPN."""
    return SwinTransformer(cfg)


@BACKBONE_REGISTRY.register()
def build_swin_fpn_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """Builds a Swin Transformer under an FPN."""
    return _with_fpn(cfg, SwinTransformer(cfg))


@BACKBONE_REGISTRY.register()
def build_timm_fpn_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """Builds the network that `MODEL.TIMM.NAME` names, under an FPN."""
    return _with_fpn(cfg, TimmBackbone(cfg))


@BACKBONE_REGISTRY.register()
def build_cbnet_fpn_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """Builds a composite backbone under an FPN."""
    return _with_fpn(cfg, CBNet(cfg, input_shape))


@BACKBONE_REGISTRY.register()
def build_cbnet_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> Backbone:
    """Builds a composite backbone without an FPN, as YOLOF needs."""
    return CBNet(cfg, input_shape)
