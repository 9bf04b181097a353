"""Reading any supported weights file, and putting it into a model."""

import logging
import re
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from detectron2.checkpoint.c2_model_loading import align_and_update_state_dicts
from torch import Tensor, nn

from sparsedoc.checkpoint.class_layers import is_class_layer, with_known_classes
from sparsedoc.checkpoint.model_file import ModelInfo, read_model_info
from sparsedoc.checkpoint.pickles import read_pickle
from sparsedoc.checkpoint.renaming import TRUNK, native_tensors
from sparsedoc.checkpoint.sources import fetch_weights
from sparsedoc.common.class_names import class_positions
from sparsedoc.common.errors import InputError, some_of

logger = logging.getLogger(__name__)
_TRUNK_SHARE = 0.9  # With less in common than this, two backbones are different networks.
_ONE_OF_SEVERAL = re.compile(r"backbones\.\d+\.")
# Parts of a detector's backbone that a classifier lacks, and the reverse.
_NOT_PRETRAINED = re.compile(
    r"\.connections\.|_offset\.|(backbone|bottom_up|backbones\.\d+)\.(norm\d?|fc|head|linear)\."
)
_NEVER_USED = re.compile(r"^denoiser\.|backbones\.[1-9]\.stem\.|num_batches_tracked")


@dataclass(frozen=True)
class Weights:
    source: str
    tensors: dict[str, Tensor]  # under the file's own names
    info: ModelInfo | None = None  # only this project's files have it
    zoo_author: str | None = None  # set for files that Detectron2 matches by the ends of their names

    def named_for(self, own: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The tensors under the names of the model whose state is `own`."""
        trunk = _trunk_prefix(own)
        if wrapped := [name for name in own if name.startswith(f"{trunk}timm.")]:
            # timm's feature wrapper joins some of its names with underscores.
            loose = {name.replace("_", "."): tensor for name, tensor in self.tensors.items()}
            keys = {
                name: name.removeprefix(f"{trunk}timm.").removeprefix("model.").replace("_", ".")
                for name in wrapped
            }
            return self.tensors | {name: loose[key] for name, key in keys.items() if key in loose}
        single = {name: _ONE_OF_SEVERAL.sub("", name) for name in own}
        if self.zoo_author is None:
            tensors = {
                re.sub(f"^{re.escape(TRUNK)}", trunk, name): t
                for name, t in native_tensors(self.tensors).items()
            }
        else:
            shapes = {single[name]: tensor for name, tensor in own.items()}
            tensors = align_and_update_state_dicts(
                shapes, self.tensors, c2_conversion=self.zoo_author == "Caffe2"
            )
        # One ordinary backbone initialises all of a composite's.
        copies = {
            name: tensors[plain] for name, plain in single.items() if plain != name and plain in tensors
        }
        copied = {single[name] for name in copies}
        return {name: tensor for name, tensor in tensors.items() if name not in copied} | copies


def _trunk_prefix(own: Mapping[str, Tensor]) -> str:
    return (
        "backbone.bottom_up." if any(name.startswith("backbone.bottom_up.") for name in own) else "backbone."
    )


def read_weights(source: str) -> Weights:
    path = fetch_weights(source)
    if source.startswith("timm://") or path.suffix.lower() == ".safetensors":
        info = read_model_info(path)
        return Weights(source, safetensors.torch.load_file(path), info)
    stored = _read_zipped(path) if path.suffix.lower() == ".zip" else read_pickle(path)
    if not isinstance(stored, Mapping):
        raise InputError(f"{source}: holds no named weights")
    content = next(
        (stored[key] for key in ("model", "state_dict", "blobs") if isinstance(stored.get(key), Mapping)),
        stored,
    )
    tensors = {
        str(name).removeprefix("module."): torch.as_tensor(value)
        for name, value in content.items()
        if isinstance(value, Tensor | np.ndarray) and not str(name).endswith("_momentum")
    }
    from_zoo = stored.get("matching_heuristics") or (path.suffix.lower() == ".pkl" and "model" not in stored)
    info = ModelInfo(**stored["sparsedoc_model"]) if "sparsedoc_model" in stored else None
    return Weights(source, tensors, info, stored.get("__author__", "Caffe2") if from_zoo else None)


def _read_zipped(path: Path) -> Any:
    """CBNetV2's checkpoints are published inside zip archives."""
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            (member,) = (
                name for name in archive.namelist() if name.endswith(".pth") and "__MACOSX" not in name
            )
            return read_pickle(Path(archive.extract(member, folder)))
    except (zipfile.BadZipFile, ValueError) as error:
        raise InputError(f"{path}: damaged, or not an archive with exactly one .pth file") from error


def load_whole(model: nn.Module, weights: Weights) -> None:
    """For evaluation, where a single layer left random would make the scores meaningless."""
    own = model.state_dict()
    tensors = weights.named_for(own)
    if lacking := [name for name in own if not _fits(name, tensors, own) and not _NEVER_USED.search(name)]:
        example = lacking[0]
        found = f"has shape {tuple(tensors[example].shape)}" if example in tensors else "is absent"
        raise InputError(
            f"{weights.source}: does not fit this config in {len(lacking)} of {len(own)} tensors; "
            f"{example} {found}, and the model needs {tuple(own[example].shape)}"
        )
    if surplus := [
        name
        for name in tensors
        if name not in own and name.endswith(".weight") and not _NEVER_USED.search(name)
    ]:
        raise InputError(
            f"{weights.source}: is of a larger model than this config, which has no {some_of(surplus)}"
        )
    model.load_state_dict({name: tensors[name] for name in own if name in tensors}, strict=False)


def load_for_training(model: nn.Module, weights: Weights, classes: Sequence[str]) -> None:
    """Loads all that fits and says what starts afresh. The backbone must fit."""
    own = model.state_dict()
    tensors, prefix = weights.named_for(own), _trunk_prefix(own)
    usable = {name: tensors[name] for name in own if _fits(name, tensors, own)}
    trunk = {name for name in (*own, *tensors) if name.startswith(prefix) and name.endswith(".weight")}
    trunk = {name for name in trunk if not _NOT_PRETRAINED.search(name) and ".fpn_" not in name}
    if len(trunk & usable.keys()) < _TRUNK_SHARE * len(trunk) or not usable:
        raise InputError(
            f"{weights.source}: matches only {len(usable)} of this model's "
            f"{len(own)} tensors, so it is for another "
            "network, or one of another depth or width"
        )
    class_layers = [name for name in own if is_class_layer(name) and name in tensors]
    if fresh := [
        name
        for name in own
        if name not in usable and name not in class_layers and not _NEVER_USED.search(name)
    ]:
        parts = dict.fromkeys(
            re.sub(r"^backbone\.(bottom_up\.)?|_(lateral|output)\d", "", name).split(".")[0] for name in fresh
        )
        logger.info(
            "Loaded %d tensors from %s. New: %d, in %s.",
            len(usable),
            weights.source,
            len(fresh),
            some_of(list(parts), 5),
        )
    known = weights.info.classes if weights.info else []
    if class_layers and known != list(classes) and (known or not usable.keys() >= set(class_layers)):
        positions = class_positions(classes, known)
        usable |= {
            name: with_known_classes(name, own[name], tensors[name], positions, len(known))
            for name in class_layers
        }
        kept = [name for name, position in zip(classes, positions, strict=True) if position >= 0]
        if len(kept) < len(classes):
            logger.info(
                "%s was trained on other classes: its class layers are replaced%s.",
                weights.source,
                f", keeping what it knows of {some_of(kept)}" if kept else "",
            )
    model.load_state_dict(usable, strict=False)


def _fits(name: str, tensors: Mapping[str, Tensor], own: Mapping[str, Tensor]) -> bool:
    return name in tensors and tensors[name].shape == own[name].shape
