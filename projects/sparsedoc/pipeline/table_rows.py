"""Deciding which of the lines at a table's top and foot are its rows. Lengths are in font sizes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparsedoc.pipeline.analysis.marks import enclosing_runs

_CAPTION_OR_NOTE = re.compile(
    r"(tab(le|elle|la|ela|ella|leau|el)?|exhibit|schedule|cuadro|таблица|表)\.?([\dIVX]|[A-Z][\d.:-])"
    r"|(sources?|notes?|quelle|fuente|fonte|资料来源|注)[:.：]",  # noqa: RUF001
    re.IGNORECASE,
)
_PROSE_SHARE = 0.5  # of the table's width
_FULL_RULE_SHARE = 0.9
_STUB_SHARE = 0.2  # Captions and notes start within this share of the table's width, and headings past it.
_ALIGNED = 0.6
_MOST_DROPPED = 3
_MOST_LINES_TO_A_RULE = 3


class Line(NamedTuple):
    """Phrases that stand side by side."""

    box: np.ndarray
    phrases: np.ndarray  # (n, 4), from left to right
    text: str  # How it starts, without spaces; empty for ink.

    @property
    def middle(self) -> float:
        """Its height on the page."""
        return float(self.box[1] + self.box[3]) / 2

    @property
    def widest(self) -> float:
        """The width of its longest phrase."""
        return float((self.phrases[:, 2] - self.phrases[:, 0]).max())


def group_lines(phrases: np.ndarray, texts: Sequence[str]) -> list[Line]:
    """Groups phrases into lines, from the top down."""
    if not len(phrases):
        return []
    shrink = 0.25 * (phrases[:, 3] - phrases[:, 1])  # Descenders reach below the next line's ascenders.
    order = np.argsort(phrases[:, 1] + shrink)
    reached = np.maximum.accumulate((phrases[:, 3] - shrink)[order])
    starts_line = np.r_[True, (phrases[:, 1] + shrink)[order][1:] > reached[:-1] + 0.25]
    order = order[np.lexsort((phrases[order, 0], starts_line.cumsum()))]
    starts = np.flatnonzero(starts_line)
    boxes = enclosing_runs(phrases[order], starts)
    members = np.split(phrases[order], starts[1:])
    return list(map(Line, boxes, members, (texts[index] for index in order[starts])))


@dataclass(frozen=True)
class TableEnd:
    """The foot of a table. For its top, the caller turns the page upside down."""

    lines: Sequence[Line]  # All that are near, from the top down.
    first: int  # The indices of the first and last that lie in the model's box.
    last: int
    box: np.ndarray  # the model's
    horizontal: np.ndarray  # the table's rules
    vertical: np.ndarray
    is_top: bool

    def last_row(self) -> int:
        """Returns the index of the table's last line: without captions and notes, but with all its rows."""
        last = self.last
        while last > max(self.first, self.last - _MOST_DROPPED) and self._is_outside(last):
            last -= 1
        if last < self.last:
            return last
        while further := self._further_rows(last):
            last += further
        return last

    @cached_property
    def _width(self) -> float:
        return float(self.box[2] - self.box[0])

    @cached_property
    def _rows(self) -> Sequence[Line]:
        return self.lines[self.first : self.last + 1]

    @cached_property
    def _cells(self) -> np.ndarray:
        return np.vstack([row.phrases for row in self._rows])

    @cached_property
    def _usual_gap(self) -> float:
        gaps = [below.box[1] - above.box[3] for above, below in pairwise(self._rows)]
        return float(np.quantile(gaps, 0.75)) if gaps else 0.6

    @cached_property
    def _full_rules(self) -> np.ndarray:
        """The heights of the rules that cross the whole table."""
        is_full = self.horizontal[:, 2] - self.horizontal[:, 0] >= _FULL_RULE_SHARE * self._width
        return self.horizontal[is_full][:, [1, 3]].mean(1)

    @cached_property
    def _holds_prose(self) -> bool:
        """Whether long lines are usual within it, as in a table of contents or of descriptions."""
        return sum(map(self._is_prose, self._rows)) > 0.4 * len(self._rows)

    def _is_prose(self, line: Line) -> bool:
        return len(line.phrases) <= 2 and line.widest > _PROSE_SHARE * self._width

    def _are_framed(self, first: Line, last: Line) -> bool:
        """Whether two or more vertical rules run past both lines."""
        return bool(((self.vertical[:, 1] < first.middle) & (self.vertical[:, 3] > last.middle)).sum() >= 2)

    def _has_full_rule(self, start: float, end: float) -> bool:
        return bool(((self._full_rules > start) & (self._full_rules < end)).any())

    def _is_outside(self, index: int) -> bool:
        """Whether a line that the model's box takes in is a caption, a note or running text."""
        line = self.lines[index]
        before = self.lines[index - 1]
        if self._are_framed(line, line):
            return False
        if _CAPTION_OR_NOTE.match(line.text):
            return True
        if self._has_full_rule(line.middle, max(line.box[3], self.box[3]) + 1):
            return False
        if self._are_framed(before, before) and len(line.phrases) == 1:
            return self._has_full_rule(before.middle, line.middle)
        if self._is_prose(line) and len(line.phrases) == 1 and not self._holds_prose:
            return not self._starts_past_the_stub(line)
        # A lone phrase past the rule that closes a ruled table.
        is_past_rule = self._has_full_rule(before.middle, line.middle)
        return is_past_rule and len(line.phrases) == 1 and not self._starts_past_the_stub(line)

    def _further_rows(self, last: int) -> int:
        """Returns how many of the next lines belong to the table."""
        for count in range(1, min(_MOST_LINES_TO_A_RULE, len(self.lines) - 1 - last) + 1):
            before, line = self.lines[last + count - 1 : last + count + 1]
            gap = line.box[1] - before.box[3]
            is_past_rule = self._has_full_rule(before.middle, line.middle)
            if self._are_framed(before, line):
                return count
            if is_past_rule and self._are_framed(before, before):  # The frame has closed.
                return 0
            if _CAPTION_OR_NOTE.match(line.text) or gap > max(1.3 * self._usual_gap, 0.8) + 0.3:
                return 0
            if self._is_row(line, is_past_rule) or (
                count == 1 and not is_past_rule and self._goes_on(before, line)
            ):
                return count
            # A short line, such as a section's name, belongs only if a row follows it.
            if is_past_rule or self._is_prose(line) or self.is_top:
                return 0
        return 0

    def _is_row(self, line: Line, is_past_rule: bool) -> bool:
        """Whether a line has several phrases, and those past the stub stand in the table's columns."""
        values = line.phrases[line.phrases[:, 0] > self.box[0] + _STUB_SHARE * self._width]
        if len(line.phrases) < 2 or not len(values) or (self._is_prose(line) and not self._holds_prose):
            return False
        # The last column's heading may be wider than its values. What starts in the margin is a title.
        if line.box[0] < self.box[0] - 1 or line.phrases[-1, ::2].mean() > self.box[2]:
            return False
        aligned = self._are_aligned(values)
        if self.is_top:  # Headings often span columns, but a title above a rule is not one.
            return not is_past_rule or bool(aligned.sum() >= 2)
        return bool(aligned.mean() >= 0.5)

    def _goes_on(self, before: Line, line: Line) -> bool:
        """Whether a lone phrase is part of a heading over the values, or a cell's next line."""
        if not self._starts_past_the_stub(line):
            return False
        is_centred = abs(line.box[0] + line.box[2] - self.box[0] - self.box[2]) < 0.06 * self._width
        if self.is_top:
            return not is_centred
        return bool((np.abs(before.phrases[:, 0] - line.box[0]) < _ALIGNED).any())

    def _starts_past_the_stub(self, line: Line) -> bool:
        return bool(line.box[0] > self.box[0] + _STUB_SHARE * self._width)

    def _are_aligned(self, phrases: np.ndarray) -> np.ndarray:
        """Returns a mask of the phrases that share their left, right or centre with a cell."""
        offsets = phrases[:, None, ::2] - self._cells[:, ::2]
        return ((np.abs(offsets).min(2) < _ALIGNED) | (np.abs(offsets.mean(2)) < _ALIGNED)).any(1)
