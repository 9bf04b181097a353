"""The figures of `results.json`."""

from typing import Any

import numpy as np

from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.metrics.average_precision import IOU_THRESHOLDS
from sparsedoc.evaluation.metrics.matching import Matches, weighted_f1

Scores = dict[str, Any]


def score(evaluation: Evaluation) -> Scores:
    """All figures for one dataset, from 0 to 100; None where there is no true object to find."""
    truth, curves, matches = evaluation.truth, evaluation.curves, evaluation.matches
    per_class = {
        name: {
            "objects": int(matches.true_counts[label]),
            "threshold": float(evaluation.thresholds[label]),
            **_figures(curves[..., label], matches, label),
        }
        for label, name in enumerate(truth.classes)
    }
    return {
        "source": truth.source,
        "pages": len(truth),
        **_figures(curves, matches, None),
        "classes": per_class,
        "class_mapping": evaluation.mapping,
        "unscored_classes": evaluation.unscored,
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
