"""Choosing score thresholds. This takes validation pages, never test pages."""

from collections.abc import Sequence

import numpy as np

from dataset_registry import Dataset
from sparsedoc.evaluation.evaluation import Evaluation, Pairs
from sparsedoc.evaluation.metrics.matching import Matches, weighted_f1
from sparsedoc.inference.detections import DEFAULT_THRESHOLD, Detections

_CANDIDATES = np.linspace(0.05, 0.95, 37).round(3)
_ENOUGH_OBJECTS = 10  # Fewer than this would fit a class's own threshold to chance.


def choose_thresholds(
    classes: Sequence[str],
    datasets: Sequence[Dataset],
    raw: Sequence[Sequence[Detections]],
    mapping: Pairs = (),
) -> list[float]:
    """Each class's threshold with the best weighted F1, averaged over the datasets that label it."""
    chosen = np.full((len(datasets), len(classes)), np.nan)
    for row, truth, detections in zip(chosen, datasets, raw, strict=True):
        evaluation = Evaluation.of(truth, detections, classes, [_CANDIDATES[0]] * len(classes), mapping)
        best = dict(zip(evaluation.truth.classes, _best_thresholds(evaluation.matches), strict=True))
        row[:] = [
            best[evaluation.mapping[name]] if name in evaluation.mapping else np.nan for name in classes
        ]
    chosen[:, np.isnan(chosen).all(0)] = np.nanmean(chosen)
    return np.nanmean(chosen, axis=0).round(3).tolist()


def _best_thresholds(matches: Matches) -> list[float]:
    def best(label: int | None) -> float:
        quality = np.array([weighted_f1(matches.rates(label, threshold)[2]) for threshold in _CANDIDATES])
        if not quality.any():
            return DEFAULT_THRESHOLD
        # The middle of a broad peak carries over to new pages better than a narrow spike does.
        smooth = np.convolve(np.pad(quality, 2, mode="edge"), [1, 2, 3, 2, 1], mode="valid")
        peak = np.flatnonzero(smooth >= smooth.max() - 1e-9)
        return float(_CANDIDATES[peak[len(peak) // 2]])

    pooled = best(None)
    return [
        best(label) if count >= _ENOUGH_OBJECTS else pooled for label, count in enumerate(matches.true_counts)
    ]
