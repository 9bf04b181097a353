"""Reading detections that any tool has written: COCO results, or JSON Lines with a line for each page."""

import codecs
import json
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from dataset_registry import ClassChoice, Dataset, ReadOptions, read_dataset
from dataset_registry.formats.coco import Category, Id, plain_id
from dataset_registry.problems import Kind, raise_or_warn
from sparsedoc.class_names import class_key, class_positions
from sparsedoc.errors import InputError, some_of
from sparsedoc.evaluation.evaluation import Evaluation, Pairs, class_mapping
from sparsedoc.inference.detections import DEFAULT_THRESHOLD, Detections

Box = tuple[float, float, float, float]


class _Result(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: Box
    score: float


class _ResultsAsDataset(msgspec.Struct):
    annotations: list[_Result]
    categories: list[Category]


class _Object(msgspec.Struct):
    label: str
    score: float
    box: Box


class _Page(msgspec.Struct):
    source: str
    objects: list[_Object]
    width: float | None = None
    height: float | None = None


def read_detections(path: Path, truth: Dataset) -> tuple[list[Detections], list[str]]:
    """Each of `truth`'s pages' detections, and the class names that their labels refer to."""
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        if path.suffix.lower() == ".jsonl":
            return _from_lines(path, msgspec.json.Decoder(_Page, strict=False).decode_lines(content), truth)
        return _from_coco(
            path, msgspec.json.decode(content, type=list[_Result] | _ResultsAsDataset, strict=False), truth
        )
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not COCO results or JSON Lines of pages, in UTF-8 ({error})") from error


def _from_coco(
    path: Path, content: list[_Result] | _ResultsAsDataset, truth: Dataset
) -> tuple[list[Detections], list[str]]:
    if isinstance(content, list):  # Bare results use the truth's own ids.
        results, classes, class_ids = content, list(truth.classes), list(truth.class_ids)
    else:
        results, classes, class_ids = (
            content.annotations,
            [str(c.name) for c in content.categories],
            [c.id for c in content.categories],
        )
    page_index = {plain_id(json.loads(own)): index for index, own in enumerate(truth.pages.ids)}
    class_index = {plain_id(own): index for index, own in enumerate(class_ids)}
    pages = _look_up(
        path,
        truth,
        "image ids",
        [result.image_id for result in results],
        lambda own: page_index.get(plain_id(own)),
    )
    labels = _look_up(
        path,
        truth,
        "category ids",
        [result.category_id for result in results],
        lambda own: class_index.get(plain_id(own)),
    )
    boxes = np.fromiter(chain.from_iterable([result.bbox for result in results]), np.float64).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return _by_page(
        path, truth, pages, Detections(boxes, np.array([result.score for result in results]), labels)
    ), classes


def _from_lines(path: Path, lines: Sequence[_Page], truth: Dataset) -> tuple[list[Detections], list[str]]:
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

    pages = _look_up(path, truth, "pages", [line.source for line in lines], find)
    if len(set(pages.tolist())) < len(pages):
        raise InputError(
            f"{path}: has several lines for {truth.pages.files[int(np.bincount(pages).argmax())]}"
        )
    objects, counts = [item for line in lines for item in line.objects], [len(line.objects) for line in lines]
    classes = list(dict.fromkeys(item.label for item in objects))
    # The truth's other classes count too: a detector that found none of them has missed them.
    classes += [
        name
        for name, position in zip(truth.classes, class_positions(truth.classes, classes), strict=True)
        if position < 0
    ]
    sizes = truth.pages.sizes[pages]
    stated = np.array([(line.width or np.nan, line.height or np.nan) for line in lines]).reshape(-1, 2)
    scales = np.tile(np.nan_to_num(sizes / stated, nan=1.0), 2).repeat(counts, axis=0)
    boxes = np.array([item.box for item in objects], np.float64).reshape(-1, 4) * scales
    found = Detections(
        boxes,
        np.array([item.score for item in objects]),
        np.array([classes.index(item.label) for item in objects], int),
    )
    return _by_page(path, truth, pages.repeat(counts), found), classes


def _look_up(
    path: Path, truth: Dataset, what: str, keys: list[Any], find: Callable[[Any], int | None]
) -> np.ndarray:
    found = {key: find(key) for key in dict.fromkeys(keys)}
    if unknown := [key for key, index in found.items() if index is None]:
        raise InputError(
            f"{path}: has detections for {what} that {truth.source} does not have: {some_of(unknown, 5)}"
        )
    return np.fromiter(map(found.__getitem__, keys), np.int64, len(keys))


def _by_page(path: Path, truth: Dataset, pages: np.ndarray, found: Detections) -> list[Detections]:
    faulty = (
        ~np.isfinite(found.boxes).all(1)
        | ~np.isfinite(found.scores)
        | (found.boxes[:, 2:] < found.boxes[:, :2]).any(1)
    )
    if faulty.any():
        file = truth.pages.files[int(pages[faulty.argmax()])]
        raise InputError(
            f"{path}: {faulty.sum():,} detections are inverted or not finite, the first on {file}"
        )
    return found.take(np.argsort(pages, kind="stable")).split(np.bincount(pages, minlength=len(truth)))


def evaluate_file(
    path: Path,
    annotations: str,
    images: Path | None,
    choice: ClassChoice,
    mapping: Pairs,
    threshold: float | None,
) -> Evaluation:
    truth = read_dataset(annotations, ReadOptions(images), "test")
    # Scoring needs no pixels, as long as the annotations give the pages' sizes.
    raise_or_warn(truth.source, [problem for problem in truth.problems if problem.kind != Kind.MISSING_IMAGE])
    raw, classes = read_detections(path, truth)
    used = np.unique(np.concatenate([page.labels for page in raw])).tolist()
    paired = class_mapping(classes, truth, mapping)
    # Mapping a class to a name that the dataset lacks is how to say that it is not to be scored.
    named = class_positions(classes, [own for own, _ in mapping])
    if unknown := [classes[label] for label in used if classes[label] not in paired and named[label] < 0]:
        raise InputError(
            f"{path}: has detections of classes that {truth.source} does not have: {some_of(unknown, 8)}. "
            f"Pass --map {unknown[0]}=CLASS to score one as another class, or --map "
            f"{unknown[0]}=none to leave it out"
        )
    new_names = {class_key(old): new for old, new in choice.renames}
    mapping = [(own, new_names.get(class_key(theirs), theirs)) for own, theirs in paired.items()]
    if threshold is None:  # JSON Lines hold detections that have already been selected.
        threshold = 0.0 if path.suffix.lower() == ".jsonl" else DEFAULT_THRESHOLD
    return Evaluation.of(choice.apply([truth])[0], raw, classes, [threshold] * len(classes), mapping)
