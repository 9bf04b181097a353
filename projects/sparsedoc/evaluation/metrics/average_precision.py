"""COCO's average precision."""

from collections.abc import Sequence
from typing import Any

import hotcoco
import numpy as np

from dataset_registry import Dataset
from sparsedoc.inference.detections import Detections

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10).round(2)


def precision_curves(truth: Dataset, detections: Sequence[Detections], max_detections: int) -> np.ndarray:
    """Returns COCO's interpolated precision: (IoUs, 101 recalls, classes); NaN for an absent class."""
    evaluation = coco_evaluation(truth, detections, max_detections)
    evaluation.accumulate()
    assert evaluation.eval is not None
    precision = np.asarray(evaluation.eval["precision"])[..., 0, 0]
    return np.where(precision < 0, np.nan, precision)


def coco_evaluation(truth: Dataset, detections: Sequence[Detections], max_detections: int = 100) -> Any:
    """Runs COCO's matching on the best `max_detections` of each class on each page.

    Pages have the ids of `id_ranks`, and classes count from 1.
    """
    pages, rows = truth.object_index()
    ranks = id_ranks(truth)
    objects = truth.objects
    ground = hotcoco.COCO.from_arrays(
        images=[{"id": rank, "width": 1, "height": 1} for rank in range(1, len(truth) + 1)],
        categories=[{"id": label + 1, "name": name} for label, name in enumerate(truth.classes)],
        image_ids=ranks[pages],
        category_ids=objects.labels[rows].astype(np.int64) + 1,
        boxes=objects.boxes[rows],
        area=objects.areas[rows],
        iscrowd=objects.crowds[rows],
    )
    boxes, scores, labels = (
        np.concatenate(column).astype(np.float64) for column in zip(*detections, strict=True)
    )
    found_on = np.repeat(ranks, [len(page.scores) for page in detections])
    table = np.column_stack([found_on, boxes[:, :2], boxes[:, 2:] - boxes[:, :2], scores, labels + 1])
    evaluation = hotcoco.COCOeval(ground, ground.load_res(table), "bbox")
    parameters = evaluation.params
    parameters.areaRng = [[0, 1e10]]
    parameters.areaRngLbl = ["all"]
    parameters.maxDets = [max_detections]
    evaluation.params = parameters
    evaluation.evaluate()
    return evaluation


def id_ranks(truth: Dataset) -> np.ndarray:
    """Numbers the pages from 1 in the order of their ids, which is how pycocotools breaks ties."""
    keys = [(0, int(text), "") if text.lstrip("-").isdigit() else (1, 0, text) for text in truth.pages.ids]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__)) + 1
