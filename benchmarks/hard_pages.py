"""Scores the starter's tables on real pages that are turned, skewed, stacked and cropped.

./run python -m benchmarks.hard_pages MARMOT CTDAR_TRAINING_PAGES DOCLAYNET_PDFS

Each figure is given for the bare model and for the default pipeline. Of cTDaR's training pages it takes the
60 that the starter was not trained on. DOCLAYNET_PDFS is a COCO dataset whose pages are PDFs.
docs/pipeline.md has the results.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import peer
from benchmarks.tables import markdown
from dataset_registry import Dataset, read_dataset
from sparsedoc import Detector, Page
from sparsedoc.documents.geometry import box_centres, points_within, transform_boxes
from sparsedoc.documents.images import Size, read_image
from sparsedoc.documents.opening import open_document
from sparsedoc.documents.resizing import resize
from sparsedoc.inference.detections import box_overlaps

_IOUS = np.array([0.6, 0.7, 0.8, 0.9])
_TIMED_STRIDE = 4  # Every fourth page is timed.


class Labelled(NamedTuple):
    """A page and its true tables."""

    pixels: np.ndarray
    boxes: np.ndarray  # (tables, 4) xyxy


def true_boxes(tables: Dataset, page: int) -> np.ndarray:
    """Returns a page's boxes as (n, 4) xyxy."""
    boxes = tables.objects.boxes[tables.rows_of(page)]
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def plain(dataset: Dataset, label: str = "table") -> Iterator[Labelled]:
    """Yields the pages as they are, with the objects of one class."""
    chosen = dataset.with_classes([label])
    for page, file in enumerate(chosen.pages.files):
        yield Labelled(read_image(Path(file)).pixels, true_boxes(chosen, page))


def turned(dataset: Dataset, quarters: int) -> Iterator[Labelled]:
    """Yields the pages turned clockwise."""
    for pixels, boxes in plain(dataset):
        for _ in range(quarters):
            boxes = transform_boxes(boxes, np.array([(0, -1, len(pixels)), (1, 0, 0)]))
            pixels = cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE)
        yield Labelled(pixels, boxes)


def skewed(dataset: Dataset) -> Iterator[Labelled]:
    """Yields the pages turned by 1 to 5 degrees either way, with the upright boxes around their tables."""
    for index, (pixels, boxes) in enumerate(plain(dataset)):
        height, width = pixels.shape[:2]
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), (-1) ** index * (1 + index % 5), 1)
        pixels = cv2.warpAffine(pixels, matrix, (width, height), borderValue=(255, 255, 255))
        yield Labelled(pixels, transform_boxes(boxes, matrix).clip(0, (width, height) * 2))


def stacked(dataset: Dataset) -> Iterator[Labelled]:
    """Yields each four pages one above the other, at the width of the first."""
    pages = plain(dataset)
    for group in zip(pages, pages, pages, pages, strict=False):
        width = group[0].pixels.shape[1]
        parts: list[np.ndarray] = []
        boxes = []
        for page in group:
            scale = width / page.pixels.shape[1]
            boxes.append(page.boxes * scale + np.multiply((0, 1, 0, 1), sum(map(len, parts))))
            parts.append(resize(page.pixels, Size(width, round(len(page.pixels) * scale))))
        yield Labelled(np.vstack(parts), np.vstack(boxes))


def cropped(dataset: Dataset) -> Iterator[Labelled]:
    """Yields each table cut out with a margin of 0, 4 or 12 pixels."""
    tables = ((pixels, box) for pixels, boxes in plain(dataset) for box in boxes)
    for index, (pixels, box) in enumerate(tables):
        margin = (0, 4, 12)[index % 3]
        left, top, right, bottom = (box + np.multiply(margin, (-1, -1, 1, 1))).round().clip(0).astype(int)
        yield Labelled(pixels[top:bottom, left:right], box[None] - (left, top) * 2)


VARIANTS: dict[str, Callable[[Dataset], Iterator[Labelled]]] = {
    "Plain": plain,
    **{f"Turned by {90 * quarters}°": partial(turned, quarters=quarters) for quarters in (1, 2, 3)},
    "Skewed by 1° to 5°": skewed,
    "Stacked four high": stacked,
    "Cropped to the table": cropped,
}


def found_boxes(page: Page, label: str) -> np.ndarray:
    """Returns a result's objects of one class as (n, 4) xyxy, the best first."""
    return np.array([item.box for item in page.objects if item.label == label]).reshape(-1, 4)


