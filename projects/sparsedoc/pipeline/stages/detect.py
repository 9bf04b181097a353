"""Running a detection model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sparsedoc.inference.detections import select_detections
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.state import PageState
from sparsedoc.schema.result import PageObject


@dataclass(frozen=True)
class Detect:
    """Adds a model's objects to the page, one for each thing that it finds."""

    runtime: Runtime
    thresholds: Sequence[float]

    def __call__(self, page: PageState) -> PageState:
        card = self.runtime.card
        found = select_detections(self.runtime.detect(page.picture), self.thresholds, card.selection)
        objects = (
            PageObject(card.classes[label], score, tuple(box))
            for box, score, label in zip(*(column.tolist() for column in found), strict=True)
        )
        return replace(page, objects=(*page.objects, *objects))
