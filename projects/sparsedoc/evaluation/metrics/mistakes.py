"""What kind of mistake each selected detection, or the lack of one, is."""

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
NONE = -1
_CORRECT_IOU, _FOUND_IOU, _TOUCHING_IOU = 0.8, 0.5, 0.1
_MOSTLY = 0.7


class Outcomes(NamedTuple):
    """One page's. A kind is "correct", "ignored" (a crowd, or on one) or a key of KINDS."""

    objects: np.ndarray  # each true object's kind
    detections: np.ndarray  # each detection's kind
    found_as: np.ndarray  # the class that each true object was given, or NONE
    mistakes: list[tuple[str, int]]  # (kind, class), once for each mistake however many boxes it involves


def explain(boxes: np.ndarray, labels: np.ndarray, crowds: np.ndarray, found: Detections) -> Outcomes:
    shared, iou = box_overlaps(boxes[:, None], found.boxes)
    same = labels[:, None] == found.labels
    covered = shared / box_areas(boxes).clip(1e-12)[:, None]  # how much of the object is in the detection
    inside = shared / box_areas(found.boxes).clip(1e-12)  # and the reverse
    result = Outcomes(
        np.full(len(boxes), "missed", object),
        np.full(len(found.boxes), "false" if len(boxes) else "false alarm", object),
        np.full(len(boxes), NONE),
        [],
    )
    free_objects, free_detections = ~crowds, np.ones(len(found.boxes), bool)

    def settle(
        kind: str, objects: np.ndarray | int, detections: np.ndarray | int, true: int, given: int
    ) -> None:
        result.objects[objects], result.detections[detections], result.found_as[objects] = kind, kind, given
        free_objects[objects] = free_detections[detections] = False
        if kind != "correct":
            result.mistakes.append((kind, true))

    def pair(allowed: np.ndarray, kind: str | None) -> None:
        rows, columns = np.nonzero(allowed & free_objects[:, None] & free_detections)
        order = np.argsort(-iou[rows, columns], kind="stable")
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            if free_objects[row] and free_detections[column]:
                is_cut = covered[row, column] < inside[row, column]
                settle(
                    kind or ("cut off" if is_cut else "loose"), row, column, labels[row], found.labels[column]
                )

    pair(same & (iou >= _CORRECT_IOU), "correct")
    if shared[free_objects][:, free_detections].any():
        holds = same & (covered >= _MOSTLY)
        for column in np.flatnonzero(free_detections & (holds.sum(0) > 1)).tolist():
            if len(rows := np.flatnonzero(holds[:, column] & free_objects)) > 1:
                settle("merged", rows, column, found.labels[column], found.labels[column])
        pieces = same & (inside >= _MOSTLY)
        for row in np.flatnonzero(free_objects & (pieces.sum(1) > 1)).tolist():
            if len(columns := np.flatnonzero(pieces[row] & free_detections)) > 1:
                settle("split", row, columns, labels[row], labels[row])
        pair(same & (iou >= _FOUND_IOU), None)
        pair(iou >= _FOUND_IOU, "wrong class")
        pair(same & (iou >= _TOUCHING_IOU), None)
    if crowds.any():
        on_crowd = free_detections & (same & (inside >= _FOUND_IOU))[crowds].any(0)
        result.objects[crowds], result.detections[on_crowd], free_detections[on_crowd] = (
            "ignored",
            "ignored",
            False,
        )
    result.mistakes.extend(("missed", label) for label in labels[free_objects].tolist())
    result.mistakes.extend(
        zip(result.detections[free_detections].tolist(), found.labels[free_detections].tolist(), strict=True)
    )
    return result
