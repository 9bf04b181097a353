"""The checks that the boxes of every format go through.

Throughout, `boxes` is (objects, 4) with x, y, width and height. `pages` is (objects,) with the index of
each box's page, and `page_sizes` is (objects, 2) with that page's width and height, or zeros if unknown.
"""

import numpy as np

from dataset_registry.dataset import LEFT_OUT, Dataset, Objects
from dataset_registry.draft import Draft
from dataset_registry.problems import Kind

_EDGE_TOLERANCE = 1.0  # Pixels. Tools differ on whether the last pixel is at width or width - 1.


def sort_corners(draft: Draft, boxes: np.ndarray, pages: np.ndarray, page_sizes: np.ndarray) -> None:
    """Mends, in place, the boxes that were dragged from another corner than the top left."""
    swapped = np.flatnonzero((boxes[:, 2] < 0) | (boxes[:, 3] < 0))
    if not len(swapped):
        return
    known = np.isfinite(boxes).all(1) & (page_sizes[:, 0] > 0)
    if draft.in_pixels and _far_corners_are_sizes(boxes[known], page_sizes[known]):
        share = len(swapped) / len(boxes)
        cause = f"{share:.0%} of the boxes are inverted; they may give width and height in place of corners"
        draft.report(Kind.WRONG_UNITS, f"{draft.source}: {cause}")
    else:
        _report(draft, Kind.SWAPPED_CORNERS, swapped, boxes, pages)
    boxes[swapped, :2] += boxes[swapped, 2:].clip(max=0)
    boxes[swapped, 2:] = abs(boxes[swapped, 2:])


def _far_corners_are_sizes(boxes: np.ndarray, page_sizes: np.ndarray) -> bool:
    """Tells whether inverted boxes come from widths and heights that were written as corners."""
    inverted_axes = boxes[:, 2:] < 0
    inverted = inverted_axes.any(1)
    if inverted.sum() < 3 or inverted.mean() <= 0.3:
        return False
    # Sizes would not invert some boxes on both axes, leave others alone, and never invert just one axis.
    if not inverted.all() and inverted_axes[inverted].all():
        return False
    # If the second pair is a size, the box ends at the sum of both pairs, which then lies on the page.
    # The two corners of a centred box add up to the page's edge, which a real box seldom reaches.
    ends = 2 * boxes[:, :2] + boxes[:, 2:]
    limits = np.where(inverted_axes, 0.99 * page_sizes, page_sizes + _EDGE_TOLERANCE)
    return (ends > limits).any(1).mean() <= 0.1


def check_units(draft: Draft, boxes: np.ndarray, page_sizes: np.ndarray) -> None:
    """Reports boxes that, taken together, cannot be in the pixels of their pages."""
    known = np.isfinite(boxes).all(1) & (page_sizes[:, 0] > 0) & (boxes[:, 2:] > 0).all(1)
    if not known.any():
        return
    far = (boxes[:, :2] + boxes[:, 2:])[known]
    page_sizes = page_sizes[known]
    overshoots = (far > 1.05 * page_sizes).any(1)
    mostly_off = overshoots.sum() >= 3 and overshoots.mean() > 0.2
    if far.max() <= 2:
        cause = "all boxes lie within 0 to 1, so they are fractions of the page"
    elif far.max() <= 1001 and (mostly_off or _come_near_1000(far, page_sizes)):
        cause = "boxes seem to run from 0 to 1000 on both axes, whatever the page's size"
    elif mostly_off:
        cause = (
            f"{overshoots.mean():.0%} of the boxes run well past their page; they may be for larger "
            "images, or give corners in place of width and height"
        )
    else:
        return
    draft.report(Kind.WRONG_UNITS, f"{draft.source}: {cause}, but this format takes pixels")


def _come_near_1000(far: np.ndarray, page_sizes: np.ndarray) -> bool:
    """Tells whether boxes come near 1000 on both axes, on pages that are well over 1000 pixels."""
    return bool(len(far) >= 10 and (far.max(0) > 750).all() and np.median(page_sizes.max(1)) > 1300)


def check_boxes(draft: Draft, objects: Objects, pages: np.ndarray, page_sizes: np.ndarray) -> None:
    """Reports empty, off-page and repeated boxes, and marks those that cannot be used as left out."""
    boxes = objects.boxes
    near = boxes[:, :2]
    far = near + boxes[:, 2:]
    sized = page_sizes[:, 0] > 0
    has_no_area = (np.minimum(far, page_sizes) <= np.maximum(near, 0)).any(1)
    overhangs = ((near < -_EDGE_TOLERANCE) | (far > page_sizes + _EDGE_TOLERANCE)).any(1)
    bad = ~np.isfinite(boxes).all(1) | (sized & has_no_area)
    clipped = sized & ~bad & overhangs
    repeated = ~bad & _repeats(np.column_stack([pages, objects.labels, boxes]))
    for kind, found in ((Kind.BAD_BOX, bad), (Kind.CLIPPED_BOX, clipped), (Kind.REPEATED_BOX, repeated)):
        _report(draft, kind, np.flatnonzero(found), boxes, pages)
    objects.labels[bad | repeated] = LEFT_OUT


def check_crowds(draft: Draft, dataset: Dataset) -> None:
    """Reports a dataset or a class that has only crowd boxes, from which nothing can be learned."""
    objects = dataset.objects
    kept = objects.labels != LEFT_OUT
    crowd_labels = objects.labels[kept & objects.crowds]
    if not len(crowd_labels):
        return
    other_labels = objects.labels[kept & ~objects.crowds]
    if not len(other_labels):
        cause = "every box has iscrowd 1, which marks a region to ignore; set iscrowd to 0 on real objects"
        draft.report(Kind.ALL_CROWD, f"{draft.source}: {cause}")
        return
    for label in np.setdiff1d(crowd_labels, other_labels):
        draft.report(Kind.CROWD_CLASS, f"{draft.source}: every {dataset.classes[label]} has iscrowd 1")


def _report(draft: Draft, kind: Kind, rows: np.ndarray, boxes: np.ndarray, pages: np.ndarray) -> None:
    for row in rows:
        x, y, width, height = boxes[row]
        draft.report(kind, f"{draft.files[pages[row]]}: box ({x:g}, {y:g}, {x + width:g}, {y + height:g})")


def _repeats(rows: np.ndarray) -> np.ndarray:
    """Marks each row that equals an earlier one."""
    # Sorting a one-number summary finds the few candidates far faster than sorting whole rows.
    summary = sum(column * np.pi**power for power, column in enumerate(rows.T[::-1]))
    ordered = np.sort(summary)
    repeated_summaries = ordered[1:][ordered[1:] == ordered[:-1]]
    candidates = np.flatnonzero(np.isin(summary, repeated_summaries))
    _, firsts = np.unique(rows[candidates], axis=0, return_index=True)
    repeated = np.zeros(len(rows), bool)
    repeated[candidates] = True
    repeated[candidates[firsts]] = False
    return repeated
