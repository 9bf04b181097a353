"""Reading any supported weights file, and putting it into a model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from detectron2.checkpoint.c2_model_loading import align_and_update_state_dicts
from torch import Tensor, nn

from sparsedoc.checkpoint.model_file import ModelInfo, read_model_info
from sparsedoc.checkpoint.pickles import read_pickle
from sparsedoc.checkpoint.renaming import TRUNK, native_names
from sparsedoc.checkpoint.sources import fetch_weights
from sparsedoc.class_names import class_positions
from sparsedoc.errors import InputError, some_of

logger = logging.getLogger(__name__)
_CLASS_LAYER = ".class_logits."
_TRUNK_SHARE = 0.9  # With less in common than this, two backbones are different networks.


@dataclass(frozen=True)
class Weights:
    source: str
    tensors: dict[str, Tensor]
    info: ModelInfo | None = None  # only this project's files have it
    zoo_author: str | None = None  # set for files that Detectron2 matches by the ends of their names

    def named_for(self, model: nn.Module) -> dict[str, Tensor]:
        if self.zoo_author is None:
            return self.tensors
        return align_and_update_state_dicts(
            model.state_dict(), self.tensors, c2_conversion=self.zoo_author == "Caffe2"
        )


def read_weights(source: str) -> Weights:
    path = fetch_weights(source)
    info, zoo_author = None, None
    content: Mapping[str, object]
    if source.startswith("timm://") or path.suffix.lower() == ".safetensors":
        info, content = read_model_info(path), safetensors.torch.load_file(path)
    else:
        content = stored = read_pickle(path)
        if not isinstance(stored, Mapping):
            raise InputError(f"{source}: holds no named weights")
        content = next(
            (stored[key] for key in ("model", "state_dict", "blobs") if isinstance(stored.get(key), Mapping)),
            stored,
        )
        if stored.get("matching_heuristics") or (path.suffix.lower() == ".pkl" and "model" not in stored):
            zoo_author = stored.get("__author__", "Caffe2")
        if isinstance(stored.get("sparsedoc_model"), Mapping):
            info = ModelInfo(**stored["sparsedoc_model"])
    tensors = {
        name: torch.as_tensor(value)
        for name, value in content.items()
        if isinstance(value, Tensor | np.ndarray) and not name.endswith("_momentum")
    }
    names = native_names(tensors)
    return Weights(source, {names[name]: tensor for name, tensor in tensors.items()}, info, zoo_author)


def load_whole(model: nn.Module, weights: Weights) -> None:
    """For evaluation, where a single layer left random would make the scores meaningless."""
    tensors, own = weights.named_for(model), model.state_dict()
    lacking = [name for name in own if not _fits(name, tensors, own) and not name.startswith("denoiser.")]
    if lacking:
        example = lacking[0]
        found = f"has shape {tuple(tensors[example].shape)}" if example in tensors else "is absent"
        raise InputError(
            f"{weights.source}: does not fit this config in {len(lacking)} of {len(own)} tensors; "
            f"{example} {found}, and the model needs {tuple(own[example].shape)}"
        )
    if surplus := [name for name in tensors if name not in own and name.endswith(".weight")]:
        raise InputError(
            f"{weights.source}: is of a larger model than this config, which has no {some_of(surplus)}"
        )
    model.load_state_dict({name: tensors[name] for name in own if name in tensors}, strict=False)


def load_for_training(model: nn.Module, weights: Weights, classes: Sequence[str]) -> None:
    """Loads all that fits and says what starts afresh. The backbone must fit."""
    tensors, own = weights.named_for(model), model.state_dict()
    usable = {name: tensors[name] for name in own if _fits(name, tensors, own)}
    trunk = {name for name in (*own, *tensors) if name.startswith(TRUNK) and name.endswith(".weight")} or set(
        own
    )
    if len(trunk & usable.keys()) < _TRUNK_SHARE * len(trunk):
        raise InputError(
            f"{weights.source}: matches only {len(usable)} of this model's "
            f"{len(own)} tensors, so it is for another "
            f"network. Its names begin {some_of(list(tensors), 2) or 'nowhere: it is empty'}"
        )
    fresh = [name for name in own if name not in usable and _CLASS_LAYER not in name]
    if fresh:
        parts = dict.fromkeys(name.removeprefix("backbone.").split(".")[0] for name in fresh)
        logger.info(
            "%s has nothing that fits %d tensors, in %s; they start afresh.",
            weights.source,
            len(fresh),
            some_of(list(parts), 4),
        )
    class_layers = [name for name in own if _CLASS_LAYER in name and name in tensors]
    known = weights.info.classes if weights.info else []
    if class_layers and known != list(classes) and (known or class_layers[0] not in usable):
        positions = class_positions(classes, known)
        usable |= {name: _with_known_rows(own[name], tensors[name], positions) for name in class_layers}
        kept = [name for name, position in zip(classes, positions, strict=True) if position >= 0]
        logger.info(
            "%s was trained on other classes: its class layers are replaced%s.",
            weights.source,
            f", keeping what it knows of {some_of(kept)}" if kept else "",
        )
    model.load_state_dict(usable, strict=False)


def _fits(name: str, tensors: Mapping[str, Tensor], own: Mapping[str, Tensor]) -> bool:
    return name in tensors and tensors[name].shape == own[name].shape


def _with_known_rows(fresh: Tensor, trained: Tensor, positions: Sequence[int]) -> Tensor:
    layer = fresh.clone()
    for row, position in enumerate(positions):
        if position >= 0 and trained.shape[1:] == fresh.shape[1:]:
            layer[row] = trained[position]
    return layer
