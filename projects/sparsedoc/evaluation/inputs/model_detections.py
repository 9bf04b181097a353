"""Running a model on labelled pages."""

from contextlib import closing
from pathlib import Path

import numpy as np

from dataset_registry import ClassChoice, Dataset, ReadOptions, read_dataset
from dataset_registry.problems import raise_or_warn
from sparsedoc.common.parallel import prefetch_map
from sparsedoc.documents.images import Size
from sparsedoc.documents.labelled import labelled_page, read_labelled_page
from sparsedoc.evaluation.class_mapping import Pairs, check_mapping, class_mapping
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.settings import ScoringSettings
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.loading import Machine, load_runtime
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.pipeline import Pipeline
from sparsedoc.pipeline.selection import Selection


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


def predict_all(runtime: Runtime, dataset: Dataset) -> list[Detections]:
    """Returns the objects that `predict` gives on each page, in the units of its annotation."""
    pipeline = Pipeline.for_model(runtime, Selection.from_card(runtime.card))

    def predict(index: int) -> Detections:
        size = Size(*dataset.pages.sizes[index].tolist())
        page = pipeline.process(labelled_page(dataset.pages.files[index], size))
        boxes = np.array([item.box for item in page.objects], float).reshape(-1, 4)
        return Detections(
            boxes * ((size.width / page.width, size.height / page.height) * 2),
            np.array([item.score for item in page.objects], float),
            np.array([runtime.card.classes.index(item.label) for item in page.objects], int),
        )

    return list(prefetch_map(predict, range(len(dataset)), pipeline.pages_in_flight))


def evaluate_model(
    model: Path,
    annotations: str,
    images: Path | None,
    choice: ClassChoice,
    mapping: Pairs,
    bare: bool = False,
) -> Evaluation:
    """Runs a model on a dataset's test split, or on all of it if it has no splits.

    Args:
        bare: score the model's top detections from one look, as training does, not what `predict` gives.
    """
    runtime = load_runtime(model, Machine())
    card = runtime.card
    (truth,) = choice.apply([read_dataset(annotations, ReadOptions(images), "test")])
    raise_or_warn(truth.source, truth.problems)
    check_mapping(card.classes, [truth], mapping)
    class_mapping(card.classes, truth, mapping)  # Fails now rather than after the last page.
    found = detect_all(runtime, truth) if bare else predict_all(runtime, truth)
    settings = ScoringSettings(selection=card.selection)
    return Evaluation.from_detections(truth, found, card.classes, card.thresholds, mapping, settings)
