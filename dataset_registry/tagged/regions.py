"""A labelled part of a page, and arithmetic on single boxes. Lengths are in points."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sparsedoc.documents.geometry import Box, enclosing_box
from sparsedoc.documents.tagged_page import UNTAGGED

DOUBTFUL = ""  # in place of a class, for a block that becomes a crowd


class Region(NamedTuple):
    """An object, or a part of the page whose labels cannot be trusted."""

    label: str
    box: Box
    position: int = UNTAGGED  # in the tree's reading order
    is_crowd: bool = False
    text: str = ""


def union(boxes: Iterable[Box]) -> Box:
    """Returns the box around one or more boxes."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def area(box: Box) -> float:
    """Returns a box's area."""
    return (box[2] - box[0]) * (box[3] - box[1])


def gap_across(one: Box, other: Box) -> float:
    """Returns the horizontal distance between two boxes, which is negative where they overlap."""
    return max(one[0], other[0]) - min(one[2], other[2])


def gap_down(one: Box, other: Box) -> float:
    """Returns the vertical distance between two boxes, which is negative where they overlap."""
    return max(one[1], other[1]) - min(one[3], other[3])


def share_inside(box: Box, outer: Box) -> float:
    """Returns how much of a box lies in another, from 0 to 1."""
    return max(-gap_across(box, outer), 0) * max(-gap_down(box, outer), 0) / max(area(box), 1e-6)


def are_near(boxes: np.ndarray, box: Box | np.ndarray, reach: float) -> np.ndarray:
    """Returns a mask of the (n, 4) boxes that come within `reach` of a box."""
    box = np.asarray(box)
    return ((boxes[..., :2] <= box[..., 2:] + reach) & (boxes[..., 2:] >= box[..., :2] - reach)).all(-1)


def clusters(boxes: np.ndarray, reach: float) -> list[np.ndarray]:
    """Groups (n, 4) boxes until no two groups' own boxes are within `reach`, and returns their indices."""
    groups: list[np.ndarray] = []
    bounds = np.empty((0, 4))
    is_free = np.ones(len(boxes), bool)
    while is_free.any():
        members = [np.flatnonzero(is_free)[:1]]
        is_free[members[0]] = False
        box = boxes[members[0][0]]
        while True:
            added = np.flatnonzero(is_free & are_near(boxes, box, reach))
            met = are_near(bounds, box, reach)
            if not len(added) and not met.any():
                break
            is_free[added] = False
            members += [added, *(groups[index] for index in np.flatnonzero(met))]
            box = enclosing_box(np.vstack([box, boxes[added], bounds[met]]))
            groups = [group for group, is_met in zip(groups, met, strict=True) if not is_met]
            bounds = bounds[~met]
        groups.append(np.concatenate(members))
        bounds = np.vstack([bounds, box])
    return groups


def box_around(boxes: np.ndarray) -> Box:
    """Returns the box around one or more (n, 4) boxes, as plain numbers."""
    left, top, right, bottom = enclosing_box(boxes).tolist()
    return left, top, right, bottom
