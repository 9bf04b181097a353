"""Reading order from boxes, by cutting a page into bands and columns again and again."""

import numpy as np

from sparsedoc.documents.geometry import enclosing_box

# How much of a box is passed over on each side, so that neighbours that touch can still be cut apart.
_SLACK = np.array((0.04, 0.25))  # as shares of its width and height
_MOST_SLACK = 0.006  # of the diagonal of all the boxes


def reading_order(boxes: np.ndarray, is_heading: np.ndarray) -> list[int]:
    """Returns the indices of upright (n, 4) boxes as they are read, with columns from left to right."""
    if not len(boxes):
        return []
    whole = enclosing_box(boxes)
    diagonal = np.hypot(*(whole[2:] - whole[:2]))
    slack = np.minimum(_SLACK * (boxes[:, 2:] - boxes[:, :2]), _MOST_SLACK * diagonal)
    return _Cutter(boxes + np.hstack([slack, -slack]), is_heading).order(list(range(len(boxes))))


class _Cutter:
    def __init__(self, boxes: np.ndarray, is_heading: np.ndarray) -> None:
        self.boxes = boxes.tolist()
        self.is_heading = is_heading.tolist()

    def order(self, members: list[int]) -> list[int]:
        ordered = []
        waiting = [members]
        while waiting:
            group = waiting.pop()
            if len(group) == 1:
                ordered += group
            else:
                waiting += reversed(self._parts(group))
        return ordered

    def _parts(self, group: list[int]) -> list[list[int]]:
        sections = self._sections(self._cut(group, 1))
        if len(sections) > 1:
            return sections
        columns = self._cut(group, 0)
        if len(columns) > 1:
            return columns
        first = min(group, key=lambda index: self.boxes[index][1])
        return [[first], [index for index in group if index != first]]

    def _cut(self, group: list[int], axis: int) -> list[list[int]]:
        parts: list[list[int]] = []
        reached = -np.inf
        for index in sorted(group, key=lambda index: self.boxes[index][axis]):
            if self.boxes[index][axis] > reached:
                parts.append([])
            parts[-1].append(index)
            reached = max(reached, self.boxes[index][axis + 2])
        return parts

    def _sections(self, bands: list[list[int]]) -> list[list[int]]:
        sections: list[list[int]] = []
        is_open = False
        for band in bands:
            if is_open and len(self._cut(sections[-1] + band, 0)) > 1:
                sections[-1] = sections[-1] + band
            else:
                sections.append(band)
                is_open = len(self._cut(band, 0)) > 1
        return sections
