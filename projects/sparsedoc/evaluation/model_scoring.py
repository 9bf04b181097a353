"""Scoring a model on a dataset whose classes may differ from its own."""

from collections.abc import Sequence

import numpy as np

from dataset_registry import Dataset
from sparsedoc.class_names import class_positions
from sparsedoc.errors import InputError, some_of
from sparsedoc.evaluation.scoring import Scores, choose_thresholds, score
from sparsedoc.inference.detections import Detections


def shared_classes(classes: Sequence[str], truth: Dataset) -> list[str]:
    """The model's classes that the dataset labels."""
    shared = [
        name
        for name, position in zip(classes, class_positions(classes, truth.classes), strict=True)
        if position >= 0
    ]
    if not shared:
        raise InputError(
            f"{truth.source}: has no class in common with the model. It has {some_of(truth.classes, 8)}; "
            f"the model has {some_of(classes, 8)}"
        )
    return shared


def _restricted(
    truth: Dataset, raw: Sequence[Detections], classes: Sequence[str]
) -> tuple[Dataset, list[Detections]]:
    shared = shared_classes(classes, truth)
    positions = np.array(class_positions(classes, shared))
    relabelled = (page._replace(labels=positions[page.labels]) for page in raw)
    return truth.with_classes(shared), [page.take(page.labels >= 0) for page in relabelled]


def score_model(
    truth: Dataset, raw: Sequence[Detections], classes: Sequence[str], thresholds: Sequence[float]
) -> Scores:
    truth, raw = _restricted(truth, raw, classes)
    return score(truth, raw, [thresholds[index] for index in class_positions(truth.classes, classes)])


def thresholds_for(
    classes: Sequence[str], datasets: Sequence[Dataset], raw: Sequence[Sequence[Detections]]
) -> list[float]:
    """Each class's threshold, averaged over the validation sets that label it."""
    chosen = np.full((len(datasets), len(classes)), np.nan)
    for row, truth, detections in zip(chosen, datasets, raw, strict=True):
        truth, detections = _restricted(truth, detections, classes)
        row[class_positions(truth.classes, classes)] = choose_thresholds(truth, detections)
    chosen[:, np.isnan(chosen).all(0)] = np.nanmean(chosen)
    return np.nanmean(chosen, axis=0).round(3).tolist()
