"""Sorting a page's wrong detections and missed objects into kinds of mistake."""

from typing import NamedTuple

import numpy as np

from sparsedoc.inference.detections import Detections, box_areas, box_overlaps

KINDS = {
    "missed": "an object with no detection",
    "false": "a detection of nothing, on a page that has objects",
    "false alarm": "a detection on a page with no objects",
    "wrong class": "an object found, but as another class",
    "loose": "a box that takes in too much, or is shifted",
    "cut off": "a box that leaves part of its object out",
    "split": "one object found as several",
    "merged": "several objects found as one",
}
NONE = -1  # In place of a class, for an object that was not found.
_CORRECT_IOU = 0.8
_FOUND_IOU = 0.5
_TOUCHING_IOU = 0.1
_MOSTLY_INSIDE = 0.7  # The share of a box that must lie in another for it to count as a part of that one.


class Outcomes(NamedTuple):
    """What became of one page's true objects and detections.

    An outcome is "correct", "ignored" (a crowd region, or a detection on one) or a key of `KINDS`.
    """

    objects: np.ndarray  # Each true object's outcome.
    detections: np.ndarray  # Each detection's outcome.
    found_as: np.ndarray  # The class that each true object was given, or NONE.
    mistakes: list[tuple[str, int]]  # (kind, class), once for each mistake however many boxes it involves.


def explain(boxes: np.ndarray, labels: np.ndarray, crowds: np.ndarray, found: Detections) -> Outcomes:
    """Returns the outcomes on one page, given its true (objects, 4) xyxy boxes, labels and crowd flags.

    The explanations are tried in order, from the best match to the worst, and each box gets the first
    that fits it.
    """
    page = _PageMatcher(boxes, labels, crowds, found)
    page.match_pairs(page.same_class & (page.iou >= _CORRECT_IOU), "correct")
    if page.has_unmatched_overlaps():
        page.match_merged()
        page.match_split()
        page.match_pairs(page.same_class & (page.iou >= _FOUND_IOU))
        page.match_pairs(page.iou >= _FOUND_IOU, "wrong class")
        page.match_pairs(page.same_class & (page.iou >= _TOUCHING_IOU))
    if crowds.any():
        page.ignore_crowds(crowds)
    page.record_unmatched()
    return page.outcomes


class _PageMatcher:
    """Keeps track of which boxes are still unexplained. Its matrices are (objects, detections)."""

    def __init__(self, boxes: np.ndarray, labels: np.ndarray, crowds: np.ndarray, found: Detections) -> None:
        self.true_labels = labels
        self.found_labels = found.labels
        self.intersections, self.iou = box_overlaps(boxes[:, None], found.boxes)
        self.same_class = labels[:, None] == found.labels
        self.share_of_object = self.intersections / box_areas(boxes).clip(1e-12)[:, None]
        self.share_of_detection = self.intersections / box_areas(found.boxes).clip(1e-12)
        self.free_objects = ~crowds
        self.free_detections = np.ones(len(found.boxes), bool)
        self.outcomes = Outcomes(
            objects=np.full(len(boxes), "missed", object),
            detections=np.full(len(found.boxes), "false" if len(boxes) else "false alarm", object),
            found_as=np.full(len(boxes), NONE),
            mistakes=[],
        )

    def has_unmatched_overlaps(self) -> bool:
        return bool(self.intersections[self.free_objects][:, self.free_detections].any())

    def match_pairs(self, allowed: np.ndarray, kind: str | None = None) -> None:
        """Pairs free boxes one to one, best IoU first. With no `kind`, each is "cut off" or "loose"."""
        rows, columns = np.nonzero(allowed & self.free_objects[:, None] & self.free_detections)
        order = np.argsort(-self.iou[rows, columns], kind="stable")
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            if self.free_objects[row] and self.free_detections[column]:
                is_too_small = self.share_of_object[row, column] < self.share_of_detection[row, column]
                box_fault = "cut off" if is_too_small else "loose"
                self._record(kind or box_fault, row, column, self.true_labels[row], self.found_labels[column])

    def match_merged(self) -> None:
        """Matches each detection that holds several free objects with all of them."""
        holds = self.same_class & (self.share_of_object >= _MOSTLY_INSIDE)
        for column in np.flatnonzero(self.free_detections & (holds.sum(0) > 1)).tolist():
            rows = np.flatnonzero(holds[:, column] & self.free_objects)
            if len(rows) > 1:
                self._record("merged", rows, column, self.found_labels[column], self.found_labels[column])

    def match_split(self) -> None:
        """Matches each object that holds several free detections with all of them."""
        is_piece = self.same_class & (self.share_of_detection >= _MOSTLY_INSIDE)
        for row in np.flatnonzero(self.free_objects & (is_piece.sum(1) > 1)).tolist():
            columns = np.flatnonzero(is_piece[row] & self.free_detections)
            if len(columns) > 1:
                self._record("split", row, columns, self.true_labels[row], self.true_labels[row])

    def ignore_crowds(self, crowds: np.ndarray) -> None:
        lies_on = self.same_class & (self.share_of_detection >= _FOUND_IOU)
        on_crowd = self.free_detections & lies_on[crowds].any(0)
        self.outcomes.objects[crowds] = "ignored"
        self.outcomes.detections[on_crowd] = "ignored"
        self.free_detections[on_crowd] = False

    def record_unmatched(self) -> None:
        for label in self.true_labels[self.free_objects].tolist():
            self.outcomes.mistakes.append(("missed", label))
        kinds = self.outcomes.detections[self.free_detections].tolist()
        labels = self.found_labels[self.free_detections].tolist()
        self.outcomes.mistakes.extend(zip(kinds, labels, strict=True))

    def _record(
        self, kind: str, rows: np.ndarray | int, columns: np.ndarray | int, true_label: int, found_label: int
    ) -> None:
        self.outcomes.objects[rows] = kind
        self.outcomes.detections[columns] = kind
        self.outcomes.found_as[rows] = found_label
        self.free_objects[rows] = False
        self.free_detections[columns] = False
        if kind != "correct":
            self.outcomes.mistakes.append((kind, true_label))
