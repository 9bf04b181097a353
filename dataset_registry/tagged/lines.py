"""From a tagged page's characters to lines of text."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dataset_registry.tagged.ink import is_flat, is_underlined, trimmed
from dataset_registry.tagged.regions import are_near, box_around, gap_across, union
from dataset_registry.tagged.tree import Tree
from sparsedoc.documents.geometry import Box, box_centres, points_within
from sparsedoc.documents.tagged_page import UNTAGGED, TaggedPage

_BULLETS = "•·▪▫■□●○◦◆◇❖➢➤►▶▸‣\u2043✓✔☐❑→»§\ue000-\uf8ff"
BULLET = re.compile(rf"(?!§ ?\d|§§)[{_BULLETS}]|[-\u2013o](?= |$)")
NUMBER = re.compile(
    r"(?:\d{3}\.|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})[.)]|\d+(?:\.\d+)+\.?|\[[\w. -]{1,20}\])(?= |$)"
)
# DocLayNet's boxes run from the tall letters to the descender line, whichever letters a line has.
_ASCENT = 0.72  # ems, as are the next three
_DESCENT = 0.21
_WIDEST_SPACE = 2.5
_WIDEST_TAB = 7.0  # after a bullet or a number


@dataclass
class Line:
    """Text on one baseline, from one paragraph, without a wide gap."""

    box: Box
    text: str
    baseline: float
    size: float
    bold: float  # the share of its letters that are
    is_italic: bool
    is_underlined: bool
    colour: int
    direction: int
    starts_raised: bool  # as with a footnote's mark
    second_word: float  # the x at which it starts, or else the line's end
    paragraph: int  # the element, or UNTAGGED
    position: int

    @property
    def has_marker(self) -> bool:
        """Whether it starts with a bullet or a number."""
        return bool(BULLET.match(self.text) or NUMBER.match(self.text))

    def is_level_with(self, other: "Line") -> bool:
        """Whether two lines share a baseline, allowing for superscripts."""
        return abs(self.baseline - other.baseline) < 0.55 * max(self.size, other.size)


def find_lines(page: TaggedPage, tree: Tree) -> list[Line]:
    """Returns the visible lines: the untagged ones as they are drawn, then the rest in the tree's order."""
    characters = page.characters
    boxes = characters.boxes
    is_seen = points_within(box_centres(boxes), (0, 0, page.width, page.height))
    is_seen &= (page.colours >= 0) & (characters.sizes > 2) & (boxes[:, 3] - boxes[:, 1] > 0.05)
    order = np.flatnonzero(is_seen)
    if not len(order):
        return []
    order = order[np.argsort(page.marks.positions[order], kind="stable")]
    paragraph_of = np.array([*map(tree.paragraph, range(len(page.elements))), UNTAGGED])
    paragraphs = paragraph_of[page.marks.elements]
    edges = [0, *(np.flatnonzero(_breaks(page, order, paragraphs)) + 1).tolist(), len(order)]
    lines = [_line(page, order[start:end], int(paragraphs[order[start]])) for start, end in pairwise(edges)]
    lines = [line for line in lines if not is_flat(page.grey, line.box)]
    return _with_markers(page, _joined(lines))


def _breaks(page: TaggedPage, order: np.ndarray, paragraphs: np.ndarray) -> np.ndarray:
    """Returns whether a line ends after each character but the last."""
    boxes = page.characters.boxes[order]
    sizes = page.characters.sizes[order]
    directions = page.characters.directions[order]
    ems = np.maximum(sizes[1:], sizes[:-1])
    gaps = boxes[1:, 0] - boxes[:-1, 2]
    is_apart = (np.abs(np.diff(page.baselines[order])) > 0.55 * ems) | (gaps > _WIDEST_SPACE * ems)
    is_apart |= gaps < -2 * ems
    is_far = np.hypot(*np.diff(box_centres(boxes), axis=0).T) > _WIDEST_SPACE * ems
    is_apart = np.where(_is_upright(directions[1:]), is_apart, is_far)
    return is_apart | (np.diff(paragraphs[order]) != 0) | (np.diff(directions) != 0)


def _is_upright(directions: np.ndarray) -> np.ndarray:
    return (directions < 2) | (directions > 358)


