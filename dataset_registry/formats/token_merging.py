"""Merging DocBank's tokens, which are single words, into regions."""

from collections.abc import Iterator

import cv2
import numpy as np

# All distances are in DocBank's units, thousandths of the page.
_WORD_GAP = 13  # LaTeX leaves at least 16 between columns.
_LINE_GAP = 7
# The gaps, across and down, over which the pieces of one region are joined.
_TEXT_REACH = (40, 18)
_REACH = {"table": (300, 25), "equation": (400, 12), "figure": (0, 0)}


def merge_tokens(tokens: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    """Yields the label and box of each region. Neighbouring tokens of one label join, but two columns never.

    Args:
        tokens: for each label, (tokens, 4) left, top, right and bottom, in reading order.
    """
    pieces = {label: _line_pieces(boxes) for label, boxes in tokens.items()}
    if "figure" in pieces and "paragraph" in pieces:  # Words within a figure belong to it.
        text = pieces["paragraph"][:, None]
        figures = _join(pieces["figure"], 0, 0)
        inside = ((text[..., :2] >= figures[:, :2]) & (text[..., 2:] <= figures[:, 2:])).all(2)
        pieces["paragraph"] = pieces["paragraph"][~inside.any(1)]
    gutter = _gutter(np.concatenate([np.empty((0, 4), int), *pieces.values()]))
    for label, boxes in pieces.items():
        reach = _REACH.get(label, _TEXT_REACH)
        if gutter is None:
            regions = _join(boxes, *reach)
        else:
            regions = _join_by_column(boxes, gutter, reach, is_block=label in _REACH)
        yield from ((label, box) for box in regions if (box[2:] > box[:2]).all())


def _enclosing(boxes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Returns the box around each run of boxes, given the index at which each run starts."""
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def _line_pieces(boxes: np.ndarray) -> np.ndarray:
    """Joins each run of words that follow one another on a line."""
    before = boxes[:-1]
    after = boxes[1:]
    follows = (
        (abs(after[:, 0] - before[:, 2]) <= _WORD_GAP)
        & (after[:, 1] < before[:, 3])
        & (after[:, 3] > before[:, 1])
    )
    return _enclosing(boxes, np.flatnonzero(np.r_[True, ~follows]))


def _gutter(pieces: np.ndarray) -> float | None:
    """Returns where a two-column page divides, which is just left of where its right column's lines start."""
    starts = pieces[(pieces[:, 0] > 440) & (pieces[:, 0] < 580) & (pieces[:, 2] - pieces[:, 0] > 250), 0]
    return np.bincount(starts).argmax() - _WORD_GAP / 2 if len(starts) >= 4 else None


def _join_by_column(boxes: np.ndarray, gutter: float, reach: tuple[int, int], is_block: bool) -> np.ndarray:
    """Joins the boxes of each column apart from those of the other, and from those that span both."""
    left = boxes[:, 2] <= gutter
    right = boxes[:, 0] >= gutter
    spanning = _join(boxes[~left & ~right], *reach)
    # What spans the page takes all cells that reach it if it is a block. Text takes only its own
    # short last line, never a column.
    slack = reach if is_block else (0, _LINE_GAP)
    columns = []
    across_the_page = [spanning]
    for side in (left, right):
        own = _join(boxes[side], *reach) if is_block else boxes[side]
        touches = (own[:, None, :2] <= spanning[:, 2:] + slack) & (
            own[:, None, 2:] >= spanning[:, :2] - slack
        )
        taken = touches.all(2).any(1)
        columns.append(own[~taken])
        across_the_page.append(own[taken])
    return np.vstack([_join(group, *reach) for group in (*columns, np.vstack(across_the_page))])


def _join(boxes: np.ndarray, across: int, down: int) -> np.ndarray:
    """Returns the box around each group of boxes that are linked by gaps within reach."""
    if len(boxes) < 2:
        return boxes
    # Painting takes time in proportion to the boxes; comparing all pairs would not.
    shifted = boxes - np.tile(boxes[:, :2].min(0), 2)
    width, height = shifted[:, 2:].max(0) + 1
    canvas = np.zeros((height, width), np.uint8)
    for left, top, right, bottom in shifted.tolist():
        canvas[top : max(bottom + down, top + 1), left : max(right + across, left + 1)] = 1
    _, components = cv2.connectedComponents(canvas, connectivity=4)
    groups = components[shifted[:, 1], shifted[:, 0]]
    order = np.argsort(groups, kind="stable")
    joined = _enclosing(boxes[order], np.unique(groups[order], return_index=True)[1])
    return joined if len(joined) == len(boxes) else _join(joined, across, down)
