"""The phrases and rules around a box, from a text layer or from ink, with their text upright."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np

from sparsedoc.documents.geometry import box_centres, points_within, transform_boxes, upright_matrix
from sparsedoc.documents.text_layer import TextLayer
from sparsedoc.pipeline.analysis.ink import GreyPage, ink_contrast

# In font sizes.
WORD_GAP = 0.9  # Words that are nearer are one phrase.
_SHORTEST_INK_RULE = 2.5
_RULE_JOINT = 0.25
# In grey levels. A hairline is faint, and must not fall into pieces that pass for letters.
_LETTER_CONTRAST = 50
_RULE_CONTRAST = 20


class Marks(NamedTuple):
    """What a box's edges may not cut. All are (n, 4) boxes, turned by `upright_matrix`."""

    phrases: np.ndarray
    horizontal_rules: np.ndarray
    vertical_rules: np.ndarray
    texts: list[str]  # For each phrase, how it starts; empty for ink.

    def outside(self, boxes: np.ndarray) -> "Marks":
        """Returns the marks whose centres lie in none of these (n, 4) boxes."""

        def are_free(marks: np.ndarray) -> np.ndarray:
            centres = box_centres(marks)[:, None]
            return ~((centres > boxes[:, :2]) & (centres < boxes[:, 2:])).all(2).any(1)

        texts = list(itertools.compress(self.texts, are_free(self.phrases)))
        phrases, horizontal, vertical = (marks[are_free(marks)] for marks in self[:3])
        return Marks(phrases, horizontal, vertical, texts)


