"""Pairing detections with true objects by cTDaR's rule, for precision, recall and F1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dataset_registry import Dataset
from sparsedoc.evaluation.metrics.average_precision import IOU_THRESHOLDS
from sparsedoc.inference.detections import Detections, box_areas, box_overlaps

_WEIGHTS = np.where(np.isin(IOU_THRESHOLDS, (0.6, 0.7, 0.8, 0.9)), IOU_THRESHOLDS, 0) / 3


class Matches(NamedTuple):
    """The detections of all pages, and how each fared at each IoU threshold."""

    scores: np.ndarray  # (detections,)
    labels: np.ndarray
    hits: np.ndarray  # (detections, IoU thresholds)
    counted: np.ndarray  # like `hits`; false for a miss that lies on a crowd region
    true_counts: np.ndarray  # (classes,)

    def rates(
        self, label: int | None = None, threshold: float = -np.inf
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Precision, recall and F1 at each IoU threshold, for one class or pooled over all."""
        chosen = (self.scores >= threshold) & (True if label is None else self.labels == label)
        true = self.true_counts.sum() if label is None else self.true_counts[label]
        hits, found = self.hits[chosen].sum(0), self.counted[chosen].sum(0)
        return hits / np.maximum(found, 1), hits / max(true, 1), 2 * hits / np.maximum(found + true, 1)


def weighted_f1(f1: np.ndarray) -> np.ndarray:
    """cTDaR's figure, from F1 at each IoU threshold along the last axis."""
    return f1 @ _WEIGHTS


def true_objects(truth: Dataset, page: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A page's xyxy boxes, labels and crowd flags."""
    rows = truth.rows_of(page)
    boxes = truth.objects.boxes[rows]
    boxes[:, 2:] += boxes[:, :2]
    return boxes, truth.objects.labels[rows], truth.objects.crowds[rows]


def match_detections(truth: Dataset, selected: Sequence[Detections]) -> Matches:
    """Each true object, in the file's order, takes the best-scored free detection that overlaps enough.

    `selected` is what `select_detections` gives. Dropping a page's lowest scores changes no other
    pairing, so one matching serves every higher score threshold.
    """
    all_hits, all_counted = [], []
    for page, found in enumerate(selected):
        boxes, labels, crowds = true_objects(truth, page)
        shared, iou = box_overlaps(boxes[:, None], found.boxes)
        same_class = labels[:, None] == found.labels
        hits = _greedy_hits((iou * same_class)[~crowds])
        on_crowd = ((shared * same_class)[crowds].max(0, initial=0) / box_areas(found.boxes).clip(1e-12))[
            :, None
        ]
        all_hits.append(hits)
        all_counted.append(hits | (on_crowd < IOU_THRESHOLDS))
    _, rows = truth.object_index()
    true_counts = np.bincount(
        truth.objects.labels[rows][~truth.objects.crowds[rows]], minlength=len(truth.classes)
    )
    _, scores, labels = (np.concatenate(column) for column in zip(*selected, strict=True))
    return Matches(scores, labels, np.concatenate(all_hits), np.concatenate(all_counted), true_counts)


def _greedy_hits(iou: np.ndarray) -> np.ndarray:
    """(objects, detections) to (detections, IoU thresholds)."""
    close = iou[:, :, None] >= IOU_THRESHOLDS
    if close[:, :, 0].sum(1).max(initial=0) <= 1:  # Nearly always: no object has a choice.
        return close.any(0)
    hits = np.zeros(close.shape[1:], bool)
    for candidates in close:
        free = candidates & ~hits
        hits[free.argmax(0), np.arange(len(IOU_THRESHOLDS))] |= free.any(0)
    return hits
