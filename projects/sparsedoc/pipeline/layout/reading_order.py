"""Reading order from boxes, by cutting a page into sections and columns again and again."""

import numpy as np

from sparsedoc.documents.geometry import enclosing_box

_ACROSS = 0
_DOWN = 1
# How much of a box is passed over on each side, so that neighbours that touch can still be cut apart.
_SLACK = np.array((0.04, 0.25))  # as shares of its width and height
# As shares of the diagonal of all the boxes.
_MOST_SLACK = 0.006
_WIDE_GAP = 0.03

_Group = list[int]


def reading_order(boxes: np.ndarray, is_heading: np.ndarray) -> list[int]:
    """Returns the indices of one or more upright (n, 4) boxes as they are read, from the left column on."""
    whole = enclosing_box(boxes)
    boxes = boxes / max(np.hypot(*(whole[2:] - whole[:2])), 1e-9)
    cutter = _Cutter(boxes, is_heading)
    ordered = []
    waiting = [list(range(len(boxes)))]
    while waiting:
        group = waiting.pop()
        if len(group) == 1:
            ordered += group
        else:
            waiting += reversed(cutter.parts(group))
    return ordered


class _Cutter:
    """Divides groups of boxes. A band is what lies between two blank strips across the whole group."""

    def __init__(self, boxes: np.ndarray, is_heading: np.ndarray) -> None:
        slack = np.minimum(_SLACK * (boxes[:, 2:] - boxes[:, :2]), _MOST_SLACK)
        self.boxes = boxes.tolist()
        self.cores = (boxes + np.hstack([slack, -slack])).tolist()
        self.is_heading = is_heading.tolist()

    def parts(self, group: _Group) -> list[_Group]:
        """Returns two or more parts of a group, in the order in which they are read."""
        sections = self._sections(self._cut(group, _DOWN))
        if len(sections) > 1:
            return sections
        columns = self._cut(group, _ACROSS)
        if len(columns) > 1:
            return columns
        first = min(group, key=lambda index: self.boxes[index][1])
        return [[first], [index for index in group if index != first]]

    def _cut(self, group: _Group, axis: int) -> list[_Group]:
        parts: list[_Group] = []
        reached = -np.inf
        for index in sorted(group, key=lambda index: self.cores[index][axis]):
            if self.cores[index][axis] > reached:
                parts.append([])
            parts[-1].append(index)
            reached = max(reached, self.cores[index][axis + 2])
        return parts

    def _sections(self, bands: list[_Group]) -> list[_Group]:
        """Joins the bands through which the same columns run, since paragraphs may end level by chance."""
        sections: list[_Group] = []
        headings: _Group = []  # A heading that stands alone goes with what follows it.
        for band in bands:
            if len(band) == 1 and self.is_heading[band[0]]:
                headings += band
                continue
            if sections and self._continues(sections[-1], headings + band):
                sections[-1] = sections[-1] + headings + band
            else:
                sections += [*([heading] for heading in headings), band]
            headings = []
        return [*sections, *([heading] for heading in headings)]

    def _continues(self, section: _Group, band: _Group) -> bool:
        own = len(self._cut(section, _ACROSS))
        joined = len(self._cut(section + band, _ACROSS))
        if own == 1 or joined == 1:
            return False
        gap = min(self.boxes[index][1] for index in band) - max(self.boxes[index][3] for index in section)
        if joined < own and gap > _WIDE_GAP / 2:
            return False
        return not (gap > _WIDE_GAP and len(self._cut(band, _ACROSS)) > 1)
