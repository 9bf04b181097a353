"""A detector's output on one dataset, over the classes that the two share."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from dataset_registry import Dataset
from dataset_registry.dataset import Objects, Pages
from dataset_registry.strings import Strings
from sparsedoc.common.errors import InputError, check_format_version
from sparsedoc.evaluation.class_mapping import Pairs, class_mapping
from sparsedoc.evaluation.metrics.average_precision import precision_curves
from sparsedoc.evaluation.metrics.matching import Matches, match_detections
from sparsedoc.evaluation.settings import ScoringSettings
from sparsedoc.inference.detections import Detections, select_detections

FORMAT_VERSION = 1
_USUAL_SETTINGS = ScoringSettings()


@dataclass(frozen=True)
class Evaluation:
    """A dataset and the detections on it, from which every figure is computed."""

    truth: Dataset
    raw: Sequence[Detections]  # each page's top detections, labelled with `truth`'s classes
    thresholds: Sequence[float]
    mapping: Mapping[str, str]  # see `class_mapping`
    unscored: Mapping[str, list[str]]  # the classes that only the "model" or only the "dataset" has
    settings: ScoringSettings = _USUAL_SETTINGS

    @classmethod
    def from_detections(
        cls,
        truth: Dataset,
        raw: Sequence[Detections],
        classes: Sequence[str],
        thresholds: Sequence[float],
        given: Pairs = (),
        settings: ScoringSettings = _USUAL_SETTINGS,
    ) -> "Evaluation":
        """Keeps the classes that both sides have. `raw` is labelled with the detector's own `classes`."""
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
        return cls(truth.with_classes(shared), raw, lowest, mapping, unscored, settings)

    @cached_property
    def curves(self) -> np.ndarray:
        """The precision that AP averages; see `precision_curves`."""
        return precision_curves(self.truth, self.raw, self.settings.max_detections)

    @cached_property
    def selected(self) -> list[Detections]:
        """Each page's detections after selection and thresholds."""
        thresholds = np.asarray(self.thresholds)
        return [select_detections(page, thresholds, self.settings.selection) for page in self.raw]

    @cached_property
    def matches(self) -> Matches:
        """The selected detections, matched to the true objects at each IoU."""
        return match_detections(self.truth, self.selected)

    def save(self, file: BinaryIO) -> None:
        """Keeps all that is needed to score again, and no folder names."""
        pages, rows = self.truth.object_index()
        header = {
            "format_version": FORMAT_VERSION,
            "classes": self.truth.classes,
            "thresholds": self.thresholds,
            "settings": asdict(self.settings),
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
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Evaluation":
        """Reads what `save` wrote."""
        try:
            with np.load(path, allow_pickle=False) as stored:
                header = json.loads(stored["header"].tobytes())
                check_format_version(path, header["format_version"], FORMAT_VERSION)
                settings = msgspec.convert(header.get("settings", {}), ScoringSettings)
                files = Strings.of(header["files"])
                classes = tuple(header["classes"])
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
        return cls(truth, raw, header["thresholds"], {name: name for name in classes}, {}, settings)
