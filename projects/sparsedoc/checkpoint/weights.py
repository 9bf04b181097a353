"""Reading any supported weights file, and putting it into a model."""

import logging
import re
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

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
from sparsedoc.common.class_names import class_positions, classes_not_in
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
    """The contents of a weights file.

    Attributes:
        tensors: under the file's own names.
        info: the description that only sparsedoc's files have.
        zoo_author: set for files that Detectron2 matches by the ends of their names.
    """

    source: str
    tensors: dict[str, Tensor]
    info: ModelInfo | None = None
    zoo_author: str | None = None

    def named_for(self, own: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Returns the tensors under the names of the model whose state is `own`."""
        trunk = _trunk_prefix(own)
        if any(name.startswith(f"{trunk}timm.") for name in own):
            return self._named_for_timm(own, f"{trunk}timm.")
        plain_names = {name: _ONE_OF_SEVERAL.sub("", name) for name in own}
        if self.zoo_author is None:
            native = native_tensors(self.tensors)
            tensors = {re.sub(f"^{re.escape(TRUNK)}", trunk, name): native[name] for name in native}
        else:
            shapes = {plain_names[name]: tensor for name, tensor in own.items()}
            from_caffe2 = self.zoo_author == "Caffe2"
            tensors = align_and_update_state_dicts(shapes, self.tensors, c2_conversion=from_caffe2)
        # One ordinary backbone initialises all of a composite's.
        copies = {
            name: tensors[plain] for name, plain in plain_names.items() if plain != name and plain in tensors
        }
        copied = {plain_names[name] for name in copies}
        return {name: tensor for name, tensor in tensors.items() if name not in copied} | copies

    def _named_for_timm(self, own: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
        # timm's feature wrapper joins some of its names with underscores.
        dotted = {name.replace("_", "."): tensor for name, tensor in self.tensors.items()}
        tensors = dict(self.tensors)
        for name in own:
            key = name.removeprefix(prefix).removeprefix("model.").replace("_", ".")
            if name.startswith(prefix) and key in dotted:
                tensors[name] = dotted[key]
        return tensors


class Loaded(NamedTuple):
    """How much of a model `load_for_training` filled.

    Attributes:
        new_tensors: the names of the tensors that start at random, apart from the class layers.
        knows_classes: whether the weights bring at least one of the model's classes.
    """

    new_tensors: list[str]
    knows_classes: bool


def _trunk_prefix(own: Mapping[str, Tensor]) -> str:
    has_fpn = any(name.startswith("backbone.bottom_up.") for name in own)
    return "backbone.bottom_up." if has_fpn else "backbone."


def read_weights(source: str) -> Weights:
    """Reads whatever `MODEL.WEIGHTS` may name, without running any code that the file holds."""
    path = fetch_weights(source)
    suffix = path.suffix.lower()
    if source.startswith("timm://") or suffix == ".safetensors":
        info = read_model_info(path)
        return Weights(source, safetensors.torch.load_file(path), info)
    stored = _read_zipped(path) if suffix == ".zip" else read_pickle(path)
    if not isinstance(stored, Mapping):
        raise InputError(f"{source}: holds no named weights")
    info = None
    if "sparsedoc_model" in stored:
        info = ModelInfo.from_stored(stored["sparsedoc_model"], source)
    zoo_author = None
    if stored.get("matching_heuristics") or (suffix == ".pkl" and "model" not in stored):
        zoo_author = stored.get("__author__", "Caffe2")
    return Weights(source, _tensors_in(stored), info, zoo_author)


def _tensors_in(stored: Mapping[str, Any]) -> dict[str, Tensor]:
    """Finds the weights in a checkpoint, under whichever key its trainer put them."""
    sections = [
        stored[key] for key in ("model", "state_dict", "blobs") if isinstance(stored.get(key), Mapping)
    ]
    content = sections[0] if sections else stored
    return {
        str(name).removeprefix("module."): torch.as_tensor(value)
        for name, value in content.items()
        if isinstance(value, Tensor | np.ndarray) and not str(name).endswith("_momentum")
    }


def _read_zipped(path: Path) -> Any:
    """Reads the one `.pth` file in a zip archive, which is how CBNetV2's checkpoints are published."""
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            (member,) = (
                name for name in archive.namelist() if name.endswith(".pth") and "__MACOSX" not in name
            )
            return read_pickle(Path(archive.extract(member, folder)))
    except (zipfile.BadZipFile, ValueError) as error:
        raise InputError(f"{path}: damaged, or not an archive with exactly one .pth file") from error


def load_whole(model: nn.Module, weights: Weights) -> None:
    """Loads weights that must fit exactly, since one layer left random would make scores meaningless."""
    own = model.state_dict()
    tensors = weights.named_for(own)
    lacking = [name for name in own if not _fits(name, tensors, own) and not _NEVER_USED.search(name)]
    if lacking:
        example = lacking[0]
        found = f"has shape {tuple(tensors[example].shape)}" if example in tensors else "is absent"
        raise InputError(
            f"{weights.source}: does not fit this config in {len(lacking)} of {len(own)} tensors; "
            f"{example} {found}, and the model needs {tuple(own[example].shape)}"
        )
    layers = [name for name in tensors if name.endswith(".weight") and not _NEVER_USED.search(name)]
    surplus = [name for name in layers if name not in own]
    if surplus:
        raise InputError(
            f"{weights.source}: is of a larger model than this config, which has no {some_of(surplus)}"
        )
    model.load_state_dict({name: tensors[name] for name in own if name in tensors}, strict=False)


def load_for_training(model: nn.Module, weights: Weights, classes: Sequence[str]) -> Loaded:
    """Loads all that fits, and logs what starts afresh and which classes are lost. The backbone must fit."""
    own = model.state_dict()
    tensors = weights.named_for(own)
    usable = {name: tensors[name] for name in own if _fits(name, tensors, own)}
    _check_trunk_fits(weights.source, own, tensors, usable)
    class_layers = [name for name in own if is_class_layer(name) and name in tensors]
    filled = {*usable, *class_layers}
    new_tensors = [name for name in own if name not in filled and not _NEVER_USED.search(name)]
    if new_tensors:
        _log_new_tensors(weights.source, len(usable), new_tensors)

    known = weights.info.classes if weights.info else []
    # Another project's file names no classes. If it has as many as the model, they are taken to be the same.
    same_classes = known == list(classes) if known else usable.keys() >= set(class_layers)
    positions = class_positions(classes, known)
    if class_layers and not same_classes:
        for name in class_layers:
            usable[name] = with_known_classes(name, own[name], tensors[name], positions, len(known))
        _log_class_changes(weights.source, known, classes)
    model.load_state_dict(usable, strict=False)
    return Loaded(new_tensors, knows_classes=bool(class_layers) and (same_classes or max(positions) >= 0))


def _check_trunk_fits(
    source: str, own: Mapping[str, Tensor], tensors: Mapping[str, Tensor], usable: Mapping[str, Tensor]
) -> None:
    prefix = _trunk_prefix(own)
    trunk = {name for name in (*own, *tensors) if name.startswith(prefix) and name.endswith(".weight")}
    trunk = {name for name in trunk if not _NOT_PRETRAINED.search(name) and ".fpn_" not in name}
    if len(trunk & usable.keys()) < _TRUNK_SHARE * len(trunk) or not usable:
        raise InputError(
            f"{source}: matches only {len(usable)} of this model's {len(own)} tensors, "
            "so it is for another network, or one of another depth or width"
        )


def _log_new_tensors(source: str, loaded: int, new_tensors: Sequence[str]) -> None:
    short_names = [re.sub(r"^backbone\.(bottom_up\.)?|_(lateral|output)\d", "", name) for name in new_tensors]
    parts = list(dict.fromkeys(name.split(".")[0] for name in short_names))
    logger.info(
        "Loaded %d tensors from %s. New: %d, in %s.", loaded, source, len(new_tensors), some_of(parts, 5)
    )


def _log_class_changes(source: str, known: Sequence[str], classes: Sequence[str]) -> None:
    new = classes_not_in(classes, known)
    if new:
        shared = [name for name in classes if name not in new]
        keeping = f", keeping what it knows of {some_of(shared)}" if shared else ""
        logger.info("%s was trained on other classes: its class layers are replaced%s.", source, keeping)
    lost = classes_not_in(known, classes)
    if lost:
        logger.warning("The new model will not find %s, which %s finds.", ", ".join(lost), source)


def _fits(name: str, tensors: Mapping[str, Tensor], own: Mapping[str, Tensor]) -> bool:
    return name in tensors and tensors[name].shape == own[name].shape
