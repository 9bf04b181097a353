"""What PDFs, image files and images in memory have in common. Pages count from 1."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sparsedoc.common.errors import InputError
from sparsedoc.documents.geometry import Box
from sparsedoc.documents.images import Picture
from sparsedoc.documents.resizing import resize
from sparsedoc.documents.text_layer import TextLayer

Scale = Callable[[float, float], float]
"""Given a PDF page's width and height in points, the pixels that it gets for each point."""

DEFAULT_DPI = 200
# Rendered any smaller, hairlines and small print come out darker than on the pages of a dataset.
LEAST_RENDERED_SIDE = 800


def at_dpi(dpi: float) -> Scale:
    """Returns the scale that renders any page at this resolution."""
    if not dpi > 0:
        raise InputError(f"dpi must be above 0, not {dpi}")
    return lambda width, height: dpi / 72


class Document(ABC):
    """A series of pages. It holds no open file and no decoded page, so any number can be kept."""

    source: str
    unit = "px"

    @abstractmethod
    def page_count(self) -> int:
        """Returns the number of pages. A document that cannot be opened raises `InputError`."""

    @abstractmethod
    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        """Returns a page's pixels. `scale` is for PDFs, and `seen_at` for images; see `picture_of`."""

    def text_layer(self, number: int) -> TextLayer | None:
        """Returns a page's characters and rules, or None for a document that is made of pixels."""
        return None

    def read_with_text(self, number: int, scale: Scale, seen_at: int = 0) -> tuple[Picture, TextLayer | None]:
        """Returns what `read` and `text_layer` do, in less time."""
        return self.read(number, scale, seen_at), self.text_layer(number)

    def crops(self, number: int, boxes: Sequence[Box], scale: Scale) -> list[np.ndarray]:
        """Returns the pixels under each box, which must lie on the page."""
        picture = self.read(number, scale)
        crops = []
        for left, top, right, bottom in boxes:
            first_column = int(min(left, picture.width - 1))
            first_row = int(min(top, picture.height - 1))
            columns = slice(first_column, max(math.ceil(right), first_column + 1))
            rows = slice(first_row, max(math.ceil(bottom), first_row + 1))
            part = picture._replace(pixels=picture.pixels[rows, columns])
            crops.append(resize(part.pixels, part.proportions))
        return crops


class PageRef(NamedTuple):
    """One page of a document."""

    document: Document
    number: int
