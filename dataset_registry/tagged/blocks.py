"""From lines to blocks: the pieces of paragraphs that lie in one column."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from dataset_registry.tagged.lines import BULLET, Line
from dataset_registry.tagged.regions import gap_across, union
from dataset_registry.tagged.tree import Tree
from sparsedoc.documents.geometry import Box

SENTENCE_ENDS = (".", "?", "!", ":", ";", ".”", '."', ".)")
TIGHT_STEP = 1.4  # ems between baselines, below which no space was left between paragraphs
_WIDEST_STEP = 2.6  # as in double-spaced text


@dataclass
class Block:
    """Lines that follow one another, and what the tags call them."""

    lines: list[Line]
    kind: str  # see `Tree.kind`

    @property
    def box(self) -> Box:
        """The box around the lines."""
        return union(line.box for line in self.lines)

    @property
    def text(self) -> str:
        """The lines' words."""
        return " ".join(line.text for line in self.lines)

    @property
    def size(self) -> float:
        """The size of the type in the longest line."""
        return max(self.lines, key=lambda line: len(line.text)).size

    @property
    def is_bold(self) -> bool:
        """Whether all of it is bold."""
        return all(line.bold > 0.9 for line in self.lines)


def find_blocks(lines: list[Line], tree: Tree) -> list[Block]:
    """Cuts paragraphs where the eye sees a break, and joins those that were tagged a line at a time."""
    blocks: list[Block] = []
    # The tree has a footnote in the middle of the paragraph that cites it.
    lines = sorted(lines, key=lambda line: tree.kind(line.paragraph) == "footnote")
    for paragraph, group in groupby(lines, lambda line: line.paragraph):
        for piece in _pieces(list(group)):
            block = Block(piece, tree.kind(paragraph))
            if blocks and _runs_on(blocks[-1], block, lines):
                blocks[-1].lines += piece
            else:
                blocks.append(block)
    return blocks


def step_between(above: Line, below: Line) -> float:
    """Returns the distance between two baselines in ems, or infinity unless one line is under the other."""
    step = (below.baseline - above.baseline) / max(above.size, below.size)
    return step if step > 0.55 and gap_across(above.box, below.box) < 0 else float("inf")


def have_same_size(one: Line, other: Line) -> bool:
    """Whether two lines' type is of about one size."""
    return abs(one.size - other.size) < 0.12 * max(one.size, other.size)


def _pieces(lines: list[Line]) -> list[list[Line]]:
    steps = [step_between(*pair) for pair in pairwise(lines)]
    widest = min(max(1.35 * min(steps, default=0), TIGHT_STEP), _WIDEST_STEP)
    right = max(line.box[2] for line in lines)
    pieces = [lines[:1]]
    for (above, line), step in zip(pairwise(lines), steps, strict=True):
        ends_early = not _is_full(above, line, right)
        ends_heading = ends_early and all(other.bold > 0.9 for other in pieces[-1]) and line.bold < 0.02
        is_resized = not have_same_size(above, line) and (ends_early or above.size > 1.3 * line.size)
        has_blank_line = ends_early and step > 1.9 and above.text.endswith(SENTENCE_ENDS)
        starts_item = BULLET.match(line.text) or (line.has_marker and ends_early)
        starts_item = starts_item or (_starts_note(line) and _starts_note(pieces[-1][0]))
        if step > widest or ends_heading or is_resized or has_blank_line or starts_item:
            pieces.append([])
        pieces[-1].append(line)
    return pieces


def _starts_note(line: Line) -> bool:
    return (line.starts_raised and line.text[0].isdigit()) or bool(
        re.match(r"\d{1,3}\.? [A-Z][a-z]+ ", line.text) and line.size < 9.5
    )


def _is_full(line: Line, following: Line, right: float) -> bool:
    """Whether the next line's first word would not have fitted before this right edge."""
    return line.box[2] + following.second_word - following.box[0] + 2 * line.size > right


def _runs_on(block: Block, following: Block, lines: list[Line]) -> bool:
    above = block.lines[-1]
    below = following.lines[0]
    step = step_between(above, below)
    if step > _WIDEST_STEP or not have_same_size(above, below) or below.has_marker or below.starts_raised:
        return False
    if above.paragraph == below.paragraph or above.text.endswith(SENTENCE_ENDS):
        return False
    if block.is_bold and 0.02 < below.bold < 0.9 and above.box[2] > following.box[2] - 6 * above.size:
        return step < TIGHT_STEP
    if block.is_bold != following.is_bold or (block.kind == "heading") != (following.kind == "heading"):
        return False
    if block.is_bold or block.kind == "heading":
        return step < TIGHT_STEP and above.colour == below.colour and abs(above.size - below.size) < 0.3
    right = max(
        line.box[2]
        for line in lines
        if gap_across(line.box, above.box) < 0 and line.box[0] > above.box[0] - 40
    )
    if not _is_full(above, below, right) or above.text.count(" ") < 3:
        return False
    return below.text[0].islower() or (
        step < TIGHT_STEP
        and len(block.lines) + len(following.lines) > 1
        and following.kind != "footnote"
        and len(following.lines) == 1
    )
