"""Which classes a user wants, and from what score."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sparsedoc.common.class_names import class_positions
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.schema.model_card import ModelCard

Threshold = float | Mapping[str | None, float] | Mapping[str, float] | None
"""One for all classes, or by class name. The key None stands for the classes that are not named."""


@dataclass(frozen=True)
class Selection:
    """A user's choices, checked against a model's card."""

    thresholds: list[float]  # for each of the model's classes
    wanted: list[str]  # in the model's spelling and order

    @classmethod
    def from_card(
        cls, card: ModelCard, classes: str | Iterable[str] | None = None, threshold: Threshold = None
    ) -> "Selection":
        """Takes from the card whatever the user leaves open."""
        if classes is None:
            classes = card.classes
        elif isinstance(classes, str):
            classes = [classes]
        positions = sorted({_position(card, name) for name in classes})
        return cls(_thresholds(card, threshold), [card.classes[position] for position in positions])


def _thresholds(card: ModelCard, threshold: Threshold) -> list[float]:
    if threshold is None:
        return list(card.thresholds)
    given: Mapping = threshold if isinstance(threshold, Mapping) else {None: threshold}
    for value in given.values():
        if not 0 <= value <= 1:
            raise InputError(f"a threshold must be from 0 to 1, not {value}")
    named = {_position(card, name): value for name, value in given.items() if name is not None}
    return [float(named.get(index, given.get(None, own))) for index, own in enumerate(card.thresholds)]


def _position(card: ModelCard, name: str) -> int:
    (position,) = class_positions([name], card.classes)
    if position < 0:
        raise InputError(f"the model has no class {name!r}, only {some_of(card.classes, 20)}")
    return position
