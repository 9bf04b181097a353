"""Scores and times a layout model beside pymupdf4llm's layout step.

./run python -m benchmarks.layout DOCLAYNET_DEV --model M [--order COCO ...]
"""

import argparse
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import peer
from benchmarks.layout_scores import Found, f1_by_class, order_shares
from dataset_registry import Dataset, read_dataset
from sparsedoc import Detector
from sparsedoc.common.messages import text_table
from sparsedoc.documents.document import PageRef, at_dpi
from sparsedoc.documents.images import Size
from sparsedoc.documents.labelled import labelled_page
from sparsedoc.documents.opening import open_document
from sparsedoc.evaluation.metrics.matching import true_objects
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.layout.roles import role_of
from sparsedoc.pipeline.pipeline import Pipeline
from sparsedoc.pipeline.selection import Selection
from sparsedoc.pipeline.stages.order import order
from sparsedoc.pipeline.stages.orient import orient
from sparsedoc.pipeline.state import PageState
from sparsedoc.schema.result import PageObject

_IMAGE_DPI = 150
_PEER = "pymupdf4llm"


def layout_pipeline(runtime: Runtime) -> Pipeline:
    """Returns the pipeline of `predict`, with the layout stages even if the model's card lacks them."""
    card = runtime.card
    if not card.text_classes:
        texts = tuple(name for name in card.classes if role_of(name) not in ("table", "figure"))
        runtime.card = replace(card, text_classes=texts, reading_order=True)
    return Pipeline.for_model(runtime, Selection.from_card(runtime.card))


def pages_of(truth: Dataset) -> Iterable[PageRef]:
    """Yields a dataset's pages."""
    for file, size in zip(truth.pages.files, truth.pages.sizes.tolist(), strict=True):
        yield labelled_page(file, Size(*size))


def as_images(pages: Iterable[PageRef]) -> Iterable[PageRef]:
    """Yields the same pages as nothing but pixels."""
    for document, number in pages:
        yield PageRef(open_document(document.read(number, at_dpi(_IMAGE_DPI)).pixels), 1)


def predict(pipeline: Pipeline, pages: Iterable[PageRef], truth: Dataset) -> list[Found]:
    """Returns each page's objects, in the units of its annotation."""
    found: list[Found] = []
    for page, size in zip(pipeline.run(pages), truth.pages.sizes, strict=True):
        scale = np.tile(size / (page.width, page.height), 2)
        found.append([(item.label, np.multiply(item.box, scale).tolist()) for item in page.objects])
    return found


def order_true_boxes(pipeline: Pipeline, truth: Dataset) -> list[Found]:
    """Returns each page's true objects, shuffled and then put in order by the pipeline's stage."""
    random = np.random.default_rng(0)
    found: list[Found] = []
    for index, page in enumerate(pages_of(truth)):
        state: PageState = orient(pipeline.read(page))
        scale = np.tile(truth.pages.sizes[index] / state.box[2:], 2)
        boxes, labels, _ = true_objects(truth, index)
        objects = tuple(
            PageObject(truth.classes[labels[one]], 1, tuple(boxes[one] / scale))
            for one in random.permutation(len(boxes))
        )
        ordered = order(replace(state, objects=objects)).objects
        found.append([(item.label, np.multiply(item.box, scale).tolist()) for item in ordered])
    return found


def compare_boxes(pipeline: Pipeline, truth: Dataset, skipped: list[str]) -> None:
    """Prints each class's F1, and the time for a PDF page from opening its file to its objects."""
    files = list(truth.pages.files)
    pipeline.process(PageRef(open_document(files[0]), 1))  # The first page chooses kernels.
    start = time.perf_counter()
    found = {"PDFs": predict(pipeline, (PageRef(open_document(file), 1) for file in files), truth)}
    seconds = {"sparsedoc": (time.perf_counter() - start) / len(files)}
    if "images" not in skipped:
        found["images"] = predict(pipeline, as_images(pages_of(truth)), truth)
    if "peer" not in skipped:
        answer = peer.call("pymupdf_side", "lay_out", files=files)
        found[_PEER] = answer["pages"]
        seconds[_PEER] = answer["seconds"]
    scores = [f1_by_class(truth, pages) for pages in found.values()]
    header = [f"{name} {iou}" for name in found for iou in (0.5, 0.75)]
    rows = [[role, *(f"{f1:.1f}" for own in scores for f1 in own[role])] for role in scores[0]]
    print(text_table([f"F1 on {len(truth)} pages, by IoU", *header], rows))
    print(f"\n{peer.processor()}")
    for name, value in seconds.items():
        print(f"{name}: {1000 * value:.0f} ms a PDF page")


def compare_orders(pipeline: Pipeline, datasets: dict[Path, Dataset]) -> None:
    """Prints the shares of neighbouring pairs that come in the right order, and that stay neighbours."""
    rows = []
    for path, truth in datasets.items():
        sources = {
            "detected": predict(pipeline, pages_of(truth), truth),
            "true": order_true_boxes(pipeline, truth),
        }
        for source, pages in sources.items():
            shares = order_shares(truth, pages)
            rows.append(
                [
                    f"{path}, {source} boxes",
                    f"{shares.in_order:.1f}",
                    f"{shares.adjacent:.1f}",
                    str(shares.pairs),
                ]
            )
    print(f"\n{text_table(['Reading order', 'in order, %', 'adjacent, %', 'pairs'], rows)}")


def _sample(path: Path, count: int | None) -> Dataset:
    truth = read_dataset(path)
    return truth.take(np.linspace(0, len(truth) - 1, min(count or len(truth), len(truth))).astype(int))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("doclaynet", type=Path, help="COCO over one-page PDFs")
    parser.add_argument("--model", required=True)
    parser.add_argument("--order", nargs="+", type=Path, default=[], help="sets annotated in reading order")
    parser.add_argument("--skip", nargs="+", choices=["peer", "images"], default=[])
    parser.add_argument("--pages", type=int, help="the most pages of each set, evenly spaced")
    arguments = parser.parse_args()
    pipeline = layout_pipeline(Detector.load(arguments.model, device="cpu").runtime)
    compare_boxes(pipeline, _sample(arguments.doclaynet, arguments.pages), arguments.skip)
    if arguments.order:
        compare_orders(pipeline, {path: _sample(path, arguments.pages) for path in arguments.order})


if __name__ == "__main__":
    main()
