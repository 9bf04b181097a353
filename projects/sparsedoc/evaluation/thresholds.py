"""Choosing score thresholds. This takes validation pages, never test pages."""

from collections.abc import Sequence

import numpy as np

from dataset_registry import Dataset
from sparsedoc.evaluation.class_mapping import Pairs
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.metrics.matching import Matches, weighted_f1
from sparsedoc.inference.detections import Detections
from sparsedoc.schema.model_card import DEFAULT_THRESHOLD

_CANDIDATES = np.linspace(0.05, 0.95, 37).round(3)
_ENOUGH_OBJECTS = 10  # Fewer than this would fit a class's own threshold to chance.


def choose_thresholds(
    classes: Sequence[str],
    datasets: Sequence[Dataset],
    raw: Sequence[Sequence[Detections]],
    mapping: Pairs = (),
) -> list[float]:
    """Returns the score threshold with the best weighted F1 for each of the model's classes.

    `raw` has the detections on each page of each dataset. A class's threshold is the mean over the
    datasets that label it. A class that no dataset labels gets the mean of all the others.
    """
    lowest = [_CANDIDATES[0]] * len(classes)
    chosen = np.full((len(datasets), len(classes)), np.nan)
    for row, (truth, detections) in enumerate(zip(datasets, raw, strict=True)):
        evaluation = Evaluation.from_detections(truth, detections, classes, lowest, mapping)
        best = dict(zip(evaluation.truth.classes, _class_thresholds(evaluation.matches), strict=True))
        for column, name in enumerate(classes):
            if name in evaluation.mapping:
                chosen[row, column] = best[evaluation.mapping[name]]
    is_unlabelled = np.isnan(chosen).all(0)
    chosen[:, is_unlabelled] = np.nanmean(chosen)
    return np.nanmean(chosen, axis=0).round(3).tolist()


def _class_thresholds(matches: Matches) -> list[float]:
    """Returns each class's best threshold. A rare class gets the one that is best for all together."""
    pooled = _best_threshold(matches, None)
    return [
        _best_threshold(matches, label) if count >= _ENOUGH_OBJECTS else pooled
        for label, count in enumerate(matches.true_counts)
    ]


def _best_threshold(matches: Matches, label: int | None) -> float:
    scores = []
    for threshold in _CANDIDATES:
        _, _, f1 = matches.rates(label, threshold)
        scores.append(weighted_f1(f1))
    if not any(scores):
        return DEFAULT_THRESHOLD
    # The middle of a broad peak carries over to new pages better than a narrow spike does.
    smoothed = np.convolve(np.pad(scores, 2, mode="edge"), [1, 2, 3, 2, 1], mode="valid")
    peak = np.flatnonzero(smoothed >= smoothed.max() - 1e-9)
    return float(_CANDIDATES[peak[len(peak) // 2]])
