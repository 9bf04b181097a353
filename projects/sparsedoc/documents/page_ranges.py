"""The pages that a user asks for, as in "1-3,7,10-"."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from sparsedoc.common.errors import InputError


@dataclass(frozen=True)
class PageRanges:
    """Spans of pages, each from its first to its last. The default is all pages."""

    spans: tuple[tuple[int, int], ...] = ((1, sys.maxsize),)

    @classmethod
    def parse(cls, pages: str | int | Iterable[int] | None) -> "PageRanges":
        """Takes "1-3,7,10-", page numbers, or None for all."""
        if pages is None:
            return cls()
        parts = str(pages).split(",") if isinstance(pages, str | int) else map(str, pages)
        return cls(tuple(map(_span, parts)))

    def within(self, count: int) -> list[int]:
        """Returns the numbers of the wanted pages in a document of `count` pages."""
        return sorted({number for first, last in self.spans for number in range(first, min(last, count) + 1)})


def _span(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"\s*(\d+)\s*(?:([-–])\s*(\d*)\s*)?", text):
        first = int(found[1])
        last = int(found[3] or sys.maxsize) if found[2] else first
        if 1 <= first <= last:
            return first, last
    raise InputError(f"{text!r} is not a page range. Pages count from 1, as in 1-3,7,10-")
