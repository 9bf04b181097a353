"""A detector's output on one dataset, over the classes that the two share."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from dataset_registry import Dataset
from dataset_registry.dataset import Objects, Pages
from dataset_registry.strings import Strings
from sparsedoc.common.class_names import class_key, class_positions, distinct_classes
from sparsedoc.common.errors import InputError, check_format_version, some_of
from sparsedoc.common.files import atomic_file
from sparsedoc.evaluation.metrics.average_precision import precision_curves
from sparsedoc.evaluation.metrics.matching import Matches, match_detections
from sparsedoc.inference.detections import Detections, select_detections

FORMAT_VERSION = 1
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
    """The dataset's class for each of a detector's: the one of its name, unless `given` pairs them."""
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


@dataclass(frozen=True)
class Evaluation:
    truth: Dataset
    raw: Sequence[Detections]  # each page's top detections, labelled with `truth`'s classes
    thresholds: Sequence[float]
    mapping: Mapping[str, str]  # see `class_mapping`
    unscored: Mapping[str, list[str]]  # the classes that only the "model" or only the "dataset" has

    @classmethod
    def of(
        cls,
        truth: Dataset,
        raw: Sequence[Detections],
        classes: Sequence[str],
        thresholds: Sequence[float],
        given: Pairs = (),
    ) -> "Evaluation":
        """`raw` is labelled with the detector's own `classes`."""
        mapping = class_mapping(classes, truth, given)
        shared = [name for name in truth.classes if name in mapping.values()]
        positions = np.array([shared.index(mapping[name]) if name in mapping else -1 for name in classes])
        if not np.array_equal(positions, np.arange(len(classes))):
            relabelled = (page._replace(labels=positions[page.labels]) for page in raw)
            raw = [page.take(page.labels >= 0) for page in relabelled]
        lowest = [float(np.min(np.asarray(thresholds)[positions == index])) for index in range(len(shared))]
        unscored = {
            "model": [name for name in classes if name not in mapping],
            "dataset": [name for name in truth.classes if name not in shared],
        }
        return cls(truth.with_classes(shared), raw, lowest, mapping, unscored)

    @cached_property
    def curves(self) -> np.ndarray:
        return precision_curves(self.truth, self.raw)

    @cached_property
    def selected(self) -> list[Detections]:
        thresholds = np.asarray(self.thresholds)
        return [select_detections(page, thresholds) for page in self.raw]

    @cached_property
    def matches(self) -> Matches:
        return match_detections(self.truth, self.selected)

    def save(self, path: Path) -> None:
        """Keeps all that is needed to score again, and no folder names."""
        pages, rows = self.truth.object_index()
        header = {
            "format_version": FORMAT_VERSION,
            "classes": self.truth.classes,
            "thresholds": self.thresholds,
            "ids": list(self.truth.pages.ids),
            "files": [Path(file).name for file in self.truth.pages.files],
        }
        arrays = {
            name: getattr(self.truth.objects, name)[rows] for name in ("boxes", "labels", "crowds", "areas")
        }
        arrays |= {
            f"found_{name}": np.concatenate(column)
            for name, column in zip(Detections._fields, zip(*self.raw, strict=True), strict=True)
        }
        arrays |= {
            "pages": pages,
            "found_counts": np.array([len(page.scores) for page in self.raw]),
            "sizes": self.truth.pages.sizes,
        }
        with atomic_file(path) as file:
            np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Evaluation":
        try:
            with np.load(path, allow_pickle=False) as stored:
                header = json.loads(stored["header"].tobytes())
                check_format_version(path, header["format_version"], FORMAT_VERSION)
                files, classes = Strings.of(header["files"]), tuple(header["classes"])
                edges = np.searchsorted(stored["pages"], np.arange(len(files) + 1))
                pages = Pages(
                    Strings.of(header["ids"]),
                    files,
                    files,
                    stored["sizes"],
                    np.stack([edges[:-1], edges[1:]], 1),
                )
                objects = Objects(
                    stored["boxes"], stored["labels"], stored["crowds"], stored["areas"], Strings.of([])
                )
                found = Detections(*(stored[f"found_{name}"] for name in Detections._fields))
                raw = found.split(stored["found_counts"])
        except InputError:
            raise
        except Exception as error:  # A damaged archive fails in many ways.
            raise InputError(f"{path}: damaged ({error})") from error
        truth = Dataset(str(path), classes, tuple(range(len(classes))), pages, objects)
        return cls(truth, raw, header["thresholds"], {name: name for name in classes}, {})
