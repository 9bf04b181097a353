"""The measures of a page's layout: F1 for each class, and reading order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dataset_registry import Dataset
from sparsedoc.evaluation.metrics.average_precision import IOU_THRESHOLDS
from sparsedoc.evaluation.metrics.matching import match_detections, true_objects
from sparsedoc.inference.detections import Detections, box_overlaps
from sparsedoc.pipeline.layout.roles import role_of

Found = Sequence[tuple[str, Sequence[float]]]  # The label and xyxy box of each of a page's objects, in order.
UNSCORED = "figure"  # The labels lack the pictures that hold no text.


class OrderShares(NamedTuple):
    """How the objects that are neighbours in the true order come out, in per cent."""

    in_order: float  # The second comes after the first.
    adjacent: float  # It comes straight after it.
    pairs: int


def f1_by_class(truth: Dataset, pages: Sequence[Found]) -> dict[str, np.ndarray]:
    """Returns the F1 at IoU 0.5 and 0.75 of each class but figures, in per cent, and then their mean."""
    roles = [role_of(name) for name in truth.classes]
    matches = match_detections(truth, [_as_detections(page, roles) for page in pages])
    columns = np.isclose(IOU_THRESHOLDS, 0.5) | np.isclose(IOU_THRESHOLDS, 0.75)
    scores = {
        role: 100 * matches.rates(label)[2][columns]
        for label, role in enumerate(roles)
        if role != UNSCORED and matches.true_counts[label]
    }
    return scores | {"mean": np.mean(list(scores.values()), axis=0)}


def _as_detections(page: Found, roles: list[str]) -> Detections:
    known = [(roles.index(role_of(label)), box) for label, box in page if role_of(label) in roles]
    boxes = np.array([box for _, box in known], float).reshape(-1, 4)
    return Detections(boxes, np.ones(len(known)), np.array([label for label, _ in known], int))


def order_shares(truth: Dataset, pages: Sequence[Found]) -> OrderShares:
    """Scores the order of the objects that match true ones at IoU 0.5, whatever their class.

    The annotations of each page must be listed in reading order.
    """
    steps = []
    for index, page in enumerate(pages):
        found = np.array([box for _, box in page], float).reshape(-1, 4)
        _, iou = box_overlaps(true_objects(truth, index)[0][:, None], found)
        is_match = (iou >= 0.5) & (iou == iou.max(0, initial=0)) & (iou == iou.max(1, initial=0)[:, None])
        _, positions = np.nonzero(is_match)
        steps += np.diff(np.unique(positions, return_inverse=True)[1]).tolist()
    count = max(len(steps), 1)
    return OrderShares(
        100 * sum(step > 0 for step in steps) / count, 100 * steps.count(1) / count, len(steps)
    )
