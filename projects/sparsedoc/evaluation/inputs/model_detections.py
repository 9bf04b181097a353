"""Running a model on labelled pages."""

from pathlib import Path

import numpy as np

from dataset_registry import ClassChoice, Dataset, ReadOptions, read_dataset
from dataset_registry.problems import raise_or_warn
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Picture, Size, read_image
from sparsedoc.evaluation.evaluation import Evaluation, Pairs, check_mapping, class_mapping
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.loading import Machine, load_runtime
from sparsedoc.inference.runtime import Runtime


def detect_share(runtime: Runtime, dataset: Dataset, rank: int = 0, ranks: int = 1) -> dict[int, Detections]:
    """The raw top detections of this rank's share of the pages, by index."""

    def read(page: int) -> Picture:
        return read_image(
            Path(dataset.pages.files[page]),
            Size(*dataset.pages.sizes[page].tolist()),
            runtime.card.short_side,
        )

    detections = {}
    by_size = np.lexsort(dataset.pages.sizes.T)  # So that batches fill up.
    for page, found in runtime.detect(by_size[rank::ranks].tolist(), read):
        if isinstance(found, InputError):
            raise found
        detections[page] = found.raw
    return detections


def detect_all(runtime: Runtime, dataset: Dataset) -> list[Detections]:
    return [found for _, found in sorted(detect_share(runtime, dataset).items())]


def evaluate_exported(
    model: Path, annotations: str, images: Path | None, choice: ClassChoice, mapping: Pairs
) -> Evaluation:
    runtime = load_runtime(model, Machine())
    (truth,), card = choice.apply([read_dataset(annotations, ReadOptions(images), "test")]), runtime.card
    raise_or_warn(truth.source, truth.problems)
    check_mapping(card.classes, [truth], mapping)
    class_mapping(card.classes, truth, mapping)  # Fails now rather than after the last page.
    return Evaluation.of(truth, detect_all(runtime, truth), card.classes, card.thresholds, mapping)
