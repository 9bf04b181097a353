"""A second look, with margins, at an image that is cut close around what it shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparsedoc.common.class_names import class_positions
from sparsedoc.inference.detections import box_areas, box_overlaps, select_detections
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.looking import as_objects, detect_in
from sparsedoc.pipeline.state import Look, PageState
from sparsedoc.schema.result import PageObject

_NEAR_THE_EDGE = 0.035  # of the page's side
_WHOLE_IMAGE = 0.7
_MARGIN = 0.14
_PAGE_WIDTH = 68  # in font sizes
_SMALLEST_PAGE = 32
_PAGE_SHAPE = 1.3


@dataclass(frozen=True)
class Reframe:
    """Shows the model a tight image as an object on a page, which is how it has learnt to see one.

    Only the classes that the card says snap are taken from that look.
    """

    runtime: Runtime
    thresholds: Sequence[float]

    def __call__(self, page: PageState) -> PageState:
        card = self.runtime.card
        snapping = [card.classes[index] for index in class_positions(card.snap, card.classes) if index >= 0]
        own = [item for item in page.objects if item.label in snapping]
        rotation = page.looks[0].rotation
        is_tiled = page.looks[0].window != page.box
        if not snapping or is_tiled or not (_is_small(page) or any(_at_the_edge(item, page) for item in own)):
            return page
        raw = detect_in(self.runtime, page.picture, Look(page.box, _canvas(page, rotation), rotation))
        found = as_objects(select_detections(raw, self.thresholds, card.selection), card.classes, rotation)
        better = [item for item in found if item.label in snapping]
        if len(own) == 1 and _share(own[0], page) > _WHOLE_IMAGE:
            # The image is one object. The second look may mend its edges or its class, but not divide it.
            better = [item for item in better if _share(item, page) > 0.55]
        others = [
            item for item in page.objects if item.label not in snapping or not _is_replaced(item, better)
        ]
        return replace(page, objects=(*others, *better))


def _share(item: PageObject, page: PageState) -> float:
    return float(box_areas(np.array(item.box)) / box_areas(np.array(page.box)))


def _is_small(page: PageState) -> bool:
    font = page.samples.usual_size()
    width, height = page.box[2:]
    return font is None or min(width, height) < _SMALLEST_PAGE * font


def _at_the_edge(item: PageObject, page: PageState) -> bool:
    margins = np.abs(np.subtract(item.box, page.box)) / (page.box[2:] * 2)
    return bool(margins.min() < _NEAR_THE_EDGE)


def _canvas(page: PageState, rotation: int) -> tuple[float, float, float, float]:
    """Returns a page of the usual shape for its text, with the image in its middle."""
    order = slice(None, None, -1 if rotation % 180 else 1)
    sides = np.array(page.grey.pixels.shape[::-1], float)[order]
    font = (page.samples.usual_size() or 0) * page.grey.scale.mean()
    width = max(sides[0] * (1 + 2 * _MARGIN), min(_PAGE_WIDTH * font, 3 * sides[0]))
    height = max(sides[1] * (1 + 2 * _MARGIN), _PAGE_SHAPE * width)
    width = max(width, height / _PAGE_SHAPE / 1.1)
    margins = ((width, height) - sides)[order] / 2 / page.grey.scale
    return tuple(np.add(page.box, np.r_[-margins, margins]).tolist())


def _is_replaced(item: PageObject, better: Sequence[PageObject]) -> bool:
    boxes = np.array([other.box for other in better]).reshape(-1, 4)
    shared, _ = box_overlaps(np.array(item.box), boxes)
    return bool((shared > 0.5 * np.minimum(box_areas(boxes), box_areas(np.array(item.box)))).any())
