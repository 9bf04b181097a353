"""Pairing a detector's classes with a dataset's."""

from collections.abc import Sequence

import numpy as np

from dataset_registry import Dataset
from sparsedoc.common.class_names import class_key, class_positions, distinct_classes
from sparsedoc.common.errors import InputError, some_of

NOT_SCORED = "none"  # As the target of a pair, leaves a detector's class out.
Pairs = Sequence[tuple[str, str]]


def check_mapping(classes: Sequence[str], datasets: Sequence[Dataset], given: Pairs) -> None:
    """Both names of each pair must exist, though a dataset's class need be in only one of them."""
    theirs = distinct_classes(name for dataset in datasets for name in dataset.classes)
    for own, target in given:
        if class_positions([own], classes)[0] < 0:
            raise InputError(f"--map: the detector has no class {own!r}, only {some_of(classes, 20)}")
        if class_positions([target], [*theirs, NOT_SCORED])[0] < 0:
            raise InputError(f"--map: no dataset has a class {target!r}, only {some_of(theirs, 20)}")


def class_mapping(classes: Sequence[str], truth: Dataset, given: Pairs = ()) -> dict[str, str]:
    """Returns the dataset's class for each of a detector's: that of its name, unless `given` pairs it."""
    targets = {class_key(own): theirs for own, theirs in given}
    wanted = [targets.get(class_key(name), name) for name in classes]
    # A target that this dataset lacks may be meant for another of the run's datasets.
    positions = np.array([class_positions(names, truth.classes) for names in (wanted, classes)])
    dropped = np.array([class_key(name) == NOT_SCORED for name in wanted], bool)
    positions = np.where((positions[0] >= 0) | dropped, positions[0], positions[1])
    mapping = {
        name: truth.classes[position]
        for name, position in zip(classes, positions, strict=True)
        if position >= 0
    }
    if not mapping:
        raise InputError(
            f"{truth.source}: has no class in common with the model. It has {some_of(truth.classes, 8)}; "
            f"the model has {some_of(classes, 8)}. --map MODEL_CLASS=DATASET_CLASS pairs them"
        )
    return mapping
