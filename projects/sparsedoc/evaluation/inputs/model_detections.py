"""Running a model on labelled pages."""

from contextlib import closing
from pathlib import Path

import numpy as np

from dataset_registry import ClassChoice, Dataset, ReadOptions, read_dataset
from dataset_registry.problems import raise_or_warn
from sparsedoc.common.parallel import prefetch_map
from sparsedoc.documents.images import Size
from sparsedoc.documents.labelled import read_labelled_page
from sparsedoc.evaluation.class_mapping import Pairs, check_mapping, class_mapping
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.loading import Machine, load_runtime
from sparsedoc.inference.runtime import Runtime


def detect_share(runtime: Runtime, dataset: Dataset, rank: int = 0, ranks: int = 1) -> dict[int, Detections]:
    """Returns the bare model's top detections on this rank's share of the pages, by index."""

    def detect(page: int) -> Detections:
        size = Size(*dataset.pages.sizes[page].tolist())
        return runtime.detect(read_labelled_page(dataset.pages.files[page], size, runtime.card.short_side))

    by_size = np.lexsort(dataset.pages.sizes.T)  # So that batches fill up.
    pages = by_size[rank::ranks].tolist()
    with closing(prefetch_map(detect, pages, runtime.pages_in_flight)) as detections:
        return dict(zip(pages, detections, strict=True))


def detect_all(runtime: Runtime, dataset: Dataset) -> list[Detections]:
    """Returns the bare model's top detections on each page."""
    return [found for _, found in sorted(detect_share(runtime, dataset).items())]


def evaluate_exported(
    model: Path, annotations: str, images: Path | None, choice: ClassChoice, mapping: Pairs
) -> Evaluation:
    """Runs an exported model on a dataset's test split, or on all of it if it has no splits."""
    runtime = load_runtime(model, Machine())
    card = runtime.card
    (truth,) = choice.apply([read_dataset(annotations, ReadOptions(images), "test")])
    raise_or_warn(truth.source, truth.problems)
    check_mapping(card.classes, [truth], mapping)
    class_mapping(card.classes, truth, mapping)  # Fails now rather than after the last page.
    return Evaluation.from_detections(
        truth, detect_all(runtime, truth), card.classes, card.thresholds, mapping
    )
