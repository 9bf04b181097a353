"""From a config to a model on its device."""

import torch
from detectron2.config import CfgNode
from detectron2.modeling import BACKBONE_REGISTRY, META_ARCH_REGISTRY, build_model
from detectron2.utils import comm
from detectron2.utils.registry import Registry
from torch import nn

from sparsedoc.common.errors import InputError, first_line
from sparsedoc.config.defaults import set_class_count


def choose_device(setting: str) -> torch.device:
    """Resolves `MODEL.DEVICE`, and makes a chosen GPU this process's current one."""
    if setting == "auto":
        setting = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(setting)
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
    _check_registered("MODEL.META_ARCHITECTURE", cfg.MODEL.META_ARCHITECTURE, META_ARCH_REGISTRY)
    _check_registered("MODEL.BACKBONE.NAME", cfg.MODEL.BACKBONE.NAME, BACKBONE_REGISTRY)
    cfg = cfg.clone()
    model = cfg.MODEL
    model.DEVICE = str(choose_device(model.DEVICE))
    if model.META_ARCHITECTURE == "GeneralizedRCNN" and model.PROPOSAL_GENERATOR.NAME == "RPN":
        # It is the same network, but Detectron2's class would teach partial labels as background.
        model.META_ARCHITECTURE = "PageRCNN"
    for section in (model.RESNETS, model.FPN, model.ROI_BOX_HEAD, model.YOLOF):
        # PyTorch synchronises batch norms only between GPUs.
        if model.DEVICE == "cpu" and section.NORM == "SyncBN":
            section.NORM = "BN"
    try:
        return build_model(cfg)
    except torch.OutOfMemoryError as error:
        raise InputError(
            "the GPU ran out of memory for the model's weights. Choose a smaller model, "
            "set MODEL.DEVICE cpu, or free the memory that other programs hold"
        ) from error
    except (AssertionError, KeyError, ValueError) as error:  # Detectron2 refuses a config with these.
        raise InputError(
            f"the MODEL settings do not describe a model that can be built ({first_line(error)})"
        ) from error


def _check_registered(key: str, name: str, registry: Registry) -> None:
    if name not in registry:
        known = sorted(known_name for known_name, _ in registry)
        raise InputError(f"{key} must be one of {', '.join(known)}, not {name!r}")
