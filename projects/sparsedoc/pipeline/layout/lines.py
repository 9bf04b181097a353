"""A text layer's characters, gathered into lines. A wide gap ends a line, so a row may hold several."""

from typing import NamedTuple

import numpy as np

from sparsedoc.documents.geometry import transform_boxes, upright_matrix
from sparsedoc.documents.text_layer import Characters

# In font sizes.
_WIDEST_SPACE = 0.9
_LEVEL = 0.6  # The middles of a superscript and of its neighbour are nearer than this.
_SIDE_BEARING = 0.04
_TALLEST_FONT = 1.6

_SMALLEST_SIZE = 0.1  # points
_STEEPEST = 10  # degrees. Text at a greater slant is a watermark, or a label in a drawing.


class Lines(NamedTuple):
    """Lines in the order in which they are drawn, as columns. Lengths are in the page's unit."""

    boxes: np.ndarray  # (lines, 4) from the font's ascent to its descent
    inks: np.ndarray  # (lines, 4) around the ink
    sizes: np.ndarray  # the font's size
    rotations: np.ndarray  # 0, 90, 180 or 270 degrees clockwise
    boldness: np.ndarray  # the share of the characters that are bold
    texts: np.ndarray  # strings

    def take(self, chosen: np.ndarray) -> "Lines":
        """Returns the lines that an array of indices or a mask chooses."""
        return Lines(*(column[chosen] for column in self))

    @property
    def lengths(self) -> np.ndarray:
        """How far each line runs in its own direction."""
        sides = self.boxes[:, 2:] - self.boxes[:, :2]
        return np.where(self.rotations % 180, sides[:, 1], sides[:, 0])


NO_LINES = Lines(
    np.empty((0, 4)), np.empty((0, 4)), np.empty(0), np.empty(0, int), np.empty(0), np.empty(0, object)
)


def find_lines(characters: Characters) -> Lines:
    """Returns the lines that run along an edge of the page."""
    quarters = np.round(characters.directions / 90).astype(int)
    is_straight = np.abs(characters.directions - 90 * quarters) <= _STEEPEST
    is_usable = is_straight & (characters.boxes[:, 2:] > characters.boxes[:, :2]).any(1)
    rotations = 90 * (quarters % 4)
    parts = []
    for rotation in np.unique(rotations[is_usable]).tolist():
        own = np.flatnonzero(is_usable & (rotations == rotation))
        parts.append(_lines(Characters(*(column.take(own, 0) for column in characters)), rotation))
    return Lines(*map(np.concatenate, zip(NO_LINES, *parts, strict=True)))


def _lines(characters: Characters, rotation: int) -> Lines:
    upright = upright_matrix(rotation)
    left, top, right, bottom = transform_boxes(characters.boxes, upright).T
    ascent = top - characters.clearances[:, 0]
    descent = bottom + characters.clearances[:, 1]
    # A bitmap font states no useful size.
    sizes = np.maximum(characters.sizes, (descent - ascent) / _TALLEST_FONT).clip(min=_SMALLEST_SIZE)
    font = np.maximum(sizes[1:], sizes[:-1])
    gaps = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])  # Some scripts run to the left.
    is_level = np.abs(np.diff(ascent + descent)) / 2 < _LEVEL * font
    starts = np.flatnonzero(np.r_[True, (gaps > _WIDEST_SPACE * font) | ~is_level])
    counts = np.diff(np.r_[starts, len(left)])

    def enclosing(*edges: np.ndarray) -> np.ndarray:
        near = [np.minimum.reduceat(edge, starts) for edge in edges[:2]]
        far = [np.maximum.reduceat(edge, starts) for edge in edges[2:]]
        return transform_boxes(np.column_stack([*near, *far]), upright.T)

    bearings = _SIDE_BEARING * sizes
    return Lines(
        boxes=enclosing(left - bearings, ascent, right + bearings, descent),
        inks=enclosing(left, top, right, bottom),
        sizes=np.add.reduceat(sizes, starts) / counts,
        rotations=np.full(len(starts), rotation),
        boldness=np.add.reduceat(characters.weights > 400, starts, dtype=int) / counts,
        texts=_texts(characters, starts),
    )


def _texts(characters: Characters, starts: np.ndarray) -> np.ndarray:
    """Returns each line's text. Decoding it all at once is far quicker than a character at a time."""
    separators = np.where(characters.starts_word, ord(" "), 0)
    separators[starts] = ord("\n")  # The characters hold no white space of their own.
    codes = np.column_stack([separators, characters.codes]).ravel().astype("<u4")
    text = codes[codes > 0].tobytes().decode("utf-32-le", errors="replace")
    return np.array(text.split("\n")[1:], object)
