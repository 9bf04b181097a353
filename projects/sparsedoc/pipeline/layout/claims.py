"""Which lines each of a model's boxes lays claim to, and which claims win."""

from typing import NamedTuple

import numpy as np

from sparsedoc.documents.geometry import box_centres, enclosing_box, points_within
from sparsedoc.inference.detections import Detections, box_overlaps
from sparsedoc.pipeline.layout.lines import Lines

_LEAST_COVER = 0.45  # of a line's ink, along each axis
_FULL_LINE = 6  # font sizes. A longer line counts for no more, and a bullet for little.
_LEAST_FILL = 0.3  # of a box's sides. A box whose lines fill less is around a picture of text.
_GOOD_FIT = 0.6  # IoU of a box and its lines
_SAME_CLAIM = 0.85
_LEAST_FREE = 0.5
_LEAST_SUPPORT = 0.15


class Claims(NamedTuple):
    """The boxes of text classes that hold lines, weak ones included."""

    held: np.ndarray  # (claims, lines) mask
    scores: np.ndarray  # The model's, lowered where the box does not fit its lines.
    labels: np.ndarray
    weights: np.ndarray  # (lines,) what each line counts for

    @classmethod
    def from_detections(cls, found: Detections, lines: Lines) -> "Claims":
        """Returns the claims of those detections that are filled with lines."""
        held = lines_held(found.boxes, lines)
        fitted = fitted_boxes(held, lines)
        is_typed = are_filled(found.boxes, fitted)
        fit = box_overlaps(found.boxes, fitted)[1]
        scores = found.scores * np.minimum(fit / _GOOD_FIT, 1)
        weights = (lines.lengths / lines.sizes).clip(0.1, _FULL_LINE).astype(np.float32)
        return cls(held[is_typed], scores[is_typed], found.labels[is_typed], weights)

    def likeness(self, groups: np.ndarray) -> np.ndarray:
        """Returns the (groups, claims) share of lines that each group, given as a mask, has in common."""
        weighted = groups * self.weights
        shared = weighted @ self.held.T
        return shared / (weighted.sum(1)[:, None] + self.held @ self.weights - shared)

    def votes(self, groups: np.ndarray, class_count: int) -> np.ndarray:
        """Returns the (groups, classes) support for each class, from the claims that are like each group."""
        return (self.likeness(groups) ** 2 * self.scores) @ np.eye(class_count)[self.labels]

    def best_scores(self, groups: np.ndarray) -> np.ndarray:
        """Returns for each group the score of the best claim to the same lines, or 0."""
        return ((self.likeness(groups) > _SAME_CLAIM) * self.scores).max(1, initial=0)

    def strengths(self, groups: np.ndarray) -> np.ndarray:
        """Returns how strongly each group's lines are claimed: the mean of the best score that each has."""
        best = (self.held * self.scores[:, None]).max(0, initial=0)
        weighted = groups * self.weights
        return weighted @ best / weighted.sum(1).clip(min=_FULL_LINE)

    def settle(self, lines: Lines, is_free: np.ndarray) -> list[np.ndarray]:
        """Returns the lines of each claim that wins. No line is given twice, and only free ones are given.

        A model that is unsure of a class or an edge spreads its score over several boxes, so claims
        to the same lines support one another.
        """
        support = (self.likeness(self.held) > _SAME_CLAIM) @ self.scores
        totals = self.held @ self.weights
        is_taken = np.zeros(len(is_free), bool)
        centres = box_centres(lines.inks)
        groups = []
        for index in np.lexsort((-self.scores, -support.round(4))).tolist():
            if support[index] < _LEAST_SUPPORT:
                break
            members = np.flatnonzero(self.held[index] & is_free & ~is_taken)
            share = self.weights[members].sum() / totals[index]
            if share < _LEAST_FREE:
                continue
            if share < 0.999 and points_within(centres[is_taken], enclosing_box(lines.inks[members])).any():
                continue  # What is left of it lies around another object.
            is_taken[members] = True
            groups.append(members)
        return groups


def lines_held(boxes: np.ndarray, lines: Lines) -> np.ndarray:
    """Returns a (boxes, lines) mask of the lines that lie mostly in each box."""
    held = np.ones((len(boxes), len(lines.inks)), bool)
    for axis in (0, 1):
        near = lines.inks[:, axis]
        far = lines.inks[:, axis + 2]
        shared = np.minimum(boxes[:, axis + 2, None], far) - np.maximum(boxes[:, axis, None], near)
        held &= shared >= _LEAST_COVER * (far - near)
    return held


def fitted_boxes(held: np.ndarray, lines: Lines) -> np.ndarray:
    """Returns the box around the lines of each row of a (groups, lines) mask, or zeros if it has none."""
    rows, members = np.nonzero(held)
    filled, starts = np.unique(rows, return_index=True)
    boxes = np.zeros((len(held), 4))
    boxes[filled, :2] = np.minimum.reduceat(lines.boxes[members, :2], starts)
    boxes[filled, 2:] = np.maximum.reduceat(lines.boxes[members, 2:], starts)
    return boxes


def are_filled(boxes: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Returns a mask of the boxes whose lines, which lie in `fitted`, account for them."""
    return (fitted[:, 2:] - fitted[:, :2] > _LEAST_FILL * (boxes[:, 2:] - boxes[:, :2])).all(1)
