"""`model.safetensors`: weights together with everything needed to use them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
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
_TEST_SETTINGS = (
    "INPUT.FORMAT",
    "INPUT.MIN_SIZE_TEST",
    "INPUT.MAX_SIZE_TEST",
    "TEST.DETECTIONS_PER_IMAGE",
    "TEST.SELECTION.",
    "TEST.SNAP_CLASSES",
    "TEST.TEXT_CLASSES",
    "TEST.READING_ORDER",
)
_MACHINE_SETTINGS = ("MODEL.DEVICE", "MODEL.PRECISION", "MODEL.WEIGHTS")
_PATH_SETTINGS = ("DATASETS.", "OUTPUT_DIR")


@dataclass(frozen=True)
class ModelInfo:
    """What a model file or a checkpoint says about its weights.

    A field that is added later must have a default, which the files from before it then take.

    Attributes:
        settings: the config, by dotted key.
        thresholds: each class's score threshold. A checkpoint has none, because it has not been validated.
        iteration: the number of training steps that led to the weights.
        validation_ap: from 0 to 100.
    """

    settings: dict[str, Any]
    classes: list[str]
    thresholds: list[float]
    iteration: int
    validation_ap: float

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], source: object) -> "ModelInfo":
        """Checks the fields that were read from the file `source`, and passes over unknown ones."""
        try:
            return msgspec.convert(stored, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"{source}: damaged or not a model file ({error})") from error

    def model_settings(self) -> dict[str, Any]:
        """Returns the settings that decide what the model computes. A newer key has its default."""
        return {
            key: value
            for key, value in (portable_settings(default_config()) | self.settings).items()
            if (key.startswith("MODEL.") and key not in _MACHINE_SETTINGS) or key.startswith(_TEST_SETTINGS)
        }


def portable_settings(cfg: CfgNode) -> dict[str, Any]:
    """Returns the config without the machine's choices and paths, which a shared file should not leak."""
    settings = flatten(yaml.safe_load(cfg.dump()))
    return {key: value for key, value in settings if not key.startswith(_MACHINE_SETTINGS + _PATH_SETTINGS)}


def model_bytes(tensors: Mapping[str, Tensor], info: ModelInfo) -> bytes:
    """Returns the contents of a model file."""
    metadata = {"format": "sparsedoc", "format_version": str(FORMAT_VERSION)}
    metadata |= {name: json.dumps(value) for name, value in vars(info).items()}
    on_cpu = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(on_cpu, metadata)


def save_model(path: Path, tensors: Mapping[str, Tensor], info: ModelInfo) -> None:
    """Writes a model file atomically, in place of whatever is at `path`."""
    with atomic_file(path) as file:
        file.write(model_bytes(tensors, info))


def read_model_info(path: Path) -> ModelInfo | None:
    """Returns a model file's description, or None for a safetensors file that another project wrote."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if metadata.get("format") != "sparsedoc":
            return None
        check_format_version(path, int(metadata["format_version"]), FORMAT_VERSION)
        names = [field.name for field in fields(ModelInfo) if field.name in metadata]
        return ModelInfo.from_stored({name: json.loads(metadata[name]) for name in names}, path)
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path}: damaged or not a model file ({error})") from error
