"""The upright boxes around polygons, rotated boxes and ellipses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Corners = tuple[float, float, float, float]  # left, top, right, bottom
_DIGITS = 6  # The cosine of a right angle is not exactly zero.


class Region(NamedTuple):
    """One labelled object."""

    name: str
    corners: Corners


def box_around(points: Sequence[float]) -> Corners:
    """Returns the box around points that are given as x, y, x, y and so on."""
    if len(points) < 4 or len(points) % 2:
        raise ValueError(f"a shape needs two or more points of x and y, but has {len(points)} numbers")
    xs = points[::2]
    ys = points[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def box_around_rotated(corners: Corners, degrees: float, pivot: tuple[float, float] | None = None) -> Corners:
    """Returns the box around a box that is turned clockwise about `pivot`, or else about its centre."""
    if not degrees:
        return corners
    left, top, right, bottom = corners
    pivot_x, pivot_y = pivot or ((left + right) / 2, (top + bottom) / 2)
    cos = math.cos(math.radians(degrees))
    sin = math.sin(math.radians(degrees))
    points = []
    for across in (left - pivot_x, right - pivot_x):
        for down in (top - pivot_y, bottom - pivot_y):
            points += [pivot_x + across * cos - down * sin, pivot_y + across * sin + down * cos]
    return box_around([round(value, _DIGITS) for value in points])


def box_around_ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Corners:
    """Returns the box around an ellipse that is turned about its centre at x, y."""
    cos = math.cos(math.radians(degrees))
    sin = math.sin(math.radians(degrees))
    across = round(math.hypot(radius_x * cos, radius_y * sin), _DIGITS)
    down = round(math.hypot(radius_x * sin, radius_y * cos), _DIGITS)
    return x - across, y - down, x + across, y + down
