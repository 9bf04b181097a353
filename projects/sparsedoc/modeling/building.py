"""From a config to a model on its device."""

import torch
from detectron2.config import CfgNode
from detectron2.modeling import BACKBONE_REGISTRY, META_ARCH_REGISTRY, build_model
from detectron2.utils import comm
from torch import nn

from sparsedoc.common.errors import InputError, first_line
from sparsedoc.config.defaults import set_class_count


def choose_device(setting: str) -> torch.device:
    """Resolves `MODEL.DEVICE`."""
    try:
        device = torch.device(
            ("cuda" if torch.cuda.is_available() else "cpu") if setting == "auto" else setting
        )
    except RuntimeError as error:
        raise InputError(f"MODEL.DEVICE must be auto, cpu or cuda, not {setting!r}") from error
    if device.type != "cuda":
        return device
    index = comm.get_local_rank() if device.index is None else device.index
    if index >= torch.cuda.device_count():
        raise InputError(f"GPU {index} is needed, but PyTorch sees {torch.cuda.device_count()} GPUs")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def model_for(cfg: CfgNode, num_classes: int) -> nn.Module:
    """Builds the config's model on the device that suits this process."""
    set_class_count(cfg, num_classes)
    named = (
        ("MODEL.META_ARCHITECTURE", cfg.MODEL.META_ARCHITECTURE, META_ARCH_REGISTRY),
        ("MODEL.BACKBONE.NAME", cfg.MODEL.BACKBONE.NAME, BACKBONE_REGISTRY),
    )
    for key, name, registry in named:
        if name not in registry:
            raise InputError(f"{key} must be one of {', '.join(sorted(dict(iter(registry))))}, not {name!r}")
    placed = cfg.clone()
    placed.MODEL.DEVICE = str(choose_device(cfg.MODEL.DEVICE))
    if placed.MODEL.DEVICE == "cpu":  # PyTorch synchronises batch norms only between GPUs.
        for section in (
            placed.MODEL.RESNETS,
            placed.MODEL.FPN,
            placed.MODEL.ROI_BOX_HEAD,
            placed.MODEL.YOLOF,
        ):
            section.NORM = "BN" if section.NORM == "SyncBN" else section.NORM
    try:
        return build_model(placed)
    except (AssertionError, KeyError, ValueError) as error:  # How Detectron2 refuses a config.
        raise InputError(
            f"the MODEL settings do not describe a model that can be built ({first_line(error)})"
        ) from error