def _line(page: TaggedPage, rows: np.ndarray, paragraph: int) -> Line:
    characters = page.characters
    sizes = characters.sizes[rows]
    typical = rows[np.argsort(sizes, kind="stable")[len(rows) // 2]]
    size = float(characters.sizes[typical])
    baseline = float(page.baselines[typical])
    direction = 0 if _is_upright(characters.directions[typical]) else int(characters.directions[typical])
    box = box_around(characters.boxes[rows])
    if not direction:
        box = union([box, (box[0], baseline - _ASCENT * size, box[2], baseline + _DESCENT * size)])
    letters = list(map(chr, characters.codes[rows].tolist()))
    starts = characters.starts_word[rows]
    starts[0] = False
    if len(rows) > 1 and not direction:
        is_set_off = characters.boxes[rows[1], 0] - characters.boxes[rows[0], 2] > 0.35 * size
        starts[1] |= is_set_off and letters[0] != "1"
    spaces = np.flatnonzero(starts)
    is_letter = np.fromiter(map(str.isalpha, letters), bool)
    styled = rows[is_letter] if is_letter.any() else rows
    return Line(
        box=box,
        text="".join(" " * start + letter for start, letter in zip(starts.tolist(), letters, strict=True)),
        baseline=baseline,
        size=size,
        bold=np.count_nonzero(characters.weights[styled] > 500) / len(styled),
        is_italic=bool(page.italics[styled].all()),
        is_underlined=is_underlined(page.grey, box, baseline),
        colour=int(page.colours[styled[len(styled) // 2]]),
        direction=direction,
        starts_raised=bool(baseline - page.baselines[rows[0]] > 0.15 * size),
        second_word=float(characters.boxes[rows[spaces[0]], 0]) if len(spaces) else box[2],
        paragraph=paragraph,
        position=UNTAGGED if paragraph == UNTAGGED else int(page.marks.positions[rows[0]]),
    )


def _joined(lines: list[Line]) -> list[Line]:
    """Joins the pieces of a line that the tree has out of order, as it often has links."""
    kept: dict[int, list[Line]] = {}
    for line in lines:
        others = kept.setdefault(line.paragraph, [])
        touching = [
            other
            for other in others
            if line.is_level_with(other)
            and gap_across(line.box, other.box) < 0.7 * line.size
            and not (line.direction or other.direction)
        ]
        if not touching:
            others.append(line)
            continue
        for piece in (line, *touching[1:]):
            _absorb(touching[0], piece)
        others[:] = [other for other in others if not any(other is piece for piece in touching[1:])]
    return sorted((line for group in kept.values() for line in group), key=lambda line: line.position)


def _absorb(line: Line, piece: Line) -> None:
    if piece.box[0] < line.box[0]:
        line.second_word = piece.second_word if " " in piece.text else line.box[0]
        line.starts_raised = piece.starts_raised or line.baseline - piece.baseline > 0.15 * line.size
        line.text = f"{piece.text} {line.text}"
    else:
        line.text += piece.text if piece.text == "-" else f" {piece.text}"
    if len(piece.text) > len(line.text) / 2 + 2:
        line.size = piece.size
        line.baseline = piece.baseline
        line.bold = piece.bold
    line.box = union([line.box, piece.box])


def _with_markers(page: TaggedPage, lines: list[Line]) -> list[Line]:
    """Joins each lone bullet or number to the line after it, whether it is text or a drawing."""
    taken = set()
    for marker in lines:
        is_bullet = BULLET.fullmatch(marker.text) or NUMBER.fullmatch(marker.text)
        if not is_bullet and not re.fullmatch(r"\d{1,3}", marker.text):
            continue
        level = [line for line in lines if line.is_level_with(marker) and id(line) not in taken]
        ended = [line for line in level if line.box[0] < marker.box[0] < line.box[2] + 0.5 * line.size]
        if ended:  # It is a hyphen or a note's mark at the end of a line.
            _absorb(ended[0], marker)
            taken.add(id(marker))
            continue
        after = [line for line in level if line.box[0] > marker.box[2] - 1 and line is not marker]
        line = min(after, key=lambda line: line.box[0], default=None)
        if line is None or line.paragraph == UNTAGGED:
            continue
        reach = _WIDEST_TAB if is_bullet or marker.paragraph == line.paragraph else 1
        if line.box[0] - marker.box[2] < reach * line.size:
            _absorb(line, marker)
            taken.add(id(marker))
    lines = [line for line in lines if id(line) not in taken]
    _add_drawn_bullets(page, lines)
    return lines


def _add_drawn_bullets(page: TaggedPage, lines: list[Line]) -> None:
    """Looks for a dot of ink before each paragraph. Many bullets are drawings, or glyphs without a code."""
    boxes = np.array([line.box for line in lines])
    firsts = {line.paragraph: line for line in reversed(lines) if line.paragraph != UNTAGGED}
    for line in firsts.values():
        if line.has_marker or line.direction:
            continue
        left, top, _, bottom = line.box
        before = (max(left - 3.2 * line.size, 0), top, left - 3, bottom)
        dot = None if are_near(boxes, before, -1.5).any() else trimmed(page.grey, before)
        if dot is None or dot[0] <= before[0] or dot[1] <= top or dot[3] >= bottom:
            continue
        if min(dot[2] - dot[0], dot[3] - dot[1]) >= 2 and dot[2] - dot[0] < 0.8 * line.size:
            line.box = union([line.box, dot])
            line.text = f"• {line.text}"
            line.second_word = left
