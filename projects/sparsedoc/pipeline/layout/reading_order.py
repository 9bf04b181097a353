"""Reading order from boxes, by cutting a page into sections and columns again and again."""

from collections.abc import Callable, Iterable

import numpy as np

from sparsedoc.documents.geometry import enclosing_box

_ACROSS = 0
_DOWN = 1
# How much of a box is passed over on each side, so that neighbours that touch can still be cut apart.
_SLACK = np.array((0.04, 0.25))  # as shares of its width and height
_DEEP_SLACK = 0.15
_NARROW = 0.45  # of the widest column
# As shares of the diagonal of all the boxes.
_MOST_SLACK = 0.006
_WIDE_GAP = 0.03
_LEVEL = 0.012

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
        inset = _DEEP_SLACK * (boxes[:, 2:] - boxes[:, :2])
        self.middles = (boxes + np.hstack([inset, -inset])).tolist()
        self.is_heading = is_heading.tolist()

    def parts(self, group: _Group) -> list[_Group]:
        """Returns two or more parts of a group, in the order in which they are read."""
        sections = self._sections(self._cut(group, _DOWN))
        if len(sections) > 1:
            return sections
        columns = self._cut(group, _ACROSS)
        if len(columns) > 1:
            return columns
        # Where boxes reach into the next column, their middles still stand apart.
        columns = self._cut(group, _ACROSS, self.middles)
        if len(columns) > 1:
            return columns
        first = min(group, key=lambda index: self.boxes[index][1])
        return [[first], [index for index in group if index != first]]

    def _cut(self, group: _Group, axis: int, boxes: list[list[float]] | None = None) -> list[_Group]:
        boxes = boxes or self.cores
        parts: list[_Group] = []
        reached = -np.inf
        for index in sorted(group, key=lambda index: boxes[index][axis]):
            if boxes[index][axis] > reached:
                parts.append([])
            parts[-1].append(index)
            reached = max(reached, boxes[index][axis + 2])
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

    def _starts_a_row(self, section: _Group, band: _Group) -> bool:
        """Whether a band starts with a term, an icon or a heading in a narrow column, beside its text."""
        side, *rest = self._cut(band, _ACROSS)
        if len(side) > 1 or not rest:
            return False
        columns = self._cut(section + band, _ACROSS)
        widths = [self._edge(max, column, 2) - self._edge(min, column, 0) for column in columns]
        is_narrow = widths[0] < _NARROW * max(widths)
        return is_narrow and abs(self.boxes[side[0]][1] - self._edge(min, rest[0], 1)) < _LEVEL

    def _edge(self, extreme: Callable[[Iterable[float]], float], group: _Group, side: int) -> float:
        return extreme(self.boxes[index][side] for index in group)

    def _continues(self, section: _Group, band: _Group) -> bool:
        own = len(self._cut(section, _ACROSS))
        joined = len(self._cut(section + band, _ACROSS))
        if own == 1 or joined == 1:
            return False
        gap = self._edge(min, band, 1) - self._edge(max, section, 3)
        if self._starts_a_row(section, band):
            return False
        if joined < own and gap > _WIDE_GAP / 2:
            return False
        return not (gap > _WIDE_GAP and len(self._cut(band, _ACROSS)) > 1)
