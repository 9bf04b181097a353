"""Which classes a user wants, and from what score."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sparsedoc.common.class_names import class_positions
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.inference.detections import Detections, select_detections
from sparsedoc.inference.page import PageObject
from sparsedoc.inference.runtime import ModelCard

Threshold = float | Mapping[str | None, float] | Mapping[str, float] | None
"""One for all classes, or by class name. The key None stands for the classes that are not named."""


@dataclass(frozen=True)
class Selection:
    classes: list[str]
    thresholds: list[float]
    wanted: list[int]

    @classmethod
    def of(cls, card: ModelCard, classes: str | Iterable[str] | None, threshold: Threshold) -> "Selection":
        def position(name: str) -> int:
            if (found := class_positions([name], card.classes)[0]) < 0:
                raise InputError(f"the model has no class {name!r}, only {some_of(card.classes, 20)}")
            return found

        given: Mapping = (
            threshold if isinstance(threshold, Mapping) else {} if threshold is None else {None: threshold}
        )
        if wrong := [value for value in given.values() if not 0 <= value <= 1]:
            raise InputError(f"a threshold must be from 0 to 1, not {wrong[0]}")
        named = {position(name): value for name, value in given.items() if name is not None}
        thresholds = [
            float(named.get(index, given.get(None, own))) for index, own in enumerate(card.thresholds)
        ]
        names = [classes] if isinstance(classes, str) else card.classes if classes is None else classes
        return cls(card.classes, thresholds, sorted({position(name) for name in names}))

    def objects(self, raw: Detections) -> tuple[PageObject, ...]:
        # Unwanted classes go last, or a figure would come out under its second-best label.
        boxes, scores, labels = select_detections(raw, self.thresholds)
        return tuple(
            PageObject(self.classes[label], score, tuple(box))
            for box, score, label in zip(
                boxes.round(3).tolist(), scores.round(5).tolist(), labels.tolist(), strict=True
            )
            if label in self.wanted
        )
