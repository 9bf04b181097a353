"""Checks against the rendered page, which has one pixel for each point."""

import numpy as np

from dataset_registry.tagged.regions import Region, box_around, clusters
from sparsedoc.documents.geometry import Box

_FAINTEST_INK = 12  # grey levels from the background
_SHARP_EDGE = 40  # grey levels between neighbours
_PALE = 170
_TILE = 6


def trimmed(grey: np.ndarray, box: Box) -> Box | None:
    """Cuts off the margins that have the colour of the page around, and returns None if nothing is left."""
    left, top = (max(int(edge) - 1, 0) for edge in box[:2])
    part = grey[_window(box, 1)].astype(np.int16)
    if min(part.shape) < 3:
        return None
    background = np.median(np.r_[part[0], part[-1], part[:, 0], part[:, -1]])
    is_ink = np.abs(part - background) > _FAINTEST_INK
    rows = np.flatnonzero(is_ink.any(1))
    columns = np.flatnonzero(is_ink.any(0))
    if not len(rows):
        return None
    return (
        max(box[0], float(left + columns[0])),
        max(box[1], float(top + rows[0])),
        min(box[2], float(left + columns[-1] + 1)),
        min(box[3], float(top + rows[-1] + 1)),
    )


def is_flat(grey: np.ndarray, box: Box, inset: int = 0) -> bool:
    """Whether a box has hardly any edges, as in a fill, a gradient, or text that something covers."""
    part = grey[_window(box, -inset)].astype(np.int16)
    return bool(np.count_nonzero(np.abs(np.diff(part, axis=1)) > _FAINTEST_INK) <= 0.005 * part.size)


def is_pale(grey: np.ndarray, box: Box) -> bool:
    """Whether a box has next to no dark ink, as in a watermark."""
    return bool((grey[_window(box, 0)] < _PALE).mean() < 0.01)


def is_underlined(grey: np.ndarray, box: Box, baseline: float) -> bool:
    """Whether a dark line runs just under the whole of a line of text."""
    part = grey[_window((box[0], baseline, box[2], baseline + 3), 0)]
    return bool(part.size and (part < 200).mean(1).max() > 0.95 and part.max() > 200)


def is_striped(grey: np.ndarray, box: Box) -> bool:
    """Whether several edges cross a box from side to side, as in a picture of a table."""
    part = grey[_window(box, 0)].astype(np.int16)
    rows = np.flatnonzero((np.abs(np.diff(part, axis=0)) > _FAINTEST_INK).mean(1) > 0.9)
    return bool(np.count_nonzero(np.diff(rows) > _TILE) >= 3)


def unexplained_ink(grey: np.ndarray, regions: list[Region]) -> list[Region]:
    """Returns a crowd for each patch of detail outside the regions, such as words that are a picture."""
    rows, columns = ((side - 1) // _TILE for side in grey.shape)
    pixels = grey[: rows * _TILE + 1, : columns * _TILE + 1].astype(np.int16)
    is_busy = np.ones((rows, columns), bool)
    # A rule has edges in one direction only.
    for neighbours in (pixels[1:, :-1], pixels[:-1, 1:]):
        is_edge = np.abs(neighbours - pixels[:-1, :-1]) > _SHARP_EDGE
        for region in regions:
            is_edge[_window(region.box, 2)] = False
        is_busy &= is_edge.reshape(rows, _TILE, -1).sum(1).reshape(rows, columns, _TILE).sum(2) >= _TILE
    corners = np.argwhere(is_busy)[:, ::-1] * float(_TILE)
    tiles = np.hstack([corners, corners + _TILE])
    patches = [group for group in clusters(tiles, 2 * _TILE) if len(group) >= 5]
    return [Region("figure", box_around(tiles[group] + (-3, -3, 3, 3)), is_crowd=True) for group in patches]


def _window(box: Box, margin: int) -> tuple[slice, slice]:
    left, top = (max(int(edge) - margin, 0) for edge in box[:2])
    right, bottom = (max(int(edge) + 1 + margin, 0) for edge in box[2:])
    return slice(top, bottom), slice(left, right)
