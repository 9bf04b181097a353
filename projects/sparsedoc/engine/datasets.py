"""Opening and checking a run's datasets before any time is spent on training."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog

from dataset_registry import ClassChoice, Dataset, ReadOptions
from dataset_registry.builtin import BUILTIN
from dataset_registry.catalog import open_dataset, register_dataset
from dataset_registry.checking import ImageCheck, overlap_problems
from dataset_registry.problems import raise_or_warn
from dataset_registry.reading import has_split
from sparsedoc.common.class_names import class_positions, distinct_classes
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.engine.validation_split import cut_validation

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunData:
    """Each role's datasets, by the names under which they are registered and reported."""

    train: dict[str, Dataset]
    val: dict[str, Dataset]
    test: dict[str, Dataset]

    @property
    def classes(self) -> list[str]:
        return distinct_classes(name for dataset in self.train.values() for name in dataset.classes)


def training_data(cfg: CfgNode) -> RunData:
    if not cfg.DATASETS.TRAIN:
        raise InputError("there are no training pages; pass --train PATH")
    entries = _entries(cfg, "train", "val", "test")
    if not entries["val"] and all(has_split(entry, "val") for entry in entries["train"]):
        logger.info("Validating on the val split of %s.", some_of(entries["train"]))
        entries["val"] = entries["train"]
    data = RunData(*_open(cfg, entries))
    for name, dataset in data.train.items():
        if not entries["val"]:
            data.train[name], data.val["val" if name == "train" else f"{name}/val"] = cut_validation(
                cfg, dataset
            )
        if cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS:
            data.train[name] = data.train[name].take(np.flatnonzero(data.train[name].objects_per_page()))
    if not any(dataset.objects_per_page().any() for dataset in data.train.values()):
        raise InputError(f"{some_of(cfg.DATASETS.TRAIN)}: no training page has an object")
    for dataset in data.train.values():
        _check_capacity(cfg, dataset)
    validated = [name for dataset in data.val.values() for name in dataset.classes]
    if unseen := [
        name
        for name, position in zip(data.classes, class_positions(data.classes, validated), strict=True)
        if position < 0
    ]:
        logger.warning(
            "The validation pages do not label %s, so the best model is chosen without them.",
            some_of(unseen, 8),
        )
    return _registered(data)


def evaluation_data(cfg: CfgNode) -> RunData:
    if not (cfg.DATASETS.VAL or cfg.DATASETS.TEST):
        raise InputError("there are no pages to evaluate on; pass --test PATH")
    return _registered(RunData({}, *_open(cfg, _entries(cfg, "val", "test"))))


def _entries(cfg: CfgNode, *roles: str) -> dict[str, list[str]]:
    return {role: [str(entry) for entry in cfg.DATASETS[role.upper()]] for role in roles}


def _open(cfg: CfgNode, roles: Mapping[str, Sequence[str]]) -> list[dict[str, Dataset]]:
    """Each role's datasets by name, with the user's choice of classes, after the quick checks."""
    images = Path(cfg.DATASETS.IMAGES) if cfg.DATASETS.IMAGES else None
    opened = {}
    for role, entries in roles.items():
        options = ReadOptions(images, outlines=cfg.MODEL.MASK_ON and role == "train")
        for number, entry in enumerate(entries, 1):
            # A named dataset keeps its name. A path is named after its role.
            is_named = entry in BUILTIN or entry in DatasetCatalog
            name = entry if is_named else role if len(entries) == 1 else f"{role}_{number}"
            opened[role, name] = open_dataset(entry, options, role)
    choice = ClassChoice.parse(cfg.DATASETS.CLASSES, cfg.DATASETS.RENAME)
    chosen = choice.apply(list(opened.values()))
    checks = {key: ImageCheck(dataset, sample=True) for key, dataset in zip(opened, chosen, strict=True)}
    for check in checks.values():
        raise_or_warn(check.dataset.source, [*check.dataset.problems, *check.problems])
    raise_or_warn(
        "the datasets overlap", overlap_problems({name: check for (_, name), check in checks.items()})
    )
    return [{name: check.dataset for (own, name), check in checks.items() if own == role} for role in roles]


def _check_capacity(cfg: CfgNode, dataset: Dataset) -> None:
    options = cfg.MODEL.SparseRCNN
    counts, proposals = dataset.objects_per_page(), options.NUM_PROPOSALS + options.IMAGE_PROPOSALS
    if cfg.MODEL.META_ARCHITECTURE == "SparseRCNN" and counts.max(initial=0) > proposals:
        key = "IMAGE_PROPOSALS" if options.IMAGE_PROPOSALS else "NUM_PROPOSALS"
        logger.warning(
            "%s has %d objects, but the model can find only %d a page (%d pages have more). "
            "Set MODEL.SparseRCNN.%s to %d or more.",
            dataset.pages.files[int(counts.argmax())],
            counts.max(),
            proposals,
            (counts > proposals).sum(),
            key,
            options[key] + counts.max() - proposals,
        )


def _registered(data: RunData) -> RunData:
    for name, dataset in (data.train | data.val | data.test).items():
        register_dataset(f"sparsedoc/{name}", dataset)
    return data
