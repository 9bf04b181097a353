"""Mending where paragraphs end, in the few cases in which the lines leave no doubt."""

import itertools
from typing import NamedTuple

import numpy as np

from sparsedoc.documents.geometry import transform_boxes, upright_matrix
from sparsedoc.pipeline.layout.lines import Lines
from sparsedoc.pipeline.layout.wording import starts_with_bullet, starts_with_item_number

_ENDINGS = (".", ";", ":")
# In font sizes.
_USUAL_PITCH = 1.3  # From one row to the next, on a page that has no paragraph to measure.
_LONG_WORD = 8
_INDENT = 4


class _Row(NamedTuple):
    """The lines of a group that stand side by side, upright. The type is that of the longest."""

    members: list[int]
    left: float
    right: float
    bottom: float
    size: float
    boldness: float
    text: str


def mend_paragraphs(
    lines: Lines, groups: list[np.ndarray], is_fixed: np.ndarray, rotation: int
) -> list[np.ndarray]:
    """Returns the groups, divided where a list's item starts and joined where a sentence runs on.

    Args:
        is_fixed: a mask of the groups to leave as they are.
        rotation: that of the page's main text. Other text is left as it is.
    """
    boxes = transform_boxes(lines.boxes, upright_matrix(rotation)).tolist()
    is_fixed = is_fixed | np.array([(lines.rotations[members] != rotation).any() for members in groups], bool)
    blocks = [_rows(lines, boxes, members) for members in itertools.compress(groups, ~is_fixed)]
    pitches = [_pitch(*pair) for rows in blocks for pair in itertools.pairwise(rows)]
    pitch = float(np.median(pitches)) if len(pitches) > 2 else _USUAL_PITCH
    parts = [part for rows in blocks for part in _divided(rows)]
    joined: list[list[_Row]] = []
    for part in sorted(parts, key=lambda rows: rows[0].members[0]):
        if joined and _is_one_sentence(joined[-1], part, pitch):
            joined[-1] += part
        else:
            joined.append(part)
    mended = [np.array([line for row in rows for line in row.members]) for rows in joined]
    return [*itertools.compress(groups, is_fixed), *mended]


def _rows(lines: Lines, boxes: list[list[float]], members: np.ndarray) -> list[_Row]:
    levels: list[list[int]] = []
    for line in sorted(members.tolist(), key=lambda line: boxes[line][1] + boxes[line][3]):
        middle = (boxes[line][1] + boxes[line][3]) / 2
        if not levels or middle > max(boxes[other][3] for other in levels[-1]):
            levels.append([])
        levels[-1].append(line)
    rows = []
    for level in levels:
        level.sort(key=lambda line: boxes[line][0])
        longest = max(level, key=lambda line: boxes[line][2] - boxes[line][0])
        edges = (boxes[level[0]][0], boxes[level[-1]][2], boxes[longest][3])
        text = " ".join(lines.texts[line] for line in level)
        rows.append(_Row(level, *edges, float(lines.sizes[longest]), float(lines.boldness[longest]), text))
    return rows


def _pitch(upper: _Row, lower: _Row) -> float:
    return (lower.bottom - upper.bottom) / max(upper.size, lower.size)


def _divided(rows: list[_Row]) -> list[list[_Row]]:
    """Returns the rows as one part for each item of a list that starts among them."""
    parts = [rows[:1]]
    for upper, lower in itertools.pairwise(rows):
        is_numbered = upper.text.endswith(_ENDINGS) and starts_with_item_number(lower.text)
        if is_numbered or starts_with_bullet(lower.text):
            parts.append([])
        parts[-1].append(lower)
    return parts


def _is_one_sentence(first: list[_Row], second: list[_Row], pitch: float) -> bool:
    """Whether the first part breaks off at the end of a full row, and the second goes on just below it."""
    upper = first[-1]
    lower = second[0]
    start = lower.text[:2]
    if not (start.isalpha() and start.islower()) or starts_with_item_number(lower.text):
        return False
    right = max(row.right for row in first + second)
    is_full = right - upper.right < _LONG_WORD * upper.size < upper.right - upper.left
    is_below = (
        0.5 < _pitch(upper, lower) < 1.15 * pitch and abs(upper.left - lower.left) < _INDENT * lower.size
    )
    is_alike = abs(upper.size / lower.size - 1) < 0.05 and abs(upper.boldness - lower.boldness) < 0.7
    return is_full and is_below and is_alike and not upper.text.endswith(_ENDINGS)
