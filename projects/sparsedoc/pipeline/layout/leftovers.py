"""Finding a place for the lines that no claim has won."""

import numpy as np

from sparsedoc.documents.geometry import enclosing_box, transform_boxes, upright_matrix
from sparsedoc.pipeline.layout.lines import Lines
from sparsedoc.pipeline.layout.wording import is_marker

# In font sizes.
_WIDE_SPACE = 1.2
_AFTER_A_MARKER = 4
_BETWEEN_LINES = 0.6
_ALIGNED = 0.5
_SAME_SIZE = 0.12


def place_leftovers(lines: Lines, groups: list[np.ndarray], leftovers: np.ndarray) -> list[np.ndarray]:
    """Returns the groups of lines with each leftover added to the one that it continues, or to a new one."""
    owners = np.full(len(lines.sizes), -1)
    for index, members in enumerate(groups):
        owners[members] = index
    owners[leftovers] = len(groups) + np.arange(len(leftovers))
    for rotation in np.unique(lines.rotations[leftovers]).tolist():
        boxes = transform_boxes(lines.boxes, upright_matrix(rotation))
        for line in leftovers[lines.rotations[leftovers] == rotation].tolist():
            for other in _neighbours(line, boxes, lines, owners, len(groups)):
                first, second = sorted((owners[line], owners[other]))
                if second >= len(groups):  # Two objects that the model found stay two.
                    owners[owners == second] = first
    return [np.flatnonzero(owners == owner) for owner in np.unique(owners[owners >= 0])]


def _neighbours(line: int, boxes: np.ndarray, lines: Lines, owners: np.ndarray, found: int) -> list[int]:
    """Returns the lines that go with this one, the surest first. Owners below `found` are the model's."""
    left, top, right, bottom = boxes[line]
    size = lines.sizes[line]
    is_other = (owners >= 0) & (owners != owners[line]) & (lines.rotations == lines.rotations[line])
    across = np.maximum(boxes[:, 0] - right, left - boxes[:, 2]) / size
    down = np.maximum(boxes[:, 1] - bottom, top - boxes[:, 3]) / size
    reach = np.full(len(boxes), _WIDE_SPACE)
    if is_marker(lines.texts[line]):
        reach[boxes[:, 0] > left] = _AFTER_A_MARKER
    beside = np.flatnonzero(is_other & (down < -0.4) & (across < reach))
    is_alike = np.abs(lines.sizes / size - 1) < _SAME_SIZE
    is_alike &= np.abs(lines.boldness - lines.boldness[line]) < 0.5
    is_above = is_other & is_alike & (boxes[:, 1] < top) & (across < 0) & (down < _BETWEEN_LINES)
    above = [
        other
        for other in np.flatnonzero(is_above).tolist()
        if not is_marker(lines.texts[line].partition(" ")[0])
        and _runs_on(boxes[other], boxes[line], enclosing_box(boxes[owners == owners[other]]), size)
    ]
    return [*beside[np.argsort(across[beside])][:1].tolist(), *above[:1]]


def _runs_on(upper: np.ndarray, lower: np.ndarray, block: np.ndarray, size: float) -> bool:
    """Whether a paragraph runs on from one line to the next: the upper is full, the lower not indented."""
    is_full = upper[2] > max(block[2], lower[2]) - 0.2 * (block[2] - block[0])
    return bool(is_full and lower[0] < upper[0] + _ALIGNED * size)
