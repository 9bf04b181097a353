"""Sizes and boxes. A box is left, top, right, bottom, from the top left of the page as displayed."""

import numpy as np

Box = tuple[float, float, float, float]


def transform_boxes(boxes: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """Returns the upright boxes around (n, 4) boxes that a (2, 3) or (3, 3) affine matrix has moved."""
    # Each new edge comes from the near old edges where the matrix is positive, and else from the far ones.
    positive = affine[:2, :2].clip(min=0)
    negative = affine[:2, :2] - positive
    matrix = np.vstack([np.hstack([positive, negative]), np.hstack([negative, positive])])
    return boxes @ matrix.T + np.tile(affine[:2, 2], 2)


def enclosing_box(boxes: np.ndarray) -> np.ndarray:
    """Returns the box around one or more (n, 4) boxes."""
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def box_centres(boxes: np.ndarray) -> np.ndarray:
    """Returns the (n, 2) centres of (n, 4) boxes."""
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def points_within(points: np.ndarray, box: Box | np.ndarray) -> np.ndarray:
    """Returns a mask of the (n, 2) points that lie in a box."""
    left, top, right, bottom = box
    x, y = points.T
    return (x >= left) & (x <= right) & (y >= top) & (y <= bottom)


def upright_matrix(rotation: int) -> np.ndarray:
    """Returns the (3, 3) matrix that sets upright what is turned clockwise by a multiple of 90 degrees."""
    return np.linalg.matrix_power(np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)], float), rotation // 90)
