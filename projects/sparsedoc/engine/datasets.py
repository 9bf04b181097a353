"""Opening and checking a run's datasets before any time is spent on training."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from sparsedoc.common.class_names import classes_not_in, distinct_classes
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.engine.validation_split import SPLIT_VERSION, cut_validation

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunData:
    """Each role's datasets, by the names under which they are registered and reported.

    Attributes:
        kept_classes: the starting model's classes that stay in the model, though no training page has one.
        split_version: the rule by which validation pages are held out; see `cut_validation`.
    """

    train: dict[str, Dataset]
    val: dict[str, Dataset]
    test: dict[str, Dataset]
    kept_classes: list[str] = field(default_factory=list)
    split_version: int = SPLIT_VERSION

    @property
    def labelled_classes(self) -> list[str]:
        """The classes that the model learns from the training pages."""
        return _classes_of(self.train.values())

    @property
    def classes(self) -> list[str]:
        """All classes of the model that is trained, in its order."""
        return [*self.labelled_classes, *self.kept_classes]


def training_data(
    cfg: CfgNode, starting_classes: Sequence[str] = (), split_version: int = SPLIT_VERSION
) -> RunData:
    """Opens the training, validation and test pages, and holds validation pages out if none are given.

    Args:
        starting_classes: the starting model's classes. Those that no training page has are kept,
            unless `DATASETS.CLASSES` leaves them out.
    """
    if not cfg.DATASETS.TRAIN:
        raise InputError("there are no training pages; pass --train PATH")
    entries = _entries(cfg, "train", "val", "test")
    if not entries["val"] and all(has_split(entry, "val") for entry in entries["train"]):
        logger.info("Validating on the val split of %s.", some_of(entries["train"]))
        entries["val"] = entries["train"]
    train, val, test = _open(cfg, entries, starting_classes)
    for name, dataset in train.items():
        if not entries["val"]:
            val_name = "val" if name == "train" else f"{name}/val"
            train[name], val[val_name] = cut_validation(cfg, dataset, split_version)
        if cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS:
            train[name] = train[name].take(np.flatnonzero(train[name].objects_per_page()))
    if not any(dataset.objects_per_page().any() for dataset in train.values()):
        raise InputError(f"{some_of(cfg.DATASETS.TRAIN)}: no training page has an object")

    kept = _kept_classes(cfg, starting_classes, train.values())
    for name, dataset in train.items():
        _check_capacity(cfg, dataset)
        # A file may list a class of which it has no box. That must not teach the model to miss it.
        train[name] = dataset.with_classes(classes_not_in(dataset.classes, kept))
    data = RunData(train, val, test, kept, split_version)
    unvalidated = classes_not_in(data.labelled_classes, _classes_of(val.values()))
    if unvalidated:
        logger.warning(
            "The validation pages do not label %s, so the best model is chosen without them.",
            some_of(unvalidated, 8),
        )
    return _registered(data)


def evaluation_data(cfg: CfgNode) -> RunData:
    """Opens the validation and test pages of a run that only evaluates."""
    if not (cfg.DATASETS.VAL or cfg.DATASETS.TEST):
        raise InputError("there are no pages to evaluate on; pass --test PATH")
    val, test = _open(cfg, _entries(cfg, "val", "test"))
    return _registered(RunData({}, val, test))


def _entries(cfg: CfgNode, *roles: str) -> dict[str, list[str]]:
    return {role: [str(entry) for entry in cfg.DATASETS[role.upper()]] for role in roles}


def _classes_of(datasets: Collection[Dataset]) -> list[str]:
    return distinct_classes(name for dataset in datasets for name in dataset.classes)


def _open(
    cfg: CfgNode, roles: Mapping[str, Sequence[str]], starting_classes: Sequence[str] = ()
) -> list[dict[str, Dataset]]:
    """Returns each role's datasets by name, with the user's choice of classes, after the quick checks."""
    images = Path(cfg.DATASETS.IMAGES) if cfg.DATASETS.IMAGES else None
    opened = {}
    for role, entries in roles.items():
        options = ReadOptions(images, outlines=cfg.MODEL.MASK_ON and role == "train")
        for number, entry in enumerate(entries, 1):
            name = role if len(entries) == 1 else f"{role}_{number}"
            if entry in BUILTIN or entry in DatasetCatalog:  # A named dataset keeps its name.
                name = entry
            opened[role, name] = open_dataset(entry, options, role)
    chosen = _class_choice(cfg, opened.values(), starting_classes).apply(list(opened.values()))

    by_role: dict[str, dict[str, Dataset]] = {role: {} for role in roles}
    checks = {}
    for (role, name), dataset in zip(opened, chosen, strict=True):
        check = ImageCheck(dataset, sample=True)
        raise_or_warn(check.dataset.source, [*check.dataset.problems, *check.problems])
        by_role[role][name] = check.dataset
        has_two_roles = sum(other == name for _, other in opened) > 1
        checks[f"{name} as --{role}" if has_two_roles else name] = check
    raise_or_warn("the datasets overlap", overlap_problems(checks))
    return list(by_role.values())


def _class_choice(
    cfg: CfgNode, datasets: Collection[Dataset], starting_classes: Sequence[str]
) -> ClassChoice:
    """Returns the user's choice among the datasets' classes, without names that only the model has."""
    choice = ClassChoice.parse(cfg.DATASETS.CLASSES, cfg.DATASETS.RENAME)
    if not (choice.keep and starting_classes):
        return choice
    renamed = replace(choice, keep=()).apply(list(datasets))
    only_in_model = classes_not_in(starting_classes, _classes_of(renamed))
    # If nothing is left to train on, the whole choice stays, and is refused with the datasets' classes.
    return replace(choice, keep=classes_not_in(choice.keep, only_in_model) or choice.keep)


def _kept_classes(cfg: CfgNode, starting_classes: Sequence[str], datasets: Collection[Dataset]) -> list[str]:
    if not starting_classes:
        return []
    with_boxes = []
    for dataset in datasets:
        _, rows = dataset.object_index()
        labels = dataset.objects.labels[rows][~dataset.objects.crowds[rows]]
        with_boxes += [dataset.classes[label] for label in np.unique(labels)]
    chosen = ClassChoice.parse(cfg.DATASETS.CLASSES).keep or starting_classes
    dropped = classes_not_in(starting_classes, chosen)
    return classes_not_in(starting_classes, [*with_boxes, *dropped])


def _check_capacity(cfg: CfgNode, dataset: Dataset) -> None:
    options = cfg.MODEL.SparseRCNN
    counts = dataset.objects_per_page()
    proposals = options.NUM_PROPOSALS + options.IMAGE_PROPOSALS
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
