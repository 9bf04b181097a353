"""The one step that turns a model's raw output into the objects on a page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

DEFAULT_THRESHOLD = 0.5
_SAME_BOX_IOU = 0.85  # Two labels on one object.
_REPEAT_IOU = 0.5
_WRAPPED_SHARE = 0.8  # How much of the smaller box lies inside the larger.


class Detections(NamedTuple):
    boxes: np.ndarray  # (detections, 4) xyxy
    scores: np.ndarray
    labels: np.ndarray

    def take(self, chosen: np.ndarray) -> "Detections":
        return Detections(self.boxes[chosen], self.scores[chosen], self.labels[chosen])

    def split(self, counts: np.ndarray) -> list["Detections"]:
        """Consecutive runs of these lengths."""
        return [
            Detections(*parts)
            for parts in zip(*(np.split(column, counts.cumsum()[:-1]) for column in self), strict=True)
        ]


def box_areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def box_overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intersection's area and the IoU of xyxy boxes, broadcast over the leading axes."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    return shared, shared / np.maximum(box_areas(first) + box_areas(second) - shared, 1e-12)


def select_detections(raw: Detections, thresholds: Sequence[float] | np.ndarray) -> Detections:
    """One detection for each object, the best first, where it reaches its class's threshold.

    A box gives way to a better one that it repeats, wraps or lies within if both have the same
    class, and to a better one of any class that is nearly the same box.
    """
    thresholds = np.asarray(thresholds)
    candidates = np.flatnonzero(raw.scores >= thresholds.min())
    boxes, scores, labels = ranked = raw.take(candidates[np.argsort(-raw.scores[candidates], kind="stable")])
    shared, iou = box_overlaps(boxes[:, None], boxes)
    areas = box_areas(boxes)
    repeats = (iou > _REPEAT_IOU) | (shared > _WRAPPED_SHARE * np.minimum(areas[:, None], areas))
    displaces = np.triu((iou > _SAME_BOX_IOU) | (repeats & (labels[:, None] == labels)), 1)
    kept = np.ones(len(boxes), bool)
    for index in np.flatnonzero(displaces.any(1)).tolist():
        if kept[index]:
            kept[displaces[index]] = False
    return ranked.take(kept & (scores >= thresholds[labels]))
