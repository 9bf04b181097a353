"""A model's raw output, and the one step that leaves a detection for each object."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sparsedoc.schema.model_card import SelectionRules

_USUAL_RULES = SelectionRules()


class Detections(NamedTuple):
    """Boxes with their scores and classes, as columns."""

    boxes: np.ndarray  # (detections, 4) xyxy
    scores: np.ndarray
    labels: np.ndarray  # each class's index

    @classmethod
    def concatenate(cls, parts: Iterable["Detections"]) -> "Detections":
        """Returns the detections of all the parts, in order."""
        empty = cls(np.empty((0, 4), np.float32), np.empty(0, np.float32), np.empty(0, int))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, chosen: np.ndarray) -> "Detections":
        """Returns the detections that an array of indices or a mask chooses."""
        return Detections(self.boxes[chosen], self.scores[chosen], self.labels[chosen])

    def split(self, counts: np.ndarray) -> list["Detections"]:
        """Returns consecutive runs of these lengths."""
        columns = (np.split(column, counts.cumsum()[:-1]) for column in self)
        return list(map(Detections, *columns))


def box_areas(boxes: np.ndarray) -> np.ndarray:
    """Returns the areas of xyxy boxes."""
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def box_overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the intersection's area and the IoU of xyxy boxes, broadcast over the leading axes."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    return shared, shared / np.maximum(box_areas(first) + box_areas(second) - shared, 1e-12)


def select_detections(
    raw: Detections, thresholds: Sequence[float] | np.ndarray, rules: SelectionRules = _USUAL_RULES
) -> Detections:
    """Returns one detection for each object, the best first, where it reaches its class's threshold.

    A box gives way to a better one that it repeats, wraps or lies within if both have the same
    class, and to a better one of any class that is nearly the same box.
    """
    thresholds = np.asarray(thresholds)
    candidates = np.flatnonzero(raw.scores >= thresholds.min())
    ranked = raw.take(candidates[np.argsort(-raw.scores[candidates], kind="stable")])
    boxes, scores, labels = ranked
    shared, iou = box_overlaps(boxes[:, None], boxes)
    areas = box_areas(boxes)
    is_covered = shared > rules.same_class_cover * np.minimum(areas[:, None], areas)
    repeats = ((iou > rules.same_class_iou) | is_covered) & (labels[:, None] == labels)
    displaces = np.triu((iou > rules.any_class_iou) | repeats, 1)
    kept = np.ones(len(boxes), bool)
    for index in np.flatnonzero(displaces.any(1)).tolist():
        if kept[index]:
            kept[displaces[index]] = False
    return ranked.take(kept & (scores >= thresholds[labels]))
