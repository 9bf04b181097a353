"""Moving a box's edges, by little, so that they cut no word."""

import numpy as np

from sparsedoc.documents.geometry import box_centres, enclosing_box
from sparsedoc.inference.detections import box_areas, box_overlaps
from sparsedoc.pipeline.analysis.marks import WORD_GAP

FARTHEST_MOVE = 2  # font sizes
OUTWARDS = np.array((-1, -1, 1, 1))  # The way in which each of a box's edges moves as it grows.


def uncut_box(box: np.ndarray, words: np.ndarray, font: float) -> np.ndarray:
    """Returns the box with each of the upright (n, 4) words wholly inside or outside, where that is near."""
    reach = FARTHEST_MOVE * font
    widest = box + reach * OUTWARDS
    shared, _ = box_overlaps(box, words)
    is_touched = shared > 0
    is_inside = is_touched & (shared >= 0.5 * box_areas(words))
    for height in box[1::2]:
        is_inside &= ~_are_passing(words, height, widest, font)
    is_within_reach = ((widest - words) * OUTWARDS >= 0).all(1)
    held = words[is_inside & is_within_reach]
    box = enclosing_box(np.vstack([box, held]))
    core = enclosing_box(np.vstack([np.tile(box_centres(box[None]), 2), held]))
    for word in words[is_touched & ~is_inside]:
        # The edge that need move least gives way, if that cuts nothing that belongs inside.
        edges = word[[2, 3, 0, 1]]
        moves = np.where((edges - core) * OUTWARDS >= 0, (box - edges) * OUTWARDS, np.inf)
        side = moves.argmin()
        if 0 < moves[side] <= reach:
            box[side] = edges[side]
    return box


def _are_passing(words: np.ndarray, height: float, box: np.ndarray, font: float) -> np.ndarray:
    """Returns a mask of the words at a height whose line runs on past a side of the box, as prose does."""
    is_passing = np.zeros(len(words), bool)
    level = np.flatnonzero((words[:, 1] < height) & (words[:, 3] > height))
    if not len(level):
        return is_passing
    level = level[np.argsort(words[level, 0])]
    gaps = words[level[1:], 0] - words[level[:-1], 2]
    for phrase in np.split(level, np.flatnonzero(gaps > WORD_GAP * font) + 1):
        is_passing[phrase] = words[phrase[0], 0] < box[0] or words[phrase[-1], 2] > box[2]
    return is_passing
