"""Scoring a resample of a dataset's pages without matching its detections again."""

from typing import Any, NamedTuple

import numpy as np

from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.metrics.average_precision import IOU_THRESHOLDS, coco_evaluation, id_ranks
from sparsedoc.evaluation.metrics.matching import weighted_f1

_RECALLS = np.linspace(0, 1, 101)


class _RankedDetections(NamedTuple):
    """The detections of one class, in order of falling score."""

    pages: np.ndarray  # The page of each detection.
    hits: list[np.ndarray]  # For each IoU threshold, the positions of the true positives.
    ignored: list[np.ndarray]  # For each IoU threshold, the positions of those that COCO does not count.


class Resampler:
    """Scores a dataset in which each page occurs a given number of times.

    Matching happens within a page, so it is done once here and holds for every resample.
    """

    def __init__(self, evaluation: Evaluation) -> None:
        truth = evaluation.truth
        object_pages, rows = truth.object_index()
        is_counted = ~truth.objects.crowds[rows]
        self._true_counts = np.zeros((len(truth), len(truth.classes)))
        np.add.at(self._true_counts, (object_pages[is_counted], truth.objects.labels[rows][is_counted]), 1)

        detection_pages = np.repeat(np.arange(len(truth)), [len(page.scores) for page in evaluation.selected])
        self._hit_counts = np.zeros((len(truth), len(IOU_THRESHOLDS)))
        self._detection_counts = np.zeros_like(self._hit_counts)
        np.add.at(self._hit_counts, detection_pages, evaluation.matches.hits)
        np.add.at(self._detection_counts, detection_pages, evaluation.matches.counted)

        # COCO's evaluation has a record for each page and class. It numbers both from 1.
        records = coco_evaluation(truth, evaluation.raw).evalImgs
        records = [record for record in records if record and len(record["dtScores"])]
        pages_by_id = np.argsort(id_ranks(truth))
        self._ranked = []
        for label in range(len(truth.classes)):
            class_records = [record for record in records if record["category_id"] == label + 1]
            self._ranked.append(_rank_detections(class_records, pages_by_id))

    def figures(self, copies: np.ndarray) -> np.ndarray:
        """Returns AP, AP50, AP75 and weighted F1, from 0 to 100. `copies` has a count for each page."""
        true_counts = copies @ self._true_counts
        class_aps = [
            _average_precisions(self._ranked[label], copies, true_counts[label])
            for label in np.flatnonzero(true_counts)
        ]
        aps = np.mean(class_aps, axis=0) if class_aps else np.full(len(IOU_THRESHOLDS), np.nan)
        ap_by_iou = dict(zip(IOU_THRESHOLDS.tolist(), aps, strict=True))
        hit_counts = copies @ self._hit_counts
        detection_counts = copies @ self._detection_counts
        f1 = 2 * hit_counts / np.maximum(detection_counts + true_counts.sum(), 1)
        return 100 * np.array([aps.mean(), ap_by_iou[0.5], ap_by_iou[0.75], weighted_f1(f1)])


def _rank_detections(records: list[dict[str, Any]], pages_by_id: np.ndarray) -> _RankedDetections:
    """Joins COCO's records of one class, of which there may be none, and sorts them by score."""
    scores = np.concatenate([[], *(record["dtScores"] for record in records)])
    order = np.argsort(-scores, kind="stable")
    counts = [len(record["dtScores"]) for record in records]
    page_ids = np.repeat([record["image_id"] for record in records], counts).astype(int)

    def sorted_flags(key: str) -> np.ndarray:
        no_detections = np.empty((len(IOU_THRESHOLDS), 0))
        flags = np.hstack([no_detections, *(record[key] for record in records)])
        return flags.astype(bool)[:, order]

    is_ignored = sorted_flags("dtIgnore")
    is_hit = sorted_flags("dtMatches") & ~is_ignored
    return _RankedDetections(
        pages=pages_by_id[page_ids[order] - 1],
        hits=[np.flatnonzero(row) for row in is_hit],
        ignored=[np.flatnonzero(row) for row in is_ignored],
    )


def _average_precisions(ranked: _RankedDetections, copies: np.ndarray, true_count: float) -> list[float]:
    """Returns one class's AP at each IoU threshold, counting a detection once for each copy of its page."""
    weights = copies[ranked.pages]
    detections_so_far = weights.cumsum()
    results = []
    for hits, ignored in zip(ranked.hits, ranked.ignored, strict=True):
        # Precision peaks only at true positives, so it is computed only there.
        hits_so_far = weights[hits].cumsum()
        ignored_so_far = np.r_[0, weights[ignored].cumsum()][np.searchsorted(ignored, hits)]
        precision = hits_so_far / np.maximum(detections_so_far[hits] - ignored_so_far, 1)
        precision = np.r_[precision, 0]  # The 0 is for the recalls that are never reached.
        interpolated = np.maximum.accumulate(precision[::-1])[::-1]
        recall = hits_so_far / true_count
        results.append(float(interpolated[np.searchsorted(recall, _RECALLS)].mean()))
    return results
