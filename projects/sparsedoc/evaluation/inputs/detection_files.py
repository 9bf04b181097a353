"""Reading detections that any tool has written: COCO results, or JSON Lines with a line for each page."""

import codecs
import json
import logging
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from dataset_registry import Dataset
from dataset_registry.formats.coco import Category, Id, Image, plain_id
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.documents.labelled import page_reference
from sparsedoc.evaluation.inputs.page_lookup import NamedPage, locate_pages, look_up
from sparsedoc.inference.detections import Detections
from sparsedoc.schema.result import Box, PageResult, parse_outside_page

logger = logging.getLogger(__name__)


class _Result(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: Box
    score: float


class _ResultsAsDataset(msgspec.Struct):
    annotations: list[_Result]
    categories: list[Category]
    images: list[Image] | None = None


class _Found(NamedTuple):
    pages: np.ndarray  # each detection's page in the truth
    detections: Detections
    classes: list[str]
    listed: np.ndarray  # the truth's pages that the file has an entry for


def is_json_lines(path: Path) -> bool:
    """Whether the file has a line for each page, rather than COCO results."""
    return path.suffix.lower() == ".jsonl"


def read_detections(path: Path, truth: Dataset) -> tuple[list[Detections], list[str]]:
    """Returns the detections on each of `truth`'s pages, and the class names that their labels refer to."""
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    parse, convert = (_parse_lines, _from_lines) if is_json_lines(path) else (_parse_coco, _from_coco)
    try:
        parsed: Any = parse(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {_complaint(path, content, error)}") from error
    found = convert(path, parsed, truth)
    _check_boxes(path, truth, found)
    _check_coverage(path, truth, found.listed)
    by_page = found.detections.take(np.argsort(found.pages, kind="stable"))
    return by_page.split(np.bincount(found.pages, minlength=len(truth))), found.classes


def _parse_coco(content: bytes) -> list[_Result] | _ResultsAsDataset:
    return msgspec.json.decode(content, type=list[_Result] | _ResultsAsDataset, strict=False)


def _parse_lines(content: bytes) -> list[PageResult]:
    lines = []
    for number, line in enumerate(content.splitlines(), 1):
        try:
            if line.strip():
                lines.append(parse_outside_page(line))
        except ValueError as error:
            raise ValueError(f"line {number}: {getattr(error, 'msg', error)}") from error
    return lines


def _complaint(path: Path, content: bytes, error: Exception) -> str:
    if re.search(rb"[:,\[]\s*-?(NaN|Infinity)\b", content):
        return "holds NaN or Infinity in place of a number"
    if is_json_lines(path):
        return f"not JSON Lines of pages, in UTF-8 ({error})"
    return f"not COCO results in UTF-8 ({error}); a file with a line for each page must end in .jsonl"


def _from_coco(path: Path, content: list[_Result] | _ResultsAsDataset, truth: Dataset) -> _Found:
    if isinstance(content, list):  # Bare results use the truth's own ids.
        content = _ResultsAsDataset(content, list(map(Category, truth.class_ids, truth.classes)))
    results = content.annotations
    if content.images is None:
        ids = [json.loads(own) for own in truth.pages.ids]
        pages = np.arange(len(truth))
        scales = None
    else:  # A whole COCO file may number its pages in its own way.
        ids = [image.id for image in content.images]
        named = [
            NamedPage(page_reference(image.file_name, image.page or 1), image.width, image.height)
            for image in content.images
        ]
        pages, scales = locate_pages(path, truth, named)
    entries = _by_id(path, truth, "image ids", [result.image_id for result in results], ids)
    class_ids = [category.id for category in content.categories]
    labels = _by_id(path, truth, "category ids", [result.category_id for result in results], class_ids)
    boxes = np.fromiter(chain.from_iterable([result.bbox for result in results]), np.float64).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    if scales is not None:
        boxes *= scales[entries]
    detections = Detections(boxes, np.array([result.score for result in results]), labels)
    classes = [str(category.name) for category in content.categories]
    return _Found(pages[entries], detections, classes, pages[entries] if content.images is None else pages)


def _from_lines(path: Path, lines: Sequence[PageResult], truth: Dataset) -> _Found:
    names = {Path(file).name for file in truth.pages.files}

    def reference(line: PageResult) -> str:
        if Path(line.image_file).name in names:
            return line.image_file
        # Other tools number the images of a document too, so only a PDF's or a TIFF's number counts.
        has_pages = line.unit == "pt" or line.source.lower().endswith((".pdf", ".tif", ".tiff"))
        return page_reference(line.source, max(line.page, 1) if has_pages else 1)

    named = [NamedPage(reference(line), line.width, line.height) for line in lines]
    pages, scales = locate_pages(path, truth, named)
    objects = [item for line in lines for item in line.objects]
    counts = [len(line.objects) for line in lines]
    classes = list(dict.fromkeys(item.label for item in objects))
    detections = Detections(
        np.array([item.box for item in objects], np.float64).reshape(-1, 4) * scales.repeat(counts, axis=0),
        np.array([item.score for item in objects]),
        np.array([classes.index(item.label) for item in objects], int),
    )
    return _Found(pages.repeat(counts), detections, classes, pages)


def _by_id(path: Path, truth: Dataset, what: str, used: list[Id], known: Sequence[Id]) -> np.ndarray:
    positions = {plain_id(own): index for index, own in enumerate(known)}
    return look_up(path, truth, what, used, lambda own: positions.get(plain_id(own)), known)


def _check_coverage(path: Path, truth: Dataset, listed: np.ndarray) -> None:
    absent = np.setdiff1d(np.arange(len(truth)), listed)
    if len(absent):
        logger.warning(
            "%s has nothing for %s of the %s pages, so their %s objects count as missed: %s",
            path,
            f"{len(absent):,}",
            f"{len(truth):,}",
            f"{truth.objects_per_page()[absent].sum():,}",
            some_of([Path(truth.pages.files[page]).name for page in absent.tolist()]),
        )


def _check_boxes(path: Path, truth: Dataset, found: _Found) -> None:
    boxes, scores, _ = found.detections
    if not len(boxes):
        return
    faulty = ~np.isfinite(boxes).all(1) | ~np.isfinite(scores) | (boxes[:, 2:] < boxes[:, :2]).any(1)
    if faulty.any():
        file = truth.pages.files[int(found.pages[faulty.argmax()])]
        raise InputError(
            f"{path}: {faulty.sum():,} detections are inverted or not finite, the first on {file}"
        )
    if boxes.max() <= 2:
        raise InputError(
            f"{path}: all boxes lie within 0 to 1, so they are fractions of the "
            "page, but this format takes pixels"
        )
    if (share := (boxes[:, 2:] > 1.05 * truth.pages.sizes[found.pages]).any(1).mean()) > 0.2:
        logger.warning(
            "%s: %.0f%% of the boxes run well past their page. They may be for larger images, or "
            "give corners in place of width and height.",
            path,
            100 * share,
        )
