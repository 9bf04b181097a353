"""Other projects' parameter names, translated to ours: Detectron2's and each method's authors'."""

import re
from collections.abc import Callable, Collection, Mapping

from torch import Tensor

Rule = tuple[str, str | Callable[[re.Match[str]], str]]
TRUNK = "trunk."  # Stands for wherever a model keeps its backbone proper; see `Weights.named_for`.


def _counted(name: str, start: int) -> Callable[[re.Match[str]], str]:
    """Returns a replacement that puts the matched index, counted from `start`, into `name`."""
    return lambda found: name.format(int(found[1]) + start)


_TORCHVISION_RESNET: list[Rule] = [
    (r"(^|(?<=backbones\.\d\.))conv1\.", "stem.conv1."),
    (r"(^|(?<=backbones\.\d\.))bn1\.", "stem.conv1.norm."),
    (r"\blayer(\d)\.", _counted("res{}.", 1)),
    (r"\.bn(\d)\.", r".conv\1.norm."),
    (r"\.downsample\.0\.", ".shortcut."),
    (r"\.downsample\.1\.", ".shortcut.norm."),
]
# timm merges patches at the start of a stage, the official model at the end of the one before.
_TIMM_SWIN: list[Rule] = [(r"^layers\.(\d)\.downsample\.", _counted("layers.{}.downsample.", -1))]
_MMDETECTION_SWIN: list[Rule] = [
    (r"\bstages\.", "layers."),
    (r"patch_embed\.projection\.", "patch_embed.proj."),
    (r"\.w_msa\.", "."),
    (r"\.ffn\.layers\.0\.0\.", ".mlp.fc1."),
    (r"\.ffn\.layers\.1\.", ".mlp.fc2."),
]
_CBNET: list[Rule] = [
    (r"^cb_modules\.", "backbones."),
    (
        r"^cb_linears\.(\d)\.(\d)\.",
        lambda found: f"connections.0.{int(found[1]) + int(found[2])}_to_{found[1]}.",
    ),
    (r"(?<=_to_\d)\.0\.", "."),
    (r"(?<=_to_\d)\.1\.", ".norm."),
]
_MMDETECTION_FPN: list[Rule] = [
    (r"^neck\.lateral_convs\.(\d)\.conv\.", _counted("backbone.fpn_lateral{}.", 2)),
    (r"^neck\.fpn_convs\.(\d)\.conv\.", _counted("backbone.fpn_output{}.", 2)),
]
_MMDETECTION_SPARSE_RCNN: list[Rule] = [
    (r"^rpn_head\.init_proposal_bboxes\.", "init_proposal_boxes."),
    (r"^rpn_head\.init_proposal_features\.", "init_proposal_features."),
    (r"^roi_head\.bbox_head\.", "head.head_series."),
    (r"\.attention\.attn\.", ".self_attn."),
    (r"\.attention_norm\.", ".norm1."),
    (r"\.instance_interactive_conv_norm\.", ".norm2."),
    (r"\.ffn_norm\.", ".norm3."),
    (r"\.ffn\.layers\.0\.0\.", ".linear1."),
    (r"\.ffn\.layers\.1\.", ".linear2."),
    (r"\.cls_fcs\.", ".cls_module."),
    (r"\.reg_fcs\.", ".reg_module."),
    (r"\.fc_cls\.", ".class_logits."),
    (r"\.fc_reg\.", ".bboxes_delta."),
    (r"\.instance_interactive_conv\.", ".inst_interact."),
    (r"\.norm_in\.", ".norm1."),
    (r"\.norm_out\.", ".norm2."),
    (r"\.fc_norm\.", ".norm3."),
    (r"\.fc_layer\.", ".out_layer."),
]
_MMDETECTION_RCNN: list[Rule] = [
    (r"^rpn_head\.rpn_conv\.", "proposal_generator.rpn_head.conv."),
    (r"^rpn_head\.rpn_cls\.", "proposal_generator.rpn_head.objectness_logits."),
    (r"^rpn_head\.rpn_reg\.", "proposal_generator.rpn_head.anchor_deltas."),
    (r"^roi_head\.bbox_head\.((?:\d\.)?)fc_cls\.", r"roi_heads.box_predictor.\1cls_score."),
    (r"^roi_head\.bbox_head\.((?:\d\.)?)fc_reg\.", r"roi_heads.box_predictor.\1bbox_pred."),
    (r"^roi_head\.bbox_head\.", "roi_heads.box_head."),
    (r"\.shared_fcs\.(\d)\.", _counted(".fc{}.", 1)),
    (r"\.shared_convs\.(\d)\.conv\.", _counted(".conv{}.", 1)),
    (r"\.shared_convs\.(\d)\.bn\.", _counted(".conv{}.norm.", 1)),
    # Detectron2's cascade has one mask head, so it takes the last of the three.
    (r"^roi_head\.mask_head\.[01]\.", r"unused.\g<0>"),
    (r"^roi_head\.mask_head\.(2\.)?", "roi_heads.mask_head."),
    (r"\.convs\.(\d)\.conv\.", _counted(".mask_fcn{}.", 1)),
    (r"\.upsample\.", ".deconv."),
    (r"\.conv_logits\.", ".predictor."),
]
_MMDETECTION_YOLOF: list[Rule] = [
    (r"^neck\.lateral_", "encoder.lateral."),
    (r"^neck\.fpn_", "encoder.smooth."),
    (r"^neck\.dilated_encoder_blocks\.", "encoder.blocks."),
    (r"\.conv(\d)\.", _counted(".{}.", -1)),
    (r"^bbox_head\.cls_subnet\.", "decoder.class_tower."),
    (r"^bbox_head\.bbox_subnet\.", "decoder.box_tower."),
    (r"^bbox_head\.cls_score\.", "decoder.anchor_classes."),
    (r"^bbox_head\.bbox_pred\.", "decoder.anchor_deltas."),
    (r"^bbox_head\.object_pred\.", "decoder.anchor_objectness."),
    (r"\.conv\.", "."),
    (r"\.bn\.", ".norm."),
]


