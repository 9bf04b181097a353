"""Figures, measured from their ink, whether they are tagged or not."""

import re

import numpy as np

from dataset_registry.tagged.ink import is_flat, is_pale, is_striped, trimmed
from dataset_registry.tagged.lines import Line
from dataset_registry.tagged.regions import (
    Region,
    area,
    box_around,
    clusters,
    gap_across,
    gap_down,
    share_inside,
    union,
)
from dataset_registry.tagged.tree import Tree
from sparsedoc.documents.geometry import Box, box_centres, points_within
from sparsedoc.documents.tagged_page import UNTAGGED, TaggedPage

CAPTION = re.compile(
    r"(Figure|FIGURE|Fig\.|Table|TABLE|Exhibit|EXHIBIT|Chart|Diagram) ?(?:[A-Z]{0,2}[-.]? ?\d+|[IVX]+\b)"
    r"(?:[-.\u2011\u2013]\d+)*[a-z]?(?: ?[:.\u2013\u2014-]| [A-Z(]|$)"
)
_PANEL_GAP = 5.0
_CAPTION_GAP = 36.0
_SMALLEST_FIGURE = 14.0
_LARGEST_ICON = 32.0
_LONGEST_LABEL = 40  # characters; a longer line over a picture is prose


def find_figures(page: TaggedPage, tree: Tree, lines: list[Line], tables: list[Region]) -> list[Region]:
    """Returns the figures, and a crowd for each drawing that may be a decoration.

    Args:
        lines: those outside the tables.
    """
    graphics = page.graphics
    figure_of = np.array(
        [*(tree.outermost(index, "Figure") for index in range(len(page.elements))), UNTAGGED]
    )
    figures = figure_of[graphics.marks.elements]
    is_part = graphics.is_image | graphics.is_shape | (figures != UNTAGGED)
    is_part &= ~_is_backdrop(page, tree, lines)
    for table in tables:
        is_part &= ~points_within(box_centres(graphics.boxes), table.box)
    boxes = graphics.boxes.clip(0, (page.width, page.height) * 2)
    captions = [line for line in lines if CAPTION.match(line.text)]
    # The parts of one tagged figure belong together, however far apart they are.
    spans = boxes.copy()
    for figure in np.unique(figures[is_part & (figures != UNTAGGED)]):
        own = is_part & (figures == figure)
        words = [line.box for line in lines if figure_of[line.paragraph] == figure and line not in captions]
        spans[own] = union([box_around(boxes[own]), *words])
    rows = np.flatnonzero(is_part)
    found = []
    for group in clusters(spans[rows], _PANEL_GAP):
        box = trimmed(page.grey, box_around(spans[rows[group]]))
        if box and (region := _judged(page, tree, box, rows[group], lines, captions)):
            found.append(region)
    return _with_panels_joined(found, lines, captions)


def _is_backdrop(page: TaggedPage, tree: Tree, lines: list[Line]) -> np.ndarray:
    """Returns a mask of the graphics that prose is printed on, or that fill the page."""
    boxes = page.graphics.boxes
    is_backdrop = (boxes[:, 2:] - boxes[:, :2]).prod(1) > 0.95 * page.width * page.height
    for line in lines:
        if (
            len(line.text) > _LONGEST_LABEL
            and not CAPTION.match(line.text)
            and not tree.within(line.paragraph, ("Figure",))
        ):
            is_under = (boxes[:, :2] < np.add(line.box[:2], 3)) & (boxes[:, 2:] > np.add(line.box[2:], -3))
            is_backdrop |= is_under.all(1) & ~page.graphics.is_image
    return is_backdrop


def _caption_of(box: Box, captions: list[Line]) -> Line | None:
    near = [
        line for line in captions if gap_across(line.box, box) < 0 and gap_down(line.box, box) < _CAPTION_GAP
    ]
    return min(near, key=lambda line: gap_down(line.box, box), default=None)


def _judged(
    page: TaggedPage, tree: Tree, box: Box, rows: np.ndarray, lines: list[Line], captions: list[Line]
) -> Region | None:
    """Returns a group of graphics as a figure or a crowd, or None if it is plainly an ornament or a frame."""
    width = box[2] - box[0]
    height = box[3] - box[1]
    if min(width, height) < _SMALLEST_FIGURE:
        return None
    graphics = page.graphics
    positions = graphics.marks.positions[rows]
    is_tagged = bool((positions != UNTAGGED).any())
    position = int(positions[positions != UNTAGGED].min()) if is_tagged else UNTAGGED
    covered = [line for line in lines if share_inside(line.box, box) > 0.3]
    foreign = [line for line in covered if not tree.within(line.paragraph, ("Figure",))]
    has_image = bool(graphics.is_image[rows].any())
    shapes = int(graphics.is_shape[rows].sum())
    caption = _caption_of(box, captions)
    if caption is None and not has_image and shapes < 3 and len(rows) < 8:
        return None
    crowd = Region("figure", box, position, is_crowd=True)
    if any(line in captions for line in covered):
        return crowd
    if caption is not None and sum(len(line.text) > 2 * _LONGEST_LABEL for line in foreign) < 2:
        label = "table" if caption.text.lower().startswith("table") else "figure"
        return Region(label, _with_labels(box, covered), position, is_crowd=height < 30)
    is_wordy = sum(len(line.text) > _LONGEST_LABEL for line in covered) > 1 or len(covered) > 50
    if not is_tagged and (is_pale(page.grey, box) or area(box) > 0.5 * page.width * page.height):
        return crowd
    if foreign or is_wordy or _is_ornament(page, box, has_image) or is_striped(page.grey, box):
        return crowd
    return Region("figure", box, position)


def _is_ornament(page: TaggedPage, box: Box, has_image: bool) -> bool:
    """Whether a picture is an icon, a band, a plain fill, or a drawing that runs off the page."""
    width = box[2] - box[0]
    height = box[3] - box[1]
    is_banner = width > 6 * height or (width > 0.97 * page.width and height < 0.2 * page.height)
    is_sidebar = height > 6 * width or height > 0.97 * page.height
    is_cut = min(box[0], box[1], page.width - box[2], page.height - box[3]) < 1 and not has_image
    return width < _LARGEST_ICON or is_banner or is_sidebar or is_cut or is_flat(page.grey, box, 3)


def _with_labels(box: Box, covered: list[Line]) -> Box:
    return union([box, *(line.box for line in covered)])


def _with_panels_joined(found: list[Region], lines: list[Line], captions: list[Line]) -> list[Region]:
    """Joins the pictures that share a caption and have no prose between them."""
    joined: list[Region] = []
    for region in sorted(found, key=lambda region: -area(region.box)):
        for index, other in enumerate(joined):
            box = union([region.box, other.box])
            is_close = max(gap_across(region.box, other.box), gap_down(region.box, other.box)) < _CAPTION_GAP
            between = [
                line
                for line in lines
                if share_inside(line.box, box) > 0.3 and share_inside(line.box, other.box) < 0.3
            ]
            own_captions = {
                id(caption) for part in (region, other) if (caption := _caption_of(part.box, captions))
            }
            is_clear = all(len(line.text) < _LONGEST_LABEL and line not in captions for line in between)
            if is_close and is_clear and len(own_captions) == 1 and region.box[1] > 60:
                joined[index] = other._replace(box=box, is_crowd=other.is_crowd and region.is_crowd)
                break
        else:
            joined.append(region)
    return joined
