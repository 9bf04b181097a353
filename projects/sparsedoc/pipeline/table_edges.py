"""Where a table really ends, given a box that is nearly right and the marks around it.

Lengths in this file are in font sizes.
"""

import numpy as np

from sparsedoc.documents.geometry import box_centres, enclosing_box
from sparsedoc.pipeline.analysis.marks import Marks, transposed
from sparsedoc.pipeline.table_rows import Line, TableEnd, group_lines

_RULE_SHARE = 0.65  # A rule with so much of its length in the box is the table's.
_RULE_REACH = 1.5
_SIDE_RULE_REACH = 0.7
_LONGEST_CUT_OFF = 8  # A phrase that runs further out of the box is another column's prose.
_PADDING = 0.2  # Around text, so that a crop shows whole letters.
_LOOSEST = 1.5
_DOUBLE_RULE = 0.4
_UPSIDE_DOWN = np.array([(1, 0, 0, 0), (0, 0, 0, -1), (0, 0, 1, 0), (0, -1, 0, 0)], float)


def table_box(box: np.ndarray, marks: Marks, font: float) -> np.ndarray:
    """Returns the box around the table's whole rows and rules, or `box` if it holds no text."""
    given = box / font
    phrases, horizontal, vertical = (boxes / font for boxes in marks[:3])
    box = _along_rules(given, horizontal)
    box = transposed(_along_rules(transposed(box), transposed(vertical)))
    box = _over_cut_phrases(box, phrases)
    horizontal = _own_rules(box, horizontal)
    vertical = _own_rules(transposed(box), transposed(vertical), _SIDE_RULE_REACH)
    vertical = transposed(vertical)

    beside = np.flatnonzero(
        _overlap(phrases, box, axis=0) > 0.3 * _lengths(phrases).clip(max=_LONGEST_CUT_OFF)
    )
    lines = group_lines(phrases[beside], [marks.texts[index] for index in beside])
    inside = [index for index, line in enumerate(lines) if box[1] <= line.middle <= box[3]]
    if not inside:
        return given * font
    first, last = _row_span(lines, inside[0], inside[-1], box, horizontal, vertical)
    rows = enclosing_box(np.array([line.box for line in lines[first : last + 1]]))
    above = lines[first - 1].box[3] if first else -np.inf
    below = lines[last + 1].box[1] if last + 1 < len(lines) else np.inf

    is_below = _are_past(horizontal, rows, box, below)
    is_above = _are_past(_upside_down(horizontal), _upside_down(rows), _upside_down(box), -above)
    rules = np.vstack([horizontal[~is_below & ~is_above], vertical[_overlap(vertical, rows, 1) > 0]])
    padded = rows + np.multiply(_PADDING, (-1, -1, 1, 1))
    loose = np.clip(given, rows - (_LOOSEST, _LOOSEST, 0, 0), rows + np.array((0, 0, _LOOSEST, _LOOSEST)))
    ruled = enclosing_box(np.vstack([rows, rules]))
    # Where a rule makes the edge it is exact. Elsewhere the model's margin stays, if it is a small one.
    fitted = np.where(np.abs(ruled - rows) > _PADDING, ruled, enclosing_box(np.array([padded, loose])))
    fitted[1] = min(max(fitted[1], above), rows[1])
    fitted[3] = max(min(fitted[3], below), rows[3])
    return fitted * font


def _are_past(horizontal: np.ndarray, rows: np.ndarray, box: np.ndarray, next_text: float) -> np.ndarray:
    """Returns a mask of the rules that lie below the table's foot."""
    heights = box_centres(horizontal)[:, 1]
    is_long = _lengths(horizontal) > 0.5 * (box[2] - box[0])
    # A rule between the last row and other text belongs to the nearer, unless the model says otherwise.
    farthest = max(rows[3], box[3]) + _RULE_REACH
    is_nearer = heights < np.clip((rows[3] + next_text) / 2, box[3] + 0.5, farthest)
    # One with the very ends of another of the table's rules is the table's too.
    others = horizontal[(heights < rows[3]) & (heights > min(rows[1], box[1]) - _RULE_REACH)]
    has_twin = (np.abs(horizontal[:, None, ::2] - others[:, ::2]).max(2) < _PADDING).any(1) & (
        heights < farthest
    )
    is_between = (heights > rows[3] - _PADDING) & (heights < next_text + _PADDING)
    closing = heights[is_long & is_between & (is_nearer | has_twin)]
    if not len(closing):
        return heights > min(rows[3] + 2 * _DOUBLE_RULE, next_text)  # A total may be underlined.
    return heights > closing[closing < box[3] + 0.5].max(initial=closing.min()) + _DOUBLE_RULE


def _lengths(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 2] - boxes[:, 0]


def _overlap(boxes: np.ndarray, box: np.ndarray, axis: int) -> np.ndarray:
    """Returns how far boxes run alongside a box: across for axis 0, and down for axis 1."""
    return np.minimum(boxes[:, axis + 2], box[axis + 2]) - np.maximum(boxes[:, axis], box[axis])


def _own_rules(box: np.ndarray, horizontal: np.ndarray, reach: float = np.inf) -> np.ndarray:
    """Returns the horizontal rules that mostly lie between the box's sides, and within reach of it."""
    is_near = (horizontal[:, 3] >= box[1] - reach) & (horizontal[:, 1] <= box[3] + reach)
    return horizontal[is_near & (_overlap(horizontal, box, axis=0) >= _RULE_SHARE * _lengths(horizontal))]


def _widened(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.array([others[:, 0].min(initial=box[0]), box[1], others[:, 2].max(initial=box[2]), box[3]])


def _along_rules(box: np.ndarray, horizontal: np.ndarray) -> np.ndarray:
    """Widens the box to the ends of its rules."""
    return _widened(box, _own_rules(box, horizontal, _RULE_REACH))


def _over_cut_phrases(box: np.ndarray, phrases: np.ndarray) -> np.ndarray:
    """Widens the box over the phrases that its sides cut or just miss."""
    heights = box_centres(phrases)[:, 1]
    level = phrases[(heights >= box[1]) & (heights <= box[3])]
    shared = _overlap(level, box, axis=0)
    outside = _lengths(level) - shared.clip(0)
    return _widened(box, level[(shared > -0.8) & (outside < np.maximum(shared, _LONGEST_CUT_OFF / 2))])


def _row_span(
    lines: list[Line], first: int, last: int, box: np.ndarray, horizontal: np.ndarray, vertical: np.ndarray
) -> tuple[int, int]:
    """Returns the indices of the table's first and last lines."""
    last = TableEnd(lines, first, last, box, horizontal, vertical, is_top=False).last_row()
    end = len(lines) - 1
    flipped = [
        Line(_upside_down(line.box), _upside_down(line.phrases), line.text) for line in reversed(lines)
    ]
    box, horizontal, vertical = map(_upside_down, (box, horizontal, vertical))
    top = TableEnd(flipped, end - last, end - first, box, horizontal, vertical, is_top=True)
    return end - top.last_row(), last


def _upside_down(boxes: np.ndarray) -> np.ndarray:
    return boxes @ _UPSIDE_DOWN
