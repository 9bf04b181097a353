"""Turns any reader's draft into a dataset, checking all formats in the same way."""

import re
from dataclasses import replace

import msgspec
import numpy as np

from dataset_registry.dataset import LEFT_OUT, Dataset, Objects, Pages
from dataset_registry.draft import Draft
from dataset_registry.problems import Kind
from dataset_registry.strings import Strings
from sparsedoc.common.class_names import distinct_classes
from sparsedoc.common.errors import InputError

MAX_CLASSES = 10_000
_EDGE_TOLERANCE = 1.0  # Pixels. Tools differ on whether the last pixel is at width or width - 1.


def assemble(draft: Draft) -> Dataset:
    if not draft.files and not draft.problems:
        raise InputError(f"{draft.source}: holds no pages")
    if len(draft.class_names) > MAX_CLASSES:
        raise InputError(
            f"{draft.source}: {len(draft.class_names):,} classes is over the limit of {MAX_CLASSES:,}"
        )
    if unnamed := [
        name for name in draft.class_names if not name.strip() or re.search(r"[\x00-\x08\x0e-\x1f]", name)
    ]:
        raise InputError(
            f"{draft.source}: the class name {unnamed[0]!r} is empty or holds control characters"
        )
    if not len(draft.pages) and not draft.problems:
        draft.report(Kind.NO_OBJECTS, draft.source)
    _check_repeated_pages(draft)
    pages = np.asarray(draft.pages, np.int64)
    order = np.argsort(pages, kind="stable")
    pages = pages[order]
    boxes = np.asarray(draft.boxes, np.float64).reshape(-1, 4)[order]
    sizes = np.array(draft.sizes, np.int32).reshape(-1, 2)
    areas = np.full(len(pages), np.nan) if draft.areas is None else draft.areas[order]
    with np.errstate(all="ignore"):
        areas = np.where(np.isfinite(areas), areas, boxes[:, 2] * boxes[:, 3])
    edges = np.searchsorted(pages, np.arange(len(sizes) + 1))
    dataset = Dataset(
        source=str(draft.source),
        classes=tuple(draft.class_names),
        class_ids=tuple(draft.class_ids),
        pages=Pages(
            ids=Strings.of_bytes([msgspec.json.encode(page_id) for page_id in draft.page_ids]),
            files=Strings.of(draft.files),
            documents=Strings.of(document or "" for document in draft.documents),
            sizes=sizes,
            spans=np.stack([edges[:-1], edges[1:]], axis=1),
        ),
        objects=Objects(
            boxes=boxes,
            labels=np.asarray(draft.labels, np.int16)[order],
            crowds=np.zeros(len(pages), bool) if draft.crowds is None else draft.crowds[order],
            areas=areas,
            outlines=Strings.of([]) if draft.outlines is None else draft.outlines.take(order),
        ),
    ).with_classes(distinct_classes(draft.class_names))
    with np.errstate(all="ignore"):
        if draft.in_pixels:
            _check_units(draft, boxes, sizes[pages])
        _check_boxes(draft, dataset.objects, pages, sizes[pages])
    return replace(dataset, problems=tuple(draft.problems))


def _check_repeated_pages(draft: Draft) -> None:
    if len(set(draft.files)) < len(draft.files):
        seen: set[str] = set()
        for file in draft.files:
            if file in seen:
                draft.report(Kind.REPEATED_PAGE, f"{file}: annotated more than once")
            seen.add(file)


def _check_units(draft: Draft, boxes: np.ndarray, sizes: np.ndarray) -> None:
    known = np.isfinite(boxes).all(1) & (sizes[:, 0] > 0)
    inverted = known & (boxes[:, 2:] < 0).any(1)
    if inverted.sum() >= 3 and inverted.mean() > 0.3:
        cause = (
            f"{inverted.mean():.0%} of the boxes are inverted; they may give width "
            "and height in place of corners"
        )
        draft.report(Kind.WRONG_UNITS, f"{draft.source}: {cause}")
    known &= (boxes[:, 2:] > 0).all(1)
    if not known.any():
        return
    far, sizes = (boxes[:, :2] + boxes[:, 2:])[known], sizes[known]
    overshoots = (far > 1.05 * sizes).any(1)
    mostly_off = overshoots.sum() >= 3 and overshoots.mean() > 0.2
    # On pages well over 1000 pixels, boxes that come near 1000 on both axes and never pass it.
    stop_at_1000 = len(far) >= 10 and (far.max(0) > 750).all() and np.median(sizes.max(1)) > 1300
    if far.max() <= 2:
        cause = "all boxes lie within 0 to 1, so they are fractions of the page"
    elif far.max() <= 1001 and (mostly_off or stop_at_1000):
        cause = "boxes seem to run from 0 to 1000 on both axes, whatever the page's size"
    elif mostly_off:
        cause = (
            f"{overshoots.mean():.0%} of the boxes run well past their page; they may be for larger "
            "images, or give corners in place of width and height"
        )
    else:
        return
    draft.report(Kind.WRONG_UNITS, f"{draft.source}: {cause}, but this format takes pixels")


def _check_boxes(draft: Draft, objects: Objects, pages: np.ndarray, sizes: np.ndarray) -> None:
    boxes, labels = objects.boxes, objects.labels
    near, far = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    sized = sizes[:, 0] > 0
    bad = ~np.isfinite(boxes).all(1) | (sized & (np.minimum(far, sizes) <= np.maximum(near, 0)).any(1))
    clipped = sized & ~bad & ((near < -_EDGE_TOLERANCE) | (far > sizes + _EDGE_TOLERANCE)).any(1)
    repeated = ~bad & _repeats(np.column_stack([pages, labels, boxes]))
    for kind, found in ((Kind.BAD_BOX, bad), (Kind.CLIPPED_BOX, clipped), (Kind.REPEATED_BOX, repeated)):
        for row in np.flatnonzero(found):
            corners = ", ".join(f"{edge:g}" for edge in (*near[row], *far[row]))
            draft.report(kind, f"{draft.files[pages[row]]}: box ({corners})")
    labels[bad | repeated] = LEFT_OUT


def _repeats(rows: np.ndarray) -> np.ndarray:
    """Marks each row that equals an earlier one."""
    # Sorting a one-number summary finds the few candidates far faster than sorting whole rows.
    summary = sum(column * np.pi**power for power, column in enumerate(rows.T[::-1]))
    ordered = np.sort(summary)
    candidates = np.flatnonzero(np.isin(summary, ordered[1:][ordered[1:] == ordered[:-1]]))
    repeated = np.zeros(len(rows), bool)
    repeated[candidates] = True
    repeated[candidates[np.unique(rows[candidates], axis=0, return_index=True)[1]]] = False
    return repeated
