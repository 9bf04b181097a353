"""The figures of `results.json`, and the choice of score thresholds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dataset_registry import Dataset
from sparsedoc.evaluation.average_precision import IOU_THRESHOLDS, precision_curves
from sparsedoc.evaluation.matching import Matches, match_detections, weighted_f1
from sparsedoc.files import write_json
from sparsedoc.inference.detections import DEFAULT_THRESHOLD, Detections, select_detections

RESULTS_VERSION = 1
Scores = dict[str, Any]
_CANDIDATES = np.linspace(0.05, 0.95, 37).round(3)
_ENOUGH_OBJECTS = 10  # Fewer than this would fit a class's own threshold to chance.


def score(truth: Dataset, raw: Sequence[Detections], thresholds: Sequence[float]) -> Scores:
    """All figures for one dataset, from 0 to 100; None where there is no true object to find.

    Args:
        raw: the model's top detections for each page, labelled with `truth`'s classes.
    """
    curves = precision_curves(truth, raw)
    matches = match_detections(truth, [select_detections(page, thresholds) for page in raw])
    per_class = {
        name: {
            "objects": int(matches.true_counts[label]),
            "threshold": float(thresholds[label]),
            **_figures(curves[..., label], matches, label),
        }
        for label, name in enumerate(truth.classes)
    }
    return {
        "source": truth.source,
        "pages": len(truth),
        **_figures(curves, matches, None),
        "classes": per_class,
    }


def _figures(curves: np.ndarray, matches: Matches, label: int | None) -> Scores:
    def percent(values: np.ndarray) -> float | None:
        return None if np.isnan(values).all() else 100 * float(np.nanmean(values))

    def by_iou(values: np.ndarray) -> dict[str, float]:
        return {f"{iou:.2f}": 100 * float(value) for iou, value in zip(IOU_THRESHOLDS, values, strict=True)}

    precision, recall, f1 = matches.rates(label)
    return {
        "AP": percent(curves),
        "AP50": percent(curves[0]),
        "AP75": percent(curves[5]),
        "weighted_F1": 100 * float(weighted_f1(f1)),
        "precision": by_iou(precision),
        "recall": by_iou(recall),
        "F1": by_iou(f1),
    }


def choose_thresholds(truth: Dataset, raw: Sequence[Detections]) -> list[float]:
    """Each class's score threshold with the best weighted F1. Give it validation pages, never test pages."""
    lowest = [_CANDIDATES[0]] * len(truth.classes)
    matches = match_detections(truth, [select_detections(page, lowest) for page in raw])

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


def write_results(path: Path, datasets: dict[str, Scores]) -> None:
    write_json(path, {"format_version": RESULTS_VERSION, "datasets": datasets})
