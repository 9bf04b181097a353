"""Tables, with their rules, and what is tagged as a table without being one."""

import re
from collections import defaultdict

import numpy as np

from dataset_registry.tagged.lines import Line
from dataset_registry.tagged.regions import Region, are_near, area, box_around, clusters, share_inside, union
from dataset_registry.tagged.tree import Tree
from sparsedoc.documents.geometry import Box
from sparsedoc.documents.tagged_page import UNTAGGED, TaggedPage

THICKEST_RULE = 3.0
_CELL_PADDING = 9.0
_LEADER = re.compile(r"(?:[.…_·] ?){5,} ?[\w-]{1,6}$")
_WORDIEST_UNRULED_CELL = 250  # characters; beyond it, a table without rules only arranges paragraphs


def find_tables(page: TaggedPage, tree: Tree, lines: list[Line]) -> list[Region]:
    """Returns the tables and the tables of contents. A table of one cell is a frame, and is passed over."""
    members = defaultdict(list)
    for line in lines:
        table = tree.outermost(line.paragraph, "Table")
        if table != UNTAGGED and not _is_caption_of(table, line, tree):
            members[table].append(line)
    tables = [_table(page, tree, own, lines) for own in members.values()]
    found = [table for table in tables if table is not None]
    rest = [line for line in lines if not any(share_inside(line.box, table.box) > 0.5 for table in found)]
    return found + _contents(tree, rest)


def untagged_grids(page: TaggedPage, lines: list[Line], explained: list[Region]) -> list[Region]:
    """Returns each grid of rules outside these regions: as a table if it is full of text, else as a crowd."""
    boxes = page.graphics.boxes
    sides = boxes[:, 2:] - boxes[:, :2]
    is_free = (sides.max(1) > 8) & (sides.prod(1) < 0.1 * page.width * page.height) & ~page.graphics.is_image
    for region in explained:
        is_free &= ~are_near(boxes, region.box, 2)
    boxes = boxes[is_free]
    grids = []
    for group in clusters(boxes, 1.5):
        box = box_around(boxes[group])
        columns = _distinct(boxes[group][:, 0::2])
        rows = _distinct(boxes[group][:, 1::2])
        is_ruled = (sides[is_free][group].min(1) <= THICKEST_RULE).sum() >= 5
        if is_ruled and columns >= 3 and rows >= 3 and box[3] - box[1] > 20:
            inside = [line for line in lines if share_inside(line.box, box) > 0.5]
            position = max(inside[0].position, inside[-1].position) if inside else UNTAGGED
            grids.append(
                Region("table", box, position, not _is_full_grid(boxes[group], box, inside), _words(inside))
            )
    return grids


def _is_full_grid(parts: np.ndarray, box: Box, lines: list[Line]) -> bool:
    """Whether rules cut a box from side to side into three rows and two columns, with text in most cells."""
    sides = parts[:, 2:] - parts[:, :2]
    cuts = []
    for axis in (0, 1):
        rules = parts[sides[:, axis] <= THICKEST_RULE]
        places = rules[:, axis]
        lengths = rules[:, 3 - axis] - rules[:, 1 - axis]
        covered = (np.abs(places[:, None] - places) < 2) @ lengths
        found = np.sort(places[covered > 0.7 * (box[3 - axis] - box[1 - axis])])
        cuts.append(found[np.diff(found, prepend=-np.inf) > _CELL_PADDING])
    columns, rows = (len(found) - 1 for found in cuts)
    cells = {
        (np.searchsorted(cuts[0], line.box[0] + 2), np.searchsorted(cuts[1], line.baseline)) for line in lines
    }
    return columns >= 2 and rows >= 3 and len(cells) >= 0.6 * columns * rows


def _words(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def _distinct(edges: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(edges, axis=None)) > _CELL_PADDING))


def _is_caption_of(table: int, line: Line, tree: Tree) -> bool:
    return any(index > table for index in tree.within(line.paragraph, ("Caption", "Note", "FENote")))


def _table(page: TaggedPage, tree: Tree, own: list[Line], lines: list[Line]) -> Region | None:
    rows: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for line in own:
        cell = tree.outermost(line.paragraph, "TD", "TH")
        rows[tree.outermost(line.paragraph, "TR")][cell] += len(line.text)
    lengths = [length for row in rows.values() for length in row.values()]
    if len(lengths) == 1:
        return None
    text_box = union(line.box for line in own)
    own_ids = set(map(id, own))
    others = [line for line in lines if id(line) not in own_ids and line.paragraph != UNTAGGED]
    intruders = [line for line in others if share_inside(line.box, text_box) > 0.3]
    box = _widened(page, text_box, [line.box for line in others if share_inside(line.box, text_box) <= 0.3])
    is_ruled = box != text_box
    full_rows = sum(len(row) > 1 for row in rows.values())
    is_sound = full_rows >= 2 or (is_ruled and max(map(len, rows.values())) >= 3 and len(rows) >= 2)
    is_sound &= is_ruled or (max(lengths) < _WORDIEST_UNRULED_CELL and full_rows >= 3)
    is_sound &= len(intruders) <= 0.15 * len(own)
    return Region("table", box, own[0].position, not is_sound, _words(own))


def _widened(page: TaggedPage, box: Box, obstacles: list[Box]) -> Box:
    """Grows a table's box over the rules and fills that it touches, as far as no other text is in the way."""
    graphics = page.graphics
    sides = graphics.boxes[:, 2:] - graphics.boxes[:, :2]
    is_backdrop = (sides[:, 0] > 0.97 * page.width) | (sides[:, 1] > 0.95 * page.height)
    boxes = graphics.boxes[~graphics.is_image & ~graphics.is_shape & ~is_backdrop]
    others = np.array(obstacles).reshape(-1, 4)
    reach = _CELL_PADDING
    while len(near := boxes[are_near(boxes, box, reach)]):
        grown = np.hstack([np.minimum(near[:, :2], box[:2]), np.maximum(near[:, 2:], box[2:])])
        grown = np.unique(grown, axis=0)
        grown = grown[~are_near(others[None], grown[:, None], -2).any(1)]
        if not len(grown) or area(wider := box_around(grown)) <= area(box) + 1:
            break
        box = wider
        reach = 1.5
    return box


def _contents(tree: Tree, lines: list[Line]) -> list[Region]:
    """Returns each run of entries with page numbers, which DocLayNet takes for one table."""
    runs: list[list[Line]] = [[]]
    pending: list[Line] = []
    for line in lines:
        is_entry = tree.within(line.paragraph, ("TOCI",)) or _LEADER.search(line.text)
        if not is_entry:
            pending.append(line)
            continue
        is_broken = len(pending) > 2 or any(
            other.size > 1.15 * line.size or "List of" in other.text.title().replace("Of", "of")
            for other in pending
        )
        if runs[-1] and not is_broken:
            runs[-1] += pending
        else:
            runs.append([])
        runs[-1].append(line)
        pending = []
    regions = []
    for run in filter(None, runs):
        numbered = sum(line.text[-1].isdigit() for line in run)
        is_sound = numbered >= max(3, 0.3 * len(run))
        regions.append(
            Region("table", union(line.box for line in run), run[0].position, not is_sound, _words(run))
        )
    return regions
