"""Moving boxes' edges to those of what they hold."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sparsedoc.common.class_names import class_key, is_table
from sparsedoc.documents.geometry import box_centres, points_within, transform_boxes, upright_matrix
from sparsedoc.inference.detections import box_areas, box_overlaps
from sparsedoc.pipeline.analysis.marks import Marks, ink_words, marks_from_ink, marks_from_text
from sparsedoc.pipeline.state import PageState
from sparsedoc.pipeline.table_edges import table_box
from sparsedoc.pipeline.word_edges import FARTHEST_MOVE, OUTWARDS, uncut_box
from sparsedoc.schema.result import PageObject

_FEWEST_CHARACTERS = 8  # With fewer in its text layer, an object is a picture.
# A rule that runs on to the end of this is too long to pass for the table's.
_SEARCHED = np.array((0.6, 0.15))  # How far around a box marks are sought, as a share of its sides.
_LEAST_SEARCHED = 6  # font sizes
_LETTER_GAP = 0.2  # font sizes
_SAME_IOU = 0.8
_WITHIN = 0.9  # The share of a box that lies in another which holds it.
_FONTS_ACROSS_A_PAGE = 60  # For a page with too little text to measure.


@dataclass(frozen=True)
class Snap:
    """Fits the boxes of these classes to their characters and rules. Other classes stay as they are."""

    classes: Collection[str]

    def __call__(self, page: PageState) -> PageState:
        keys = set(map(class_key, self.classes))
        snapping = [item for item in page.objects if class_key(item.label) in keys]
        boxes = np.array([item.box for item in snapping])
        moves: list[_Move] = []
        for item in sorted(snapping, key=lambda item: -item.score):
            moved = _snapped(item, boxes, page)
            if not any(_are_one(moved, better.after) for better in moves):
                moves.append(_Move(item, moved))
        snapped = [move.after for move in moves if not any(_swallows(other, move) for other in moves)]
        return replace(page, objects=(*snapped, *(item for item in page.objects if item not in snapping)))


class _Move(NamedTuple):
    before: PageObject
    after: PageObject


def _swallows(whole: _Move, part: _Move) -> bool:
    """Whether an object has grown over a part of itself that the model gave separately."""
    is_one_class = whole.after.label == part.after.label
    return is_one_class and _holds(whole.after, part.after) and not _holds(whole.before, part.before)


def _holds(outer: PageObject, inner: PageObject) -> bool:
    shared, _ = box_overlaps(np.array(outer.box), np.array(inner.box))
    return bool(shared > _WITHIN * box_areas(np.array(inner.box)))


def _are_one(first: PageObject, second: PageObject) -> bool:
    """Whether two parts of one object have both grown into the whole."""
    return first.label == second.label and bool(
        box_overlaps(np.array(first.box), np.array(second.box))[1] > _SAME_IOU
    )


def _snapped(item: PageObject, all_boxes: np.ndarray, page: PageState) -> PageObject:
    """Returns the object with its box fitted, given the boxes of all the page's objects that snap."""
    box = np.array(item.box)
    font = page.samples.within(box).usual_size() or page.samples.usual_size()
    font = font or min(page.box[2:]) / _FONTS_ACROSS_A_PAGE
    upright = upright_matrix(item.rotation)
    (given,) = transform_boxes(box[None], upright)
    if is_table(item.label):
        # What another object holds is not this one's, unless the two overlap.
        is_apart = box_overlaps(box, all_boxes)[0] < 0.1 * np.minimum(box_areas(box), box_areas(all_boxes))
        others = transform_boxes(all_boxes[is_apart], upright)
        fitted = table_box(given, _marks(item, page, font).outside(others), font)
    else:
        fitted = uncut_box(given, _words(item, page, font), font)
    (on_page,) = transform_boxes(fitted[None], upright.T).clip(0, page.box[2:] * 2)
    return replace(item, box=tuple(on_page.tolist()))


def _words(item: PageObject, page: PageState, font: float) -> np.ndarray:
    """Returns the upright boxes of the words in and around an object."""
    area = item.box + 2 * FARTHEST_MOVE * font * OUTWARDS
    if page.text is not None and len(page.text.characters.codes):
        return marks_from_text(page.text, area, item.rotation, font, _LETTER_GAP).phrases
    return ink_words(page.grey, area, item.rotation, font, _LETTER_GAP)


def _marks(item: PageObject, page: PageState, font: float) -> Marks:
    """Returns the phrases and rules in and around a table, from the text layer if that has its text."""
    box = np.array(item.box)
    shares = _SEARCHED[::-1] if item.rotation % 180 else _SEARCHED
    reach = np.maximum(shares * (box[2:] - box[:2]), _LEAST_SEARCHED * font)
    area = box + np.r_[-reach, reach]
    text = page.text
    if text is None or points_within(box_centres(text.characters.boxes), box).sum() < _FEWEST_CHARACTERS:
        return marks_from_ink(page.grey, area, item.rotation, font)
    marks = marks_from_text(text, area, item.rotation, font)
    if len(text.rules):
        return marks
    # A scan that has been through OCR has its text in the layer and its rules in the picture.
    return marks_from_ink(page.grey, area, item.rotation, font)._replace(
        phrases=marks.phrases, texts=marks.texts
    )
