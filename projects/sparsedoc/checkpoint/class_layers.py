"""The layers whose size depends on the classes, and carrying known classes over into new ones."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

_CLASS_LAYER = re.compile(r"\.(class_logits|cls_score|bbox_pred|mask_head\.predictor|anchor_classes)\.")


def is_class_layer(name: str) -> bool:
    """Tells from a tensor's name whether its shape depends on the number of classes."""
    return bool(_CLASS_LAYER.search(name))


def with_known_classes(
    name: str, fresh: Tensor, trained: Tensor, positions: Sequence[int], known: int
) -> Tensor:
    """Returns a class layer's `fresh` tensor with the rows of the known classes taken from `trained`.

    Args:
        positions: each new class's index among the `known` classes of `trained`, or -1.
    """
    if "bbox_pred" in name and len(fresh) == len(trained) == 4:  # One box for all classes.
        return trained if trained.shape == fresh.shape else fresh
    layer = fresh.clone()
    if not known or trained.shape[1:] != fresh.shape[1:]:
        return layer
    for new_rows, position in zip(_rows(name, len(fresh), len(positions)), positions, strict=False):
        if position < 0:
            continue
        old_rows = _rows(name, len(trained), known)[position]
        if len(old_rows) == len(new_rows):
            layer[new_rows] = trained[old_rows].to(layer)
    if "cls_score" in name and max(positions) >= 0:  # A softmax needs its background too.
        layer[-1] = trained[-1]
    return layer


def _rows(name: str, count: int, classes: int) -> Tensor:
    """Returns the indices of each class's rows among a layer's `count`, as (classes, rows of each)."""
    if "anchor_classes" in name:
        return torch.arange(count).view(-1, classes).T
    if "bbox_pred" not in name:
        return torch.arange(classes).view(classes, 1)
    if count == 4 * classes:
        return torch.arange(count).view(classes, 4)
    return torch.empty(classes, 0, dtype=torch.long)  # One box serves all classes, so none has its own rows.
