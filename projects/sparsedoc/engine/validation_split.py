"""Holding out validation pages where the user gives none."""

import logging

from detectron2.config import CfgNode

from dataset_registry import Dataset
from dataset_registry.splitting import split_dataset

logger = logging.getLogger(__name__)
SPLIT_VERSION = 2
_MAX_VALIDATION_PAGES = 2000
_FEWEST_PAGES_TO_SPLIT = 10


def cut_validation(cfg: CfgNode, dataset: Dataset, version: int = SPLIT_VERSION) -> tuple[Dataset, Dataset]:
    if len(dataset) >= _FEWEST_PAGES_TO_SPLIT:
        wanted = min(max(1, round(cfg.DATASETS.VAL_FRACTION * len(dataset))), _MAX_VALIDATION_PAGES)
        train, val = split_dataset(dataset, [wanted])
        if val.objects_per_page().any():
            return train, val
    logger.warning("%s: too small to spare any pages, so validation uses the training pages.", dataset.source)
    return dataset, dataset
