"""Whether two runtimes find the same things."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sparsedoc.inference.detections import Detections, box_overlaps
from sparsedoc.inference.runtime import Runtime


class Tolerance(NamedTuple):
    least_iou: float
    score: float
    least_share: float  # Never all: rounding can send a box to another pyramid level.


EXACT = Tolerance(least_iou=0.99, score=0.002, least_share=0.95)
QUANTISED = Tolerance(least_iou=0.75, score=0.2, least_share=0.85)


def agreeing_share(
    first: Runtime, second: Runtime, batches: Iterable[np.ndarray], tolerance: Tolerance
) -> float:
    """The share of either side's leading detections that the other side has too."""
    agreed = []
    for batch in batches:
        for pair in zip(first.run(batch), second.run(batch), strict=True):
            for own, other in (pair, pair[::-1]):
                agreed += _has_twin(_leading(own, first.card.thresholds), other, tolerance).tolist()
    return float(np.mean(agreed)) if agreed else 0.0


def _leading(found: Detections, thresholds: Sequence[float]) -> Detections:
    """Those that reach their threshold, and the best even if none does. NaN is kept, to disagree."""
    found = found.take(~(found.boxes[:, 2:] <= found.boxes[:, :2]).any(1))
    least = np.minimum(np.asarray(thresholds)[found.labels], found.scores.max(initial=0))
    return found.take(~(found.scores < least))


def _has_twin(own: Detections, other: Detections, tolerance: Tolerance) -> np.ndarray:
    _, iou = box_overlaps(own.boxes[:, None], other.boxes)
    close = (iou >= tolerance.least_iou) & (np.abs(own.scores[:, None] - other.scores) <= tolerance.score)
    return (close & (own.labels[:, None] == other.labels)).any(1)
