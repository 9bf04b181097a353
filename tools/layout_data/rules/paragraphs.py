"""From lines to paragraphs, by what is usual in their document."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dataset_registry.tagged.regions import gap_across
from tools.layout_data.rules.content import PageContent
from tools.layout_data.rules.lines import BULLETS, Line, make_line

Paragraph = list[Line]


class Body(NamedTuple):
    """How a document's prose is set."""

    size: float
    font: str
    pitch: float  # ems from one baseline to the next

    @classmethod
    def from_lines(cls, lines: list[Line]) -> "Body":
        """Takes the commonest values among all of a document's lines."""
        prose = [line for line in lines if line.is_prose] or lines
        size = Counter(max(round(line.size, 1), 1) for line in prose).most_common(1)[0][0]
        font = Counter(line.font for line in prose).most_common(1)[0][0]
        by_column = sorted(prose, key=lambda line: line.box[0] > 280)
        steps = (round((line.baseline - above.baseline) / size, 2) for above, line in pairwise(by_column))
        pitches = Counter(step for step in steps if 0.9 < step < 2.6) or Counter([1.2])
        return cls(size, font, pitches.most_common(1)[0][0])


def find_paragraphs(page: PageContent, lines: list[Line], body: Body) -> list[Paragraph]:
    """Stacks the lines that are evenly spaced, and then cuts the stacks."""
    stacks: list[list[Line]] = []
    for line in _close_spaces(page, lines):
        reach = 0 if line.shares["code"] > 0.9 else -1  # Code may return to any earlier indent.
        above = [stack for stack in stacks if any(gap_across(end.box, line.box) < 0 for end in stack[reach:])]
        nearest = max(above, key=lambda stack: stack[-1].baseline, default=None)
        if nearest and _is_next_line(nearest[-1], line, body):
            nearest.append(line)
        else:
            stacks.append([line])
    return [paragraph for stack in stacks for paragraph in _cut(stack)]


def is_hanging(lines: Paragraph) -> bool:
    """Whether all lines after the first are indented alike."""
    indents = [(line.box[0] - lines[0].box[0]) / line.size for line in lines[1:]]
    if not indents or _are_centred(lines[0], lines[1], 0.2):
        return False
    return 0.4 < min(indents) < 11 and max(indents) - min(indents) < 0.5


def _are_centred(above: Line, line: Line, tolerance: float) -> bool:
    indent = line.box[0] - above.box[0]
    return abs(indent + line.box[2] - above.box[2]) < tolerance * line.size < abs(indent)


def _close_spaces(page: PageContent, lines: list[Line]) -> list[Line]:
    """Joins the pieces of a line with wide spaces. A space is no gutter if a line close by spans it."""
    joined: list[Line] = []
    for line in sorted(lines, key=lambda line: line.box[0]):
        level = [other for other in joined if abs(other.baseline - line.baseline) < 0.2 * line.size]
        if level and line.box[0] - level[-1].box[2] < 7 * line.size:
            near = [other.box for other in lines if abs(other.baseline - line.baseline) < 2.5 * line.size]
            if any(box[0] < level[-1].box[2] < line.box[0] < box[2] for box in near):
                joined.remove(level[-1])
                line = make_line(page, np.r_[level[-1].members, line.members])
        joined.append(line)
    return sorted((line for line in joined if line.size > 0), key=lambda line: line.baseline)


def _is_next_line(above: Line, line: Line, body: Body) -> bool:
    step = (line.baseline - above.baseline) / line.size
    if min(above.shares["code"], line.shares["code"]) > 0.9:
        return 0.5 < step < 2.6 * body.pitch
    slack = 0.3 if max(above.shares["maths"], line.shares["maths"]) > 0.05 else 0.14
    is_mid_sentence = above.is_prose and above.text[-1].isalpha() and line.text[0].islower()
    if is_mid_sentence and not line.has_marker and not line.shares["maths"]:
        slack = 0.6
    if above.is_prose:  # Small type is often set on the body's baselines.
        slack = max(slack, body.pitch * (1.03 * body.size / line.size - 1))
    return 0.5 < step < max(body.pitch, 1.2) + slack and abs(above.size - line.size) < 0.1 * line.size


def _cut(stack: list[Line]) -> Iterator[Paragraph]:
    right = max(line.box[2] for line in stack)
    paragraph = stack[:1]
    for line, below in pairwise([*stack[1:], stack[-1]]):
        if _starts_paragraph(line, paragraph, below, right):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _starts_paragraph(line: Line, paragraph: Paragraph, below: Line, right: float) -> bool:
    """Looks for a change of type, a marker, an indent, or a short line before this one."""
    first, above = paragraph[0], paragraph[-1]
    if min(above.shares["code"], line.shares["code"]) > 0.9:
        return False
    is_centred = _are_centred(above, line, 0.5)
    is_short = above.box[2] + line.first_word_width + line.size < right
    is_finished = bool(re.search(r"[.:;?!][\"”)]?$", above.text))
    changes_weight = abs(above.shares["bold"] - line.shares["bold"]) > 0.85
    if changes_weight and (is_short or is_centred or (is_finished and line.shares["bold"] > 0.9)):
        return True
    follows_item = first.has_marker or is_short or (is_finished and not line.text[0].isalnum())
    is_aligned = abs(line.box[0] - first.box[0]) < line.size
    if line.text[0] in BULLETS or (line.has_marker and follows_item and is_aligned):
        return True
    if is_centred:
        return False
    if above is first and is_short and above.font != line.font and not above.has_marker:
        return True
    indent = (line.box[0] - above.box[0]) / line.size
    if abs(indent) < 0.6:
        return is_short and is_finished and not is_hanging(paragraph)
    # A second line that is indented hangs, unless the third returns to the margin.
    returns = indent > 0 and below.box[0] < line.box[0] - 0.6 * line.size
    return is_short or above is not first or (is_finished and returns and not above.has_marker)
