"""Sizes and boxes. A box is left, top, right, bottom, from the top left of the page as displayed."""

import numpy as np

Box = tuple[float, float, float, float]
_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]


def transform_boxes(boxes: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """Returns the upright boxes around (n, 4) boxes that a (2, 3) or (3, 3) affine matrix has moved."""
    corners = boxes[:, _CORNERS] @ affine[:2, :2].T + affine[:2, 2]
    return np.hstack([corners.min(1), corners.max(1)])
