"""A second look, with margins, at an image that is cut close around what it shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparsedoc.common.class_names import class_positions, is_table
from sparsedoc.documents.geometry import Box
from sparsedoc.inference.detections import box_areas, box_overlaps, select_detections
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.looking import as_objects, detect_in
from sparsedoc.pipeline.state import Look, PageState
from sparsedoc.schema.result import PageObject

# As shares of the page's side.
_AT_THE_EDGE = 0.01
_NEAR_THE_EDGE = 0.035
_MARGIN = 0.14
# As shares of its area.
_MOST_OF_THE_IMAGE = 0.55
_WHOLE_IMAGE = 0.7
# In font sizes.
_PAGE_WIDTH = 68
_SMALLEST_PAGE = 32

_PAGE_SHAPE = 1.3  # Its height over its width.
_LONGEST_SHAPE = 1.43
_LARGEST_BODY_FONT = 12  # points. Larger type makes no cutting of a slide or a cover.
_MOST_WIDENING = 3  # So that a tiny image is not lost on its page.
_LEAST_TEXT = 4  # patches. A picture with less is no table that the first look has mistaken.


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
        if not snapping or is_tiled or not (_is_small(page) or any(_is_cramped(item, page) for item in own)):
            return page
        raw = detect_in(self.runtime, page.picture, Look(page.box, _canvas(page, rotation), rotation))
        found = as_objects(select_detections(raw, self.thresholds, card.selection), card.classes, rotation)
        better = [item for item in found if item.label in snapping]
        if len(own) == 1 and _share(own[0], page) > _WHOLE_IMAGE:
            # The image is one object. The second look may mend its edges or its class, but not divide it.
            better = [item for item in better if _share(item, page) > _MOST_OF_THE_IMAGE]
        others = [
            item for item in page.objects if item.label not in snapping or not _is_replaced(item, better)
        ]
        return replace(page, objects=(*others, *better))


def _share(item: PageObject, page: PageState) -> float:
    """Returns the share of the page's area that an object covers."""
    return float(box_areas(np.array(item.box)) / box_areas(np.array(page.box)))


def _is_small(page: PageState) -> bool:
    """Whether the image is too small for its text to be a whole page."""
    font = page.samples.usual_size()
    if font is None:
        return False
    if page.text is not None and len(page.text.characters.codes):
        font = min(font, _LARGEST_BODY_FONT)
    return min(page.box[2:]) < _SMALLEST_PAGE * font


def _is_cramped(item: PageObject, page: PageState) -> bool:
    """Whether an object lacks margins. Narrow ones, and photographs that bleed off a page, are ordinary."""
    margins = np.abs(np.subtract(item.box, page.box)) / (page.box[2:] * 2)
    least = margins.reshape(2, 2).min(0)  # across and down
    if least.min() >= _NEAR_THE_EDGE:
        return False
    share = _share(item, page)
    if is_table(item.label):
        return bool(share > _MOST_OF_THE_IMAGE or least.min() < _AT_THE_EDGE or least.max() < _NEAR_THE_EDGE)
    return bool(share > _WHOLE_IMAGE and page.samples.within(item.box).votes().sum() >= _LEAST_TEXT)


def _canvas(page: PageState, rotation: int) -> Box:
    """Returns a page of the usual shape for its text, with the image in its middle."""
    order = slice(None, None, -1 if rotation % 180 else 1)
    sides = np.array(page.grey.pixels.shape[::-1], float)[order]
    font = (page.samples.usual_size() or 0) * page.grey.scale.mean()
    width = max(sides[0] * (1 + 2 * _MARGIN), min(_PAGE_WIDTH * font, _MOST_WIDENING * sides[0]))
    height = max(sides[1] * (1 + 2 * _MARGIN), _PAGE_SHAPE * width)
    width = max(width, height / _LONGEST_SHAPE)
    margins = ((width, height) - sides)[order] / 2 / page.grey.scale
    return tuple(np.add(page.box, np.r_[-margins, margins]).tolist())


def _is_replaced(item: PageObject, better: Sequence[PageObject]) -> bool:
    """Whether the second look has found an object in this one's place."""
    boxes = np.array([other.box for other in better]).reshape(-1, 4)
    shared, _ = box_overlaps(np.array(item.box), boxes)
    return bool((shared > 0.5 * np.minimum(box_areas(boxes), box_areas(np.array(item.box)))).any())
