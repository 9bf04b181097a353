"""From lines to blocks: the pieces of paragraphs that lie in one column."""

import re
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from dataset_registry.tagged.lines import BULLET, Line
from dataset_registry.tagged.regions import gap_across, union
from dataset_registry.tagged.tree import Tree
from sparsedoc.documents.geometry import Box

_SENTENCE_END = re.compile(r"(?:[?!:;]|\.[”\")]?|(?<=[a-z)])\.”? ?\d{1,3})$")  # perhaps with a note's mark
_DEEPEST_INDENT = 40.0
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
    def hangs(self) -> bool:
        """Whether the first line starts to the left of the second, and not by being centred."""
        first, *lefts = (line.box[0] for line in self.lines)
        is_centred = abs(self.lines[0].box[2] - self.lines[-1].box[2] + first - self.lines[-1].box[0]) < 3
        return (
            bool(lefts)
            and lefts[0] > first + 0.5 * self.size
            and (self.lines[0].has_marker or not is_centred)
        )

    @property
    def is_bold(self) -> bool:
        """Whether all of it is bold."""
        return all(line.bold > 0.9 for line in self.lines)


def find_blocks(lines: list[Line], tree: Tree) -> list[Block]:
    """Cuts paragraphs where the eye sees a break, and joins those that were tagged a line at a time."""
    blocks: list[Block] = []
    # The tree has a footnote in the middle of the paragraph that cites it.
    firsts = {line.paragraph: line.position for line in reversed(lines)}
    lines = sorted(lines, key=lambda line: firsts[line.paragraph])
    for paragraph, group in groupby(lines, lambda line: line.paragraph):
        for piece in _pieces(list(group)):
            block = Block(piece, tree.kind(paragraph))
            if blocks and _runs_on(blocks[-1], block, lines):
                blocks[-1].lines += piece
            elif blocks and _is_run_in(blocks[-1], block):
                blocks[-1] = _with_run_in(blocks[-1], block)
            else:
                blocks.append(block)
    return blocks


def step_between(above: Line, below: Line) -> float:
    """Returns the distance between two baselines in ems, or infinity unless one line is under the other."""
    step = (below.baseline - above.baseline) / max(above.size, below.size)
    return step if step > 0.55 and gap_across(above.box, below.box) < 0 else float("inf")


def ends_sentence(line: Line) -> bool:
    """Whether a line ends in a full stop or the like."""
    return bool(_SENTENCE_END.search(line.text))


def have_same_size(one: Line, other: Line) -> bool:
    """Whether two lines' type is of about one size."""
    return abs(one.size - other.size) < 0.12 * max(one.size, other.size)


def _pieces(lines: list[Line]) -> list[list[Line]]:
    longest = max(lines, key=lambda line: len(line.text))
    if all(gap_across(line.box, longest.box) < 0 for line in lines):
        lines = sorted(lines, key=lambda line: line.baseline)  # A link can take its line out of turn.
    steps = [step_between(*pair) for pair in pairwise(lines)]
    widest = min(max(1.35 * min(steps, default=0), TIGHT_STEP), _WIDEST_STEP)
    right = max(line.box[2] for line in lines)
    pieces = [lines[:1]]
    for (above, line), step in zip(pairwise(lines), steps, strict=True):
        ends_early = not _is_full(above, line, right)
        ends_heading = ends_early and all(other.bold > 0.9 for other in pieces[-1]) and line.bold < 0.02
        is_resized = not have_same_size(above, line) and (ends_early or above.size > 1.3 * line.size)
        has_blank_line = ends_early and step > 1.9 and ends_sentence(above)
        starts_item = BULLET.match(line.text) or (line.has_marker and ends_early)
        starts_item = starts_item or (_starts_note(line) and _starts_note(pieces[-1][0]))
        if step > widest or ends_heading or is_resized or has_blank_line or starts_item:
            pieces.append([])
        pieces[-1].append(line)
    return pieces


def _starts_note(line: Line) -> bool:
    if line.starts_raised:
        return line.text[0].isdigit()
    return line.size < 9.5 and bool(re.match(r"\d{1,3}\.? [A-Z][a-z]+ ", line.text))


def _is_full(line: Line, following: Line, right: float) -> bool:
    """Whether the next line's first word would not have fitted before this right edge."""
    return line.box[2] + following.second_word - following.box[0] + 2 * line.size > right


def _is_run_in(heading: Block, following: Block) -> bool:
    """Whether a paragraph starts on the last line of its heading, which has a tag of its own."""
    last = heading.lines[-1]
    first = following.lines[0]
    is_adjacent = last.is_level_with(first) and 0 < first.box[0] - last.box[2] < first.size
    return (
        heading.kind == "heading" and following.kind == "text" and is_adjacent and have_same_size(last, first)
    )


def _with_run_in(heading: Block, following: Block) -> Block:
    last = heading.lines[-1]
    first = following.lines[0]
    shared = replace(
        last,
        box=union([last.box, first.box]),
        text=f"{last.text} {first.text}",
        bold=first.bold,
        is_italic=False,
    )
    return Block([*heading.lines[:-1], shared, *following.lines[1:]], "text")


def _runs_on(block: Block, following: Block, lines: list[Line]) -> bool:
    """Whether a block is the rest of the one before, whatever the tags say."""
    above = block.lines[-1]
    below = following.lines[0]
    step = step_between(above, below)
    if step > _WIDEST_STEP or not have_same_size(above, below) or below.has_marker or below.starts_raised:
        return False
    if block.lines[0].starts_raised and below.text.startswith(("http", "www.")):
        return step < TIGHT_STEP  # A footnote's address is often typed as a paragraph.
    if ends_sentence(above):
        return False
    if block.is_bold and 0.02 < below.bold < 0.9 and above.box[2] > following.box[2] - 6 * above.size:
        return step < TIGHT_STEP  # A run-in heading has filled the first line.
    if block.is_bold != following.is_bold or (block.kind == "heading") != (following.kind == "heading"):
        return False
    if block.is_bold or block.kind == "heading":
        return step < TIGHT_STEP and above.colour == below.colour and abs(above.size - below.size) < 0.3
    column = [line.box for line in lines if gap_across(line.box, above.box) < 0]
    right = max(box[2] for box in column if box[0] > above.box[0] - _DEEPEST_INDENT)
    if not _is_full(above, below, right) or above.text.count(" ") < 3:
        return False
    if below.text[0].islower():
        return True
    if len(block.lines) > 1:
        return abs(step - step_between(*block.lines[-2:])) < 0.1 and abs(above.box[0] - below.box[0]) < 2
    return step < TIGHT_STEP and following.kind != "footnote" and len(following.lines) == 1
