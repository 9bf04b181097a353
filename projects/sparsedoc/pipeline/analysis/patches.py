"""Small squares of a page that are likely to hold text, as the text probe sees them."""

import cv2
import numpy as np

PATCH = 48  # pixels
_CELL = PATCH // 2
_LEAST_DETAIL = 1.5  # The mean difference between neighbouring pixels, both across and down.


def detailed_places(grey: np.ndarray) -> np.ndarray:
    """Returns the (n, 2) left and top of the patches that have edges in both directions, row by row."""
    rows, columns = (side // _CELL for side in grey.shape)
    if min(rows, columns) < 2:
        return np.empty((0, 2), int)
    part = grey[: rows * _CELL, : columns * _CELL]
    lines = part[::3]  # Every third line is enough.
    across = cv2.absdiff(lines, np.roll(lines, 1, axis=1))
    down = cv2.absdiff(lines, part[1::3])
    means = (cv2.resize(edges, (columns, rows), interpolation=cv2.INTER_AREA) for edges in (across, down))
    cells = np.minimum(*means).astype(np.float32)
    detail = (cells[:-1, :-1] + cells[1:, :-1] + cells[:-1, 1:] + cells[1:, 1:]) / 4
    least = np.clip(detail.max() / 4, _LEAST_DETAIL, 2 * _LEAST_DETAIL)
    return np.argwhere(detail >= least)[:, ::-1] * _CELL


def cut_patches(grey: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Returns the (n, PATCH, PATCH) bytes at these places."""
    return np.stack([grey[top : top + PATCH, left : left + PATCH] for left, top in places.tolist()])


def normalised(patches: np.ndarray) -> np.ndarray:
    """Returns (n, 1, PATCH, PATCH) floats, each patch with its brightness and contrast taken out."""
    values = patches[:, None].astype(np.float32)
    values -= values.mean((2, 3), keepdims=True)
    return values / (np.sqrt(np.square(values).mean((2, 3), keepdims=True)) + 4)
