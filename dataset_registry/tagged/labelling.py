"""From a document's tagged pages to their objects in reading order."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from dataset_registry.tagged.blocks import find_blocks
from dataset_registry.tagged.figures import CAPTION, find_figures
from dataset_registry.tagged.ink import unexplained_ink
from dataset_registry.tagged.lines import Line, find_lines
from dataset_registry.tagged.margins import Key, find_margins, repeated_lines
from dataset_registry.tagged.regions import Region, box_around, clusters, gap_across, share_inside
from dataset_registry.tagged.tables import find_tables, untagged_grids
from dataset_registry.tagged.text_classes import label_blocks
from dataset_registry.tagged.tree import Tree
from sparsedoc.documents.tagged_page import UNTAGGED, TaggedPage

_MOST_DOUBT = 0.5  # of a page that is kept
_ENOUGH_PROSE = 500  # characters, to tell a page's ordinary type from the page alone
_TALLEST_BANNER = 100.0
_RANKS = {"page_header": -1, "footnote": 1, "page_footer": 2}  # before or after the body


class LabelledPage(NamedTuple):
    """A page's size in points, and its objects and crowds in reading order."""

    width: float
    height: float
    regions: list[Region]
    doubt: float  # the share of its text that is in no object


def label_document(pages: Mapping[int, TaggedPage]) -> dict[int, LabelledPage]:
    """Labels some or all of a document's pages, by their numbers. Those with poor tags are left out."""
    trees = {number: Tree(page.elements) for number, page in pages.items()}
    lines = {number: find_lines(page, trees[number]) for number, page in pages.items()}
    repeated = repeated_lines([(page, lines[number]) for number, page in pages.items()])
    sizes = {number: _type_sizes(lines[number], trees[number]) for number in pages}
    usual_size = _commonest(sum(sizes.values(), Counter()))
    labelled = {}
    for number, page in pages.items():
        if (page.colours < 0).sum() > 0.2 * len(page.colours):
            continue  # It is a scan, whose hidden text was tagged by a program.
        if _has_line_numbers(lines[number]):
            continue
        own_size = _commonest(sizes[number]) if sizes[number].total() > _ENOUGH_PROSE else 0
        regions = _regions(
            page, trees[number], lines[number], repeated, max(usual_size, own_size), number == 1
        )
        regions = _in_reading_order(_without_clashes(regions + unexplained_ink(page.grey, regions)))
        objects = [region for region in regions if not region.is_crowd]
        doubt = _length(_outside(lines[number], objects)) / max(_length(lines[number]), 1)
        if doubt <= _MOST_DOUBT and any(region.label not in _RANKS for region in objects):
            labelled[number] = LabelledPage(page.width, page.height, regions, doubt)
    return labelled


def _has_line_numbers(lines: list[Line]) -> bool:
    """Whether lines are numbered in the margin. Word tags those numbers as part of the paragraph."""
    numbered = [(int(found[1]), line) for line in lines if (found := re.match(r"(\d{1,4}) ", line.text))]
    pairs = pairwise(numbered)
    return (
        sum(
            after == before + 1 and one.paragraph == other.paragraph
            for (before, one), (after, other) in pairs
        )
        > 4
    )


def _type_sizes(lines: list[Line], tree: Tree) -> Counter[float]:
    """Returns how many characters of prose there are in each size."""
    sizes: Counter[float] = Counter()
    for line in lines:
        is_prose = line.paragraph != UNTAGGED and tree.kind(line.paragraph) in ("text", "item")
        if is_prose and not tree.within(line.paragraph, ("Table", "Figure")):
            sizes[round(line.size, 1)] += len(line.text)
    return sizes


def _length(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _commonest(sizes: Counter[float]) -> float:
    return max(sizes, key=sizes.__getitem__, default=11.0)


def _outside(lines: list[Line], regions: Iterable[Region]) -> list[Line]:
    boxes = [region.box for region in regions]
    return [line for line in lines if not any(share_inside(line.box, box) > 0.5 for box in boxes)]


def _regions(
    page: TaggedPage, tree: Tree, lines: list[Line], repeated: set[Key], body_size: float, is_first: bool
) -> list[Region]:
    lines = [line for line in lines if line.direction % 90 == 0 or line.size < 24]  # not watermarks
    tables = find_tables(page, tree, lines)
    lines = _outside(lines, tables)
    figures = find_figures(page, tree, lines, tables)
    lines = _outside_figures(lines, figures, body_size)
    grids = untagged_grids(page, lines, [*tables, *figures])
    margins, lines = find_margins(page, _outside(lines, grids), repeated, body_size)
    prose = []
    strays = []
    captions = {line.paragraph for line in lines if CAPTION.match(line.text)}
    for line in lines:
        is_legend = tree.within(line.paragraph, ("Figure",)) and line.paragraph not in captions
        if line.paragraph == UNTAGGED or line.direction or is_legend:
            strays.append(line)
        else:
            prose.append(line)
    objects = [*tables, *figures, *grids]
    texts = label_blocks(page, find_blocks(prose, tree), objects, body_size, is_first)
    return [*objects, *margins, *texts, *_stray_crowds(strays)]


def _outside_figures(lines: list[Line], figures: list[Region], body_size: float) -> list[Line]:
    """Leaves out the words in figures. On what may be a background, prose and large type are kept."""
    lines = _outside(lines, (figure for figure in figures if not figure.is_crowd))
    drawings = [figure for figure in figures if figure.box[3] - figure.box[1] > _TALLEST_BANNER]
    prose = {line.paragraph for line in lines if len(line.text) > 60 or line.size > 1.5 * body_size}
    return [line for line in lines if line.paragraph in prose or _outside([line], drawings)]


def _stray_crowds(lines: list[Line]) -> list[Region]:
    boxes = np.array([line.box for line in lines]).reshape(-1, 4)
    return [Region("text", box_around(boxes[group]), is_crowd=True) for group in clusters(boxes, 12)]


def _without_clashes(regions: list[Region]) -> list[Region]:
    """Turns objects that overlap into crowds, since one of them at least is wrong."""
    clashing = set()
    for one, other in combinations([region for region in regions if not region.is_crowd], 2):
        if max(share_inside(one.box, other.box), share_inside(other.box, one.box)) > 0.25:
            clashing |= {one, other}
    return [region._replace(is_crowd=True) if region in clashing else region for region in regions]


def _in_reading_order(regions: list[Region]) -> list[Region]:
    """Follows the tree, but puts the header first, and the footnotes and the footer last."""
    ordered = sorted((region for region in regions if region.position != UNTAGGED), key=lambda r: r.position)
    untagged = [region for region in regions if region.position == UNTAGGED]
    for region in sorted(untagged, key=lambda region: (region.box[3] // 12, region.box[0])):
        if region.label in _RANKS:
            ordered.append(region)
            continue
        below = (
            index
            for index, other in enumerate(ordered)
            if other.box[1] > region.box[1]
            and other.label not in _RANKS
            and (gap_across(other.box, region.box) < 0 or other.box[1] > region.box[3])
        )
        ordered.insert(next(below, len(ordered)), region)
    return sorted(ordered, key=lambda region: _RANKS.get(region.label, 0))
