"""Turns any reader's draft into a dataset, checking all formats in the same way."""

import re
from dataclasses import replace

import msgspec
import numpy as np

from dataset_registry.box_checks import check_boxes, check_crowds, check_units, sort_corners
from dataset_registry.dataset import Dataset, Objects, Pages
from dataset_registry.draft import MAX_CLASSES, Draft
from dataset_registry.problems import Kind
from dataset_registry.strings import Strings
from sparsedoc.common.class_names import distinct_classes
from sparsedoc.common.errors import InputError

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")


def assemble(draft: Draft) -> Dataset:
    """Returns the draft as a dataset. What is wrong with single pages or boxes goes into its `problems`."""
    _check_classes(draft)
    _check_pages(draft)
    page_of_object = np.asarray(draft.pages, np.int64)
    order = np.argsort(page_of_object, kind="stable")
    page_of_object = page_of_object[order]
    pages = _pages(draft, page_of_object)
    page_sizes = pages.sizes[page_of_object]
    boxes = np.asarray(draft.boxes, np.float64).reshape(-1, 4)[order]
    with np.errstate(all="ignore"):  # Boxes may hold NaN and infinity, which the checks report.
        sort_corners(draft, boxes, page_of_object, page_sizes)
        if draft.in_pixels:
            check_units(draft, boxes, page_sizes)
        dataset = Dataset(
            source=str(draft.source),
            classes=tuple(draft.class_names),
            class_ids=tuple(draft.class_ids),
            pages=pages,
            objects=_objects(draft, boxes, order),
        ).with_classes(distinct_classes(draft.class_names))
        check_boxes(draft, dataset.objects, page_of_object, page_sizes)
    check_crowds(draft, dataset)
    return replace(dataset, problems=tuple(draft.problems))


def _pages(draft: Draft, page_of_object: np.ndarray) -> Pages:
    edges = np.searchsorted(page_of_object, np.arange(len(draft.files) + 1))
    return Pages(
        ids=Strings.of_bytes([msgspec.json.encode(page_id) for page_id in draft.page_ids]),
        files=Strings.of(draft.files),
        documents=Strings.of(draft.documents),
        sizes=np.array(draft.sizes, np.int32).reshape(-1, 2),
        spans=np.stack([edges[:-1], edges[1:]], axis=1),
    )


def _objects(draft: Draft, boxes: np.ndarray, order: np.ndarray) -> Objects:
    areas = boxes[:, 2] * boxes[:, 3]
    if draft.areas is not None:
        stated = draft.areas[order]
        areas = np.where(np.isfinite(stated) & (stated >= 0), stated, areas)
    return Objects(
        boxes=boxes,
        labels=np.asarray(draft.labels, np.int16)[order],
        crowds=np.asarray(draft.crowds, bool)[order],
        areas=areas,
        outlines=Strings.of([]) if draft.outlines is None else draft.outlines.take(order),
    )


def _check_classes(draft: Draft) -> None:
    count = len(draft.class_names)
    if count > MAX_CLASSES:
        raise InputError(f"{draft.source}: {count:,} classes is over the limit of {MAX_CLASSES:,}")
    for name in draft.class_names:
        if not name.strip() or _CONTROL_CHARACTER.search(name):
            raise InputError(f"{draft.source}: the class name {name!r} is empty or holds control characters")


def _check_pages(draft: Draft) -> None:
    if not any(problem.kind.stops_training for problem in draft.problems):
        if not draft.files:
            raise InputError(f"{draft.source}: holds no pages with annotations")
        if not len(draft.pages):
            draft.report(Kind.NO_OBJECTS, draft.source)
    if len(set(draft.files)) < len(draft.files):
        seen: set[str] = set()
        for file in draft.files:
            if file in seen:
                draft.report(Kind.REPEATED_PAGE, f"{file}: annotated more than once")
            seen.add(file)
