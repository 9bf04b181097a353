"""Gathering the scores that `results.json` holds for a dataset."""

from typing import Any

import numpy as np

from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.metrics.average_precision import IOU_THRESHOLDS
from sparsedoc.evaluation.metrics.matching import Matches, weighted_f1

Scores = dict[str, Any]


def score(evaluation: Evaluation) -> Scores:
    """Returns a dataset's scores, overall and for each class.

    Scores run from 0 to 100. An AP is None where there is no true object to find.
    """
    truth = evaluation.truth
    curves = evaluation.curves
    matches = evaluation.matches
    per_class = {
        name: {
            "objects": int(matches.true_counts[label]),
            "threshold": float(evaluation.thresholds[label]),
            **_metrics(curves[..., label], matches, label),
        }
        for label, name in enumerate(truth.classes)
    }
    return {
        "source": truth.source,
        "pages": len(truth),
        **_metrics(curves, matches, None),
        "classes": per_class,
        "class_mapping": evaluation.mapping,
        "unscored_classes": evaluation.unscored,
    }


def _metrics(curves: np.ndarray, matches: Matches, label: int | None) -> Scores:
    """Returns the scores of one class, or of all. The first axis of `curves` is the IoU threshold."""
    precision, recall, f1 = matches.rates(label)
    curves_by_iou = dict(zip(IOU_THRESHOLDS.tolist(), curves, strict=True))
    return {
        "AP": _mean_percent(curves),
        "AP50": _mean_percent(curves_by_iou[0.5]),
        "AP75": _mean_percent(curves_by_iou[0.75]),
        "weighted_F1": 100 * float(weighted_f1(f1)),
        "precision": _percent_by_iou(precision),
        "recall": _percent_by_iou(recall),
        "F1": _percent_by_iou(f1),
    }


def _mean_percent(values: np.ndarray) -> float | None:
    if np.isnan(values).all():
        return None
    return 100 * float(np.nanmean(values))


def _percent_by_iou(values: np.ndarray) -> dict[str, float]:
    return {f"{iou:.2f}": 100 * float(value) for iou, value in zip(IOU_THRESHOLDS, values, strict=True)}