def native_names(names: Collection[str]) -> dict[str, str]:
    """Returns our name for each of a file's names. The file's origin is recognised from them."""
    if any(name.startswith("neck.") for name in names):
        return _mmdetection_names(names)
    if "layer1.0.conv1.weight" in names:
        return {name: TRUNK + _apply(_TORCHVISION_RESNET, name) for name in names}
    if "layers.0.blocks.0.attn.qkv.weight" in names:
        rules = [] if "layers.0.downsample.norm.weight" in names else _TIMM_SWIN
        return {name: TRUNK + _apply(rules, name) for name in names}
    return {name: name for name in names}


def _mmdetection_names(names: Collection[str]) -> dict[str, str]:
    if "rpn_head.init_proposal_bboxes.weight" in names:
        head_rules = _MMDETECTION_FPN + _MMDETECTION_SPARSE_RCNN
    elif "neck.lateral_conv.weight" in names:
        head_rules = _MMDETECTION_YOLOF
    else:
        head_rules = _MMDETECTION_FPN + _MMDETECTION_RCNN
    trunk_rules = _CBNET + _TORCHVISION_RESNET + _MMDETECTION_SWIN
    renamed = {}
    for name in names:
        if name.startswith("backbone."):
            renamed[name] = TRUNK + _apply(trunk_rules, name.removeprefix("backbone."))
        else:
            renamed[name] = _apply(head_rules, name)
    return renamed


def native_tensors(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Returns a file's tensors under our names and in our layout, without those that we have no use for."""
    renamed = {}
    for name, native in native_names(tensors).items():
        tensor = tensors[name]
        if re.search(r"\.stages\.\d\.downsample\.", name):
            # MMDetection's Swin merges patches channel by channel, the official one patch by patch.
            tensor = tensor.unflatten(-1, (-1, 2, 2)).transpose(-1, -3).flatten(-3)
        if not native.startswith("unused."):
            renamed[native] = tensor
    return renamed


def _apply(rules: list[Rule], name: str) -> str:
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name
