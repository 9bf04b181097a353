"""`model.safetensors`: weights together with everything needed to use them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import yaml
from detectron2.config import CfgNode
from torch import Tensor

from sparsedoc.common.errors import InputError, check_format_version
from sparsedoc.common.files import atomic_file
from sparsedoc.config.defaults import default_config
from sparsedoc.config.loading import flatten

FORMAT_VERSION = 1
_TEST_SETTINGS = ("INPUT.FORMAT", "INPUT.MIN_SIZE_TEST", "INPUT.MAX_SIZE_TEST", "TEST.DETECTIONS_PER_IMAGE")
_MACHINE_SETTINGS = ("MODEL.DEVICE", "MODEL.PRECISION", "MODEL.WEIGHTS")
_PATH_SETTINGS = ("DATASETS.", "OUTPUT_DIR")


@dataclass(frozen=True)
class ModelInfo:
    settings: dict[str, Any]  # the config, by dotted key
    classes: list[str]
    thresholds: list[float]  # empty in a checkpoint, which has not been validated
    iteration: int
    validation_ap: float

    def model_settings(self) -> dict[str, Any]:
        """The settings that decide what the model computes. A key newer than the file has its default."""
        return {
            key: value
            for key, value in (portable_settings(default_config()) | self.settings).items()
            if (key.startswith("MODEL.") and key not in _MACHINE_SETTINGS) or key in _TEST_SETTINGS
        }


def portable_settings(cfg: CfgNode) -> dict[str, Any]:
    """The config without the machine's own choices and paths, which a shared file should not leak."""
    settings = flatten(yaml.safe_load(cfg.dump()))
    return {key: value for key, value in settings if not key.startswith(_MACHINE_SETTINGS + _PATH_SETTINGS)}


def save_model(path: Path, tensors: dict[str, Tensor], info: ModelInfo) -> None:
    metadata = {"format": "sparsedoc", "format_version": str(FORMAT_VERSION)}
    metadata |= {name: json.dumps(value) for name, value in vars(info).items()}
    content = safetensors.torch.save(
        {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, metadata
    )
    with atomic_file(path) as file:
        file.write(content)


def read_model_info(path: Path) -> ModelInfo | None:
    """None for a safetensors file that another project wrote."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if metadata.get("format") != "sparsedoc":
            return None
        check_format_version(path, int(metadata["format_version"]), FORMAT_VERSION)
        fields = {name: json.loads(metadata[name]) for name in ModelInfo.__annotations__}
        return msgspec.convert(fields, ModelInfo)
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path}: damaged or not a model file ({error})") from error
