"""DocBank's token files: a row for each word, which this merges into regions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from dataset_registry.draft import Draft
from dataset_registry.formats.text import first_line_of, number, read_each
from dataset_registry.image_search import ImageSearch

DOCBANK_CLASSES = (
    *("abstract", "author", "caption", "date", "equation", "figure", "footer"),
    *("list", "paragraph", "reference", "section", "table", "title"),
)
_COLUMNS = 10
# All distances are in DocBank's units, thousandths of the page.
_WORD_GAP = 13  # LaTeX leaves at least 16 between columns.
_LINE_GAP = 7
# The gaps, across and down, over which the pieces of one region are joined.
_TEXT_REACH = (40, 18)
_REACH = {"table": (300, 25), "equation": (400, 12), "figure": (0, 0)}


def is_token_file(path: Path) -> bool:
    cells = first_line_of(path).split("\t")
    return len(cells) == _COLUMNS and cells[-1].strip().lower() in DOCBANK_CLASSES


def read_tokens(draft: Draft, search: ImageSearch, files: Sequence[Path]) -> None:
    draft.in_pixels = False
    for name in DOCBANK_CLASSES:
        draft.label(name)

    def read_page(path: Path) -> None:
        regions = list(merge_tokens(_tokens(path)))
        file = search.find([f"{path.stem}_ori.jpg", path.stem], path.parent)
        size = draft.page_size(file)
        page = draft.add_page(file, size)
        for name, box in regions:
            draft.add_box(page, name, (box * (*size, *size) / 1000).tolist())

    read_each(draft, files, read_page)


def _tokens(path: Path) -> dict[str, np.ndarray]:
    """Each label's (tokens, 4) xyxy boxes, in reading order."""
    rows = defaultdict(list)
    # Only numbers and labels are used, so the words' encoding does not matter.
    for line, text in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), 1):
        cells = text.rstrip().rsplit("\t", _COLUMNS - 1)
        if len(cells) == _COLUMNS:
            label = cells[-1].strip().lower()
            # Ruled lines are labelled "paragraph" even inside figures; only a table's mean anything.
            if cells[0] != "##LTLine##" or label == "table":
                rows[label].append(cells[1:5])
        elif text.strip():
            raise ValueError(f"line {line} has {len(cells)} columns, not {_COLUMNS} separated by tabs")
    return {label: _numbers(cells) for label, cells in rows.items()}


def _numbers(cells: list[list[str]]) -> np.ndarray:
    values = np.array(
        [[int(cell) if cell.isdecimal() and len(cell) < 9 else number(cell) for cell in row] for row in cells]
    )
    if np.median(values[:, 2:].max(1)) > 1000:
        raise ValueError("wrong units: coordinates must run from 0 to 1000")
    corners = values.clip(0, 1000).round().astype(int).reshape(-1, 2, 2)
    return np.sort(corners, axis=1).reshape(-1, 4)


def merge_tokens(tokens: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    """Joins neighbouring tokens of one label, but never two columns."""
    pieces = {label: _line_pieces(boxes) for label, boxes in tokens.items()}
    if "figure" in pieces and "paragraph" in pieces:  # Words within a figure belong to it.
        text, figures = pieces["paragraph"][:, None], _join(pieces["figure"], 0, 0)
        inside = ((text[..., :2] >= figures[:, :2]) & (text[..., 2:] <= figures[:, 2:])).all(2)
        pieces["paragraph"] = pieces["paragraph"][~inside.any(1)]
    gutter = _gutter(np.concatenate([np.empty((0, 4), int), *pieces.values()]))
    for label, boxes in pieces.items():
        reach = _REACH.get(label, _TEXT_REACH)
        regions = (
            _join(boxes, *reach) if gutter is None else _join_by_column(boxes, gutter, reach, label in _REACH)
        )
        yield from ((label, box) for box in regions if (box[2:] > box[:2]).all())


def _enclosing(boxes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def _line_pieces(boxes: np.ndarray) -> np.ndarray:
    """Joins each run of words that follow one another on a line."""
    before, after = boxes[:-1], boxes[1:]
    follows = (
        (abs(after[:, 0] - before[:, 2]) <= _WORD_GAP)
        & (after[:, 1] < before[:, 3])
        & (after[:, 3] > before[:, 1])
    )
    return _enclosing(boxes, np.flatnonzero(np.r_[True, ~follows]))


def _gutter(pieces: np.ndarray) -> float | None:
    """Where a two-column page divides: just left of where its right column's lines start."""
    starts = pieces[(pieces[:, 0] > 440) & (pieces[:, 0] < 580) & (pieces[:, 2] - pieces[:, 0] > 250), 0]
    return np.bincount(starts).argmax() - _WORD_GAP / 2 if len(starts) >= 4 else None


def _join_by_column(boxes: np.ndarray, gutter: float, reach: tuple[int, int], is_block: bool) -> np.ndarray:
    left, right = boxes[:, 2] <= gutter, boxes[:, 0] >= gutter
    spanning = _join(boxes[~left & ~right], *reach)
    # What spans the page takes all cells that reach it if it is a block. Text takes only its own
    # short last line, never a column.
    sides = [_join(boxes[side], *reach) if is_block else boxes[side] for side in (left, right)]
    slack = reach if is_block else (0, _LINE_GAP)
    taken = [
        ((side[:, None, :2] <= spanning[:, 2:] + slack) & (side[:, None, 2:] >= spanning[:, :2] - slack))
        .all(2)
        .any(1)
        for side in sides
    ]
    groups = [side[~own] for side, own in zip(sides, taken, strict=True)]
    groups.append(np.vstack([spanning, *(side[own] for side, own in zip(sides, taken, strict=True))]))
    return np.vstack([_join(group, *reach) for group in groups])


def _join(boxes: np.ndarray, across: int, down: int) -> np.ndarray:
    """The boxes around each group of boxes that are linked by gaps within reach."""
    if len(boxes) < 2:
        return boxes
    # Painting takes time in proportion to the boxes; comparing all pairs would not.
    shifted = boxes - np.tile(boxes[:, :2].min(0), 2)
    canvas = np.zeros(shifted[:, :1:-1].max(0) + 1, np.uint8)
    for left, top, right, bottom in shifted.tolist():
        canvas[top : max(bottom + down, top + 1), left : max(right + across, left + 1)] = 1
    groups = cv2.connectedComponents(canvas, connectivity=4)[1][shifted[:, 1], shifted[:, 0]]
    order = np.argsort(groups, kind="stable")
    joined = _enclosing(boxes[order], np.unique(groups[order], return_index=True)[1])
    return joined if len(joined) == len(boxes) else _join(joined, across, down)