def weighted_f1(truths: Sequence[np.ndarray], found: Sequence[np.ndarray]) -> float:
    """Returns cTDaR's weighted F1, given each page's true and found boxes."""
    matches = np.zeros(len(_IOUS))
    for true, own in zip(truths, found, strict=True):
        _, iou = box_overlaps(true[:, None], own)
        # At these IoUs, a box can match only one of two tables that do not overlap.
        matches += (iou.max(1, initial=0)[:, None] >= _IOUS).sum(0)
    f1 = 2 * matches / (sum(map(len, truths)) + sum(map(len, found)))
    return 100 * float(f1 @ _IOUS / _IOUS.sum())


def score_variant(detector: Detector, pages: Iterator[Labelled], bare: bool, label: str = "table") -> float:
    """Returns the weighted F1 of one class's objects that the detector finds on these pages."""
    truths = []

    def pixels() -> Iterator[np.ndarray]:
        for page in pages:
            truths.append(page.boxes)
            yield page.pixels

    found = [found_boxes(page, label) for page in detector.predict(pixels(), bare=bare)]
    return weighted_f1(truths, found)


def other_class(detector: Detector, marmot: Dataset, label: str) -> list[str]:
    """Returns the row that shows what snapping does to a class other than tables."""
    scores = (score_variant(detector, plain(marmot, label), bare, label) for bare in (True, False))
    return [f"Weighted F1 of Marmot's {label}s", *(f"{score:.1f}" for score in scores)]


def exact_tables(detector: Detector, dataset: Dataset, bare: bool) -> str:
    """Says how many of the tables that are found at IoU 0.5 hold exactly the true box's characters."""
    tables = dataset.with_classes(["table"])
    outcomes = []
    for index, page in enumerate(detector.predict(list(tables.pages.files), bare=bare)):
        text = open_document(page.source).text_layer(1)
        assert text is not None
        centres = box_centres(text.characters.boxes)
        found = found_boxes(page, "table")
        for true in true_boxes(tables, index):
            _, iou = box_overlaps(true, found)
            if iou.max(initial=0) >= 0.5:
                held = points_within(centres, found[iou.argmax()])
                outcomes.append(np.array_equal(held, points_within(centres, true)))
    return f"{sum(outcomes)} of {len(outcomes)} ({np.mean(outcomes):.0%})"


def milliseconds(detector: Detector, files: Sequence[str]) -> list[str]:
    """Returns the median time a page of the bare model and of the pipeline, which take turns."""
    files = files[::_TIMED_STRIDE]
    times: dict[bool, list[float]] = {True: [], False: []}
    for bare in [True, False] * 3:
        start = time.perf_counter()
        count = sum(1 for _ in detector.predict(files, bare=bare))
        times[bare].append(1000 * (time.perf_counter() - start) / count)
    return [f"{statistics.median(own):.1f}" for own in times.values()]


def main() -> None:
    """Prints the tables of docs/pipeline.md."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("marmot", "ctdar", "doclaynet"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    from tools.ctdar_split import ctdar_split  # It imports PyTorch, which takes seconds.

    detector = Detector.load(device="cpu")
    marmot = read_dataset(options.marmot)
    datasets = (marmot, ctdar_split(options.ctdar)[1])
    pdfs = read_dataset(options.doclaynet)
    rows = []
    for name, variant in VARIANTS.items():
        scores = (
            score_variant(detector, variant(pages), bare) for pages in datasets for bare in (True, False)
        )
        rows.append([name, *(f"{score:.1f}" for score in scores)])
    print(peer.processor())
    print(markdown(["Weighted F1", "Marmot, bare", "pipeline", "cTDaR, bare", "pipeline"], rows), end="\n\n")
    rows = [
        [
            "Tables with exactly their characters",
            *(exact_tables(detector, pdfs, bare) for bare in (True, False)),
        ],
        *(other_class(detector, marmot, label) for label in ("figure", "formula")),
        ["Milliseconds a page, Marmot's images", *milliseconds(detector, list(marmot.pages.files))],
        ["Milliseconds a page, DocLayNet's PDFs", *milliseconds(detector, list(pdfs.pages.files))],
    ]
    print(markdown(["", "Bare", "Pipeline"], rows))


if __name__ == "__main__":
    main()
