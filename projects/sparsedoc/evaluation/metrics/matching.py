"""Pairing detections with true objects by cTDaR's rule, for precision, recall and F1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dataset_registry import Dataset
from sparsedoc.evaluation.metrics.average_precision import IOU_THRESHOLDS
from sparsedoc.inference.detections import Detections, box_areas, box_overlaps

# cTDaR weights the F1 at four IoU thresholds by the thresholds themselves, whose sum is 3.
_F1_WEIGHTS = np.where(np.isin(IOU_THRESHOLDS, (0.6, 0.7, 0.8, 0.9)), IOU_THRESHOLDS, 0) / 3


class Matches(NamedTuple):
    """The detections of all pages, and whether each one is right at each IoU threshold."""

    scores: np.ndarray  # (detections,)
    labels: np.ndarray  # (detections,)
    hits: np.ndarray  # (detections, IoU thresholds); true for a true positive.
    counted: np.ndarray  # Like `hits`; false for an unmatched detection that lies on a crowd region.
    true_counts: np.ndarray  # (classes,); the number of true objects, without crowd regions.

    def rates(
        self, label: int | None = None, threshold: float = -np.inf
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns precision, recall and F1, from 0 to 1, at each IoU threshold.

        They are for one class, or pooled over all classes if `label` is None. Detections that score
        below `threshold` are left out.
        """
        chosen = self.scores >= threshold
        if label is None:
            true_count = self.true_counts.sum()
        else:
            true_count = self.true_counts[label]
            chosen &= self.labels == label
        hit_counts = self.hits[chosen].sum(0)
        detection_counts = self.counted[chosen].sum(0)
        precision = hit_counts / np.maximum(detection_counts, 1)
        recall = hit_counts / max(true_count, 1)
        f1 = 2 * hit_counts / np.maximum(detection_counts + true_count, 1)
        return precision, recall, f1


def weighted_f1(f1: np.ndarray) -> np.ndarray:
    """Returns cTDaR's weighted F1, given the F1 at each IoU threshold along the last axis."""
    return f1 @ _F1_WEIGHTS


def true_objects(truth: Dataset, page: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns a page's (objects, 4) xyxy boxes, their labels and their crowd flags."""
    rows = truth.rows_of(page)
    boxes = truth.objects.boxes[rows]
    boxes[:, 2:] += boxes[:, :2]
    return boxes, truth.objects.labels[rows], truth.objects.crowds[rows]


def match_detections(truth: Dataset, selected: Sequence[Detections]) -> Matches:
    """Matches each page's detections, as `select_detections` gives them, with its true objects.

    Each true object, in the file's order, takes the best-scored free detection that overlaps it enough.
    Dropping a page's lowest scores changes no other pair, so one matching serves every higher score
    threshold.
    """
    hits_by_page = []
    counted_by_page = []
    for page, found in enumerate(selected):
        boxes, labels, crowds = true_objects(truth, page)
        intersections, iou = box_overlaps(boxes[:, None], found.boxes)
        same_class = labels[:, None] == found.labels
        hits = _greedy_hits((iou * same_class)[~crowds])
        area_on_crowd = (intersections * same_class)[crowds].max(0, initial=0)
        share_on_crowd = area_on_crowd / box_areas(found.boxes).clip(1e-12)
        hits_by_page.append(hits)
        counted_by_page.append(hits | (share_on_crowd[:, None] < IOU_THRESHOLDS))

    _, rows = truth.object_index()
    true_labels = truth.objects.labels[rows][~truth.objects.crowds[rows]]
    return Matches(
        scores=np.concatenate([found.scores for found in selected]),
        labels=np.concatenate([found.labels for found in selected]),
        hits=np.concatenate(hits_by_page),
        counted=np.concatenate(counted_by_page),
        true_counts=np.bincount(true_labels, minlength=len(truth.classes)),
    )


def _greedy_hits(iou: np.ndarray) -> np.ndarray:
    """Returns which detections are matched, as (detections, IoU thresholds), from (objects, detections)."""
    overlaps_enough = iou[:, :, None] >= IOU_THRESHOLDS
    candidates_per_object = overlaps_enough[:, :, 0].sum(1)
    if candidates_per_object.max(initial=0) <= 1:  # This is nearly always so, and needs no loop.
        return overlaps_enough.any(0)
    hits = np.zeros(overlaps_enough.shape[1:], bool)
    for candidates in overlaps_enough:
        free = candidates & ~hits
        best_scored = free.argmax(0)  # Detections come in order of falling score.
        hits[best_scored, np.arange(len(IOU_THRESHOLDS))] |= free.any(0)
    return hits