def marks_from_text(
    text: TextLayer, area: np.ndarray, rotation: int, font: float, gap: float = WORD_GAP
) -> Marks:
    """Returns the marks of a text layer within an area. Letters less than `gap` fonts apart are joined."""
    upright = upright_matrix(rotation)
    characters = text.characters
    near = np.flatnonzero(points_within(box_centres(characters.boxes), area))
    boxes = transform_boxes(characters.boxes[near], upright)
    before = boxes[:-1]
    after = boxes[1:]
    is_next = (after[:, 0] - before[:, 2] < gap * font) & (after[:, 2] > before[:, 0])
    is_level = np.maximum(after[:, 1], before[:, 1]) - np.minimum(after[:, 3], before[:, 3]) < 0.5 * font
    is_level &= np.abs(after[:, 3] - before[:, 3]) < 0.75 * font
    starts = np.flatnonzero(np.r_[True, ~(is_next & is_level)])[: len(boxes)]
    phrases = enclosing_runs(boxes, starts)
    letters = "".join(map(chr, characters.codes[near].tolist()))
    texts = [letters[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]

    rules = text.rules[((text.rules[:, 2:] >= area[:2]) & (text.rules[:, :2] <= area[2:])).all(1)]
    rules = transform_boxes(rules, upright)
    is_horizontal = rules[:, 2] - rules[:, 0] > rules[:, 3] - rules[:, 1]
    horizontal = _joined_rules(rules[is_horizontal], _RULE_JOINT * font)
    vertical = transposed(_joined_rules(transposed(rules[~is_horizontal]), _RULE_JOINT * font))
    return Marks(phrases, horizontal, vertical, texts)


def marks_from_ink(grey: GreyPage, area: np.ndarray, rotation: int, font: float) -> Marks:
    """Returns the marks that the pixels show within an area of the page."""
    ink = _Ink(grey, area, rotation, font)
    length = round(_SHORTEST_INK_RULE * ink.font) | 1
    horizontal, vertical = (_rule_mask(ink.contrast, shape) for shape in ((1, length), (length, 1)))
    letters = cv2.subtract(ink.mask, cv2.dilate(horizontal | vertical, np.ones((3, 3), np.uint8)))
    phrases = ink.blots(letters, WORD_GAP, 0)
    joint = 2 * _RULE_JOINT
    return Marks(phrases, ink.blots(horizontal, joint, 0), ink.blots(vertical, 0, joint), [""] * len(phrases))


def _rule_mask(contrast: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Returns 1 where a run of this shape is dark, or faint but even. Blurred words are faint and uneven."""
    kernel = np.ones(shape, np.uint8)
    lightest = cv2.erode(contrast, kernel, borderValue=(0,))
    darkest = cv2.dilate(contrast, kernel)
    is_run = (lightest > _LETTER_CONTRAST) | ((lightest > _RULE_CONTRAST) & (darkest < 2 * _LETTER_CONTRAST))
    return cv2.dilate(is_run.view(np.uint8), kernel)


def ink_words(grey: GreyPage, area: np.ndarray, rotation: int, font: float, gap: float) -> np.ndarray:
    """Returns the boxes of the blots within an area, where those less than `gap` fonts apart are one."""
    ink = _Ink(grey, area, rotation, font)
    return ink.blots(ink.mask, gap, 0)


class _Ink:
    """The ink of an area, turned upright."""

    def __init__(self, grey: GreyPage, area: np.ndarray, rotation: int, font: float) -> None:
        pixels, start = grey.under(area)
        upright = upright_matrix(rotation)
        self.font = max(font * float(grey.scale.mean()), 4)  # in pixels
        contrast = ink_contrast(pixels, round(self.font / 2) + 2)
        self.contrast = np.ascontiguousarray(np.rot90(contrast, rotation // 90))
        self.mask = (self.contrast > _LETTER_CONTRAST).view(np.uint8)
        self._corner = transform_boxes(np.r_[start, start + pixels.shape[::-1]][None], upright)[0, :2]
        self._scale = np.abs(upright[:2, :2] @ grey.scale)

    def blots(self, mask: np.ndarray, across: float, down: float) -> np.ndarray:
        """Returns the (n, 4) boxes of a mask's blots on the upright page, joined over gaps in font sizes."""
        pad_across, pad_down = (round(gap * self.font) // 2 for gap in (across, down))
        padded = cv2.copyMakeBorder(mask, pad_down, pad_down, pad_across, pad_across, cv2.BORDER_CONSTANT)
        joined = cv2.dilate(padded, np.ones((2 * pad_down + 1, 2 * pad_across + 1), np.uint8))
        outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        boxes = np.array(list(map(cv2.boundingRect, outlines)), float).reshape(-1, 4)
        sides = boxes[:, 2:] - (2 * pad_across, 2 * pad_down)
        is_speck = (sides.max(1) < 0.3 * self.font) | (sides.prod(1) < 4)
        corners = boxes[:, :2] + self._corner
        return np.hstack([corners, corners + sides])[~is_speck] / np.tile(self._scale, 2)


def transposed(boxes: np.ndarray) -> np.ndarray:
    """Returns boxes with their two axes exchanged."""
    return boxes[..., [1, 0, 3, 2]]


def enclosing_runs(boxes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Returns the box around each run of boxes, given the index at which each starts."""
    if not len(boxes):
        return boxes
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def _joined_rules(rules: np.ndarray, joint: float) -> np.ndarray:
    """Joins horizontal rules that go on from one another, as those of neighbouring cells do."""
    if not len(rules):
        return rules
    rules = rules[np.argsort(rules[:, 1] + rules[:, 3])]
    level = np.r_[0, np.diff(rules[:, 1] + rules[:, 3]) / 2 > joint / 2].cumsum()
    order = np.lexsort((rules[:, 0], level))
    rules = rules[order]
    # With each level far to the right of the last, one running maximum serves them all.
    offsets = level[order] * (np.ptp(rules[:, [0, 2]]) + 2 * joint + 1)
    reached = np.maximum.accumulate(rules[:, 2] + offsets)
    starts = np.flatnonzero(np.r_[True, (rules[:, 0] + offsets)[1:] > reached[:-1] + joint])
    return enclosing_runs(rules, starts)
