"""Reading detections that any tool has written: COCO results, or JSON Lines with a line for each page."""

import codecs
import json
import logging
import re
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from dataset_registry import Dataset
from dataset_registry.formats.coco import Category, Id, Image, plain_id
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.documents.images import Size
from sparsedoc.inference.detections import Detections

logger = logging.getLogger(__name__)
Box = tuple[float, float, float, float]


class _Result(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: Box
    score: float


class _ResultsAsDataset(msgspec.Struct):
    annotations: list[_Result]
    categories: list[Category]
    images: list[Image] | None = None


class _Object(msgspec.Struct):
    label: str
    score: float
    box: Box


class _Line(msgspec.Struct):
    source: str
    objects: list[_Object]
    width: float | None = None
    height: float | None = None
    image: str = ""  # A picture of the page that was saved beside the file.


class _Found(NamedTuple):
    pages: np.ndarray  # each detection's page in the truth
    detections: Detections
    classes: list[str]


def is_json_lines(path: Path) -> bool:
    return path.suffix.lower() == ".jsonl"


def read_detections(path: Path, truth: Dataset) -> tuple[list[Detections], list[str]]:
    """Each of `truth`'s pages' detections, and the class names that their labels refer to."""
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        parsed: Any = (
            _parse_lines(content)
            if is_json_lines(path)
            else msgspec.json.decode(content, type=list[_Result] | _ResultsAsDataset, strict=False)
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {_complaint(path, content, error)}") from error
    found = (_from_lines if is_json_lines(path) else _from_coco)(path, parsed, truth)
    _check_boxes(path, truth, found)
    by_page = found.detections.take(np.argsort(found.pages, kind="stable"))
    return by_page.split(np.bincount(found.pages, minlength=len(truth))), found.classes


def _parse_lines(content: bytes) -> list[_Line]:
    lines = []
    for number, line in enumerate(content.splitlines(), 1):
        try:  # Not msgspec's own parser, which refuses file names that are not valid Unicode.
            if line.strip():
                lines.append(msgspec.convert(json.loads(line, parse_constant=int), _Line, strict=False))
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
        content = _ResultsAsDataset(
            content, [Category(*pair) for pair in zip(truth.class_ids, truth.classes, strict=True)]
        )
    results = content.annotations
    if content.images is None:
        ids, pages, scales = [json.loads(own) for own in truth.pages.ids], np.arange(len(truth)), None
    else:  # A whole COCO file may number its pages in its own way.
        ids = [image.id for image in content.images]
        pages, scales = _locate(
            path, truth, [(image.file_name, image.width, image.height) for image in content.images]
        )
    entries = _by_id(path, truth, "image ids", [result.image_id for result in results], ids)
    labels = _by_id(
        path,
        truth,
        "category ids",
        [result.category_id for result in results],
        [c.id for c in content.categories],
    )
    boxes = np.fromiter(chain.from_iterable([result.bbox for result in results]), np.float64).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    if scales is not None:
        boxes *= scales[entries]
    detections = Detections(boxes, np.array([result.score for result in results]), labels)
    return _Found(pages[entries], detections, [str(category.name) for category in content.categories])


def _from_lines(path: Path, lines: Sequence[_Line], truth: Dataset) -> _Found:
    names = {Path(file).name for file in truth.pages.files}
    entries = [
        (line.image if Path(line.image).name in names else line.source, line.width, line.height)
        for line in lines
    ]
    pages, scales = _locate(path, truth, entries)
    objects, counts = [item for line in lines for item in line.objects], [len(line.objects) for line in lines]
    classes = list(dict.fromkeys(item.label for item in objects))
    boxes = np.array([item.box for item in objects], np.float64).reshape(-1, 4) * scales.repeat(
        counts, axis=0
    )
    labels = np.array([classes.index(item.label) for item in objects], int)
    return _Found(
        pages.repeat(counts), Detections(boxes, np.array([item.score for item in objects]), labels), classes
    )


def _locate(
    path: Path, truth: Dataset, entries: Sequence[tuple[str, float | None, float | None]]
) -> tuple[np.ndarray, np.ndarray]:
    """The truth's page for each (file, width, height), and the factors that scale xyxy boxes to it."""
    by_name: dict[str, list[int]] = {}
    for index, file in enumerate(truth.pages.files):
        by_name.setdefault(Path(file).name, []).append(index)

    def find(source: str) -> int | None:
        """By file name, and where pages share one, by as many of the folders above it as it takes."""
        parts = Path(source.replace("\\", "/")).parts
        found = by_name.get(parts[-1], []) if parts else []
        for depth in range(2, len(parts) + 1):
            if len(found) > 1:
                found = [
                    index
                    for index in found
                    if Path(truth.pages.files[index]).parts[-depth:] == parts[-depth:]
                ]
        return found[0] if len(found) == 1 else None

    pages = _look_up(path, truth, "pages", [source for source, _, _ in entries], find, list(by_name))
    if len(set(pages.tolist())) < len(pages):
        raise InputError(
            f"{path}: has several entries for {truth.pages.files[int(np.bincount(pages).argmax())]}"
        )
    scales = np.ones((len(entries), 4))
    for scale, (source, width, height), (true_width, true_height) in zip(
        scales, entries, truth.pages.sizes[pages].tolist(), strict=True
    ):
        if width and height and true_width:
            is_sane = 0 < width < 1e9 and 0 < height < 1e9
            true_size = Size(true_width, true_height)
            if not (is_sane and true_size.has_shape_of(Size(round(100 * width), round(100 * height)))):
                raise InputError(
                    f"{path}: gives {source} as {width:g}×{height:g}, but it is {true_width}×{true_height}"
                )
            scale[:] = (true_width / width, true_height / height) * 2
    return pages, scales


def _by_id(path: Path, truth: Dataset, what: str, used: list[Id], known: Sequence[Id]) -> np.ndarray:
    positions = {plain_id(own): index for index, own in enumerate(known)}
    return _look_up(path, truth, what, used, lambda own: positions.get(plain_id(own)), known)


def _look_up(
    path: Path,
    truth: Dataset,
    what: str,
    keys: list[Any],
    find: Callable[[Any], int | None],
    known: Sequence[object],
) -> np.ndarray:
    found = {key: find(key) for key in dict.fromkeys(keys)}
    if unknown := [key for key, index in found.items() if index is None]:
        raise InputError(
            f"{path}: has detections for {what} that {truth.source} does not have: {some_of(unknown, 5)}. "
            f"The known ones are {some_of(known, 5)}"
        )
    return np.fromiter(map(found.__getitem__, keys), np.int64, len(keys))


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
