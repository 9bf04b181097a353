"""Other projects' parameter names, translated to Detectron2's and the Sparse R-CNN authors'."""

import re
from collections.abc import Callable, Collection

Rule = tuple[str, str | Callable[[re.Match[str]], str]]
TRUNK = "backbone.bottom_up."

_TORCHVISION_RESNET: list[Rule] = [
    (r"^conv1\.", "stem.conv1."),
    (r"^bn1\.", "stem.conv1.norm."),
    (r"^layer(\d)\.", lambda found: f"res{int(found[1]) + 1}."),
    (r"\.bn(\d)\.", r".conv\1.norm."),
    (r"\.downsample\.0\.", ".shortcut."),
    (r"\.downsample\.1\.", ".shortcut.norm."),
]
_MMDETECTION_FPN: list[Rule] = [
    (r"^neck\.lateral_convs\.(\d)\.conv\.", lambda found: f"backbone.fpn_lateral{int(found[1]) + 2}."),
    (r"^neck\.fpn_convs\.(\d)\.conv\.", lambda found: f"backbone.fpn_output{int(found[1]) + 2}."),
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


def native_names(names: Collection[str]) -> dict[str, str]:
    """Our name for each of a file's names. The file's origin is recognised from them."""
    if any(name.startswith("neck.") for name in names):
        return {name: _from_mmdetection(name.removeprefix("module.")) for name in names}
    if "layer1.0.conv1.weight" in names:
        return {name: TRUNK + _apply(_TORCHVISION_RESNET, name) for name in names}
    return {name: name.removeprefix("module.") for name in names}


def _from_mmdetection(name: str) -> str:
    if name.startswith("backbone."):
        return TRUNK + _apply(_TORCHVISION_RESNET, name.removeprefix("backbone."))
    return _apply(_MMDETECTION_FPN + _MMDETECTION_SPARSE_RCNN, name)


def _apply(rules: list[Rule], name: str) -> str:
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name
