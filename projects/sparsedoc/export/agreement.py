"""Whether two runtimes find the same things."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sparsedoc.inference.detections import Detections, box_overlaps
from sparsedoc.inference.runtime import Runtime


class Tolerance(NamedTuple):
    """How closely an export must agree with PyTorch."""

    least_iou: float  # between two detections that count as the same
    score: float  # the largest difference between their scores
    least_share: float  # of the detections; it is never 1, as rounding can send a box to another level


EXACT = Tolerance(least_iou=0.99, score=0.002, least_share=0.95)
QUANTISED = Tolerance(least_iou=0.75, score=0.2, least_share=0.85)


def agreeing_share(
    first: Runtime, second: Runtime, batches: Iterable[np.ndarray], tolerance: Tolerance
) -> float:
    """Returns the share of either runtime's confident detections that the other finds too."""
    thresholds = first.card.thresholds
    matched: list[bool] = []
    for batch in batches:
        for from_first, from_second in zip(first.run(batch), second.run(batch), strict=True):
            matched += _has_match(_confident(from_first, thresholds), from_second, tolerance).tolist()
            matched += _has_match(_confident(from_second, thresholds), from_first, tolerance).tolist()
    return float(np.mean(matched)) if matched else 0.0


def _confident(found: Detections, thresholds: Sequence[float]) -> Detections:
    """Returns the detections that reach their threshold, and the best one even if none does."""
    # The comparisons are negated so that a NaN is kept, and then disagrees.
    found = found.take(~(found.boxes[:, 2:] <= found.boxes[:, :2]).any(1))
    required = np.minimum(np.asarray(thresholds)[found.labels], found.scores.max(initial=0))
    return found.take(~(found.scores < required))


def _has_match(own: Detections, other: Detections, tolerance: Tolerance) -> np.ndarray:
    _, iou = box_overlaps(own.boxes[:, None], other.boxes)
    same_box = iou >= tolerance.least_iou
    same_score = np.abs(own.scores[:, None] - other.scores) <= tolerance.score
    same_label = own.labels[:, None] == other.labels
    return (same_box & same_score & same_label).any(1)
