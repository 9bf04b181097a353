"""Holding out validation pages where the user gives none."""

import logging
from pathlib import Path

import numpy as np
from detectron2.config import CfgNode

from dataset_registry import Dataset
from dataset_registry.first_release import guessed_document
from dataset_registry.grouping import pattern_matches
from dataset_registry.splitting import assign_sides, parts_of, shuffled_ranks, split_dataset

logger = logging.getLogger(__name__)
SPLIT_VERSION = 2
_MAX_VALIDATION_PAGES = 2000
_FEWEST_PAGES_TO_SPLIT = 10


def cut_validation(cfg: CfgNode, dataset: Dataset, version: int = SPLIT_VERSION) -> tuple[Dataset, Dataset]:
    """Returns the pages to train on and those to validate on. A very small dataset serves as both.

    Args:
        version: the way of splitting that the run began with, which it must keep when it resumes.
    """
    if len(dataset) >= _FEWEST_PAGES_TO_SPLIT:
        wanted = min(max(1, round(cfg.DATASETS.VAL_FRACTION * len(dataset))), _MAX_VALIDATION_PAGES)
        if version == 1:
            train, val = split_as_version_1(dataset, wanted)
        else:
            train, val = split_dataset(dataset, [wanted], pattern=_pattern_for(cfg, dataset))
        if val.objects_per_page().any():
            return train, val
    logger.warning("%s: too small to spare any pages, so validation uses the training pages.", dataset.source)
    return dataset, dataset


def _pattern_for(cfg: CfgNode, dataset: Dataset) -> str:
    """One pattern serves all of a run's datasets, so with several it need not fit each."""
    pattern = cfg.DATASETS.GROUP_BY
    if pattern and len(cfg.DATASETS.TRAIN) > 1 and not pattern_matches(dataset, pattern):
        logger.warning("%s: DATASETS.GROUP_BY matches none of its pages.", dataset.source)
        return ""
    return pattern


def split_as_version_1(dataset: Dataset, wanted: int) -> list[Dataset]:
    """Splits as version 1 did, which knew documents only by their ids and by a number ending their names."""
    pages = dataset.pages
    names = [own or guessed_document(file) for own, file in zip(pages.documents, pages.files, strict=True)]
    documents = shuffled_ranks(names, seed=0)
    if np.bincount(documents).min() > min(4 * wanted, len(dataset) / 2):
        documents = shuffled_ranks([Path(file).name for file in pages.files], seed=0)
    return parts_of(dataset, assign_sides(dataset, documents, [wanted]), 2)
