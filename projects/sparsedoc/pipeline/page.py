"""A result that can still reach its document, to draw the page or cut objects out of it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from sparsedoc.documents.document import DEFAULT_DPI, Document, at_dpi
from sparsedoc.documents.drawing import draw_boxes
from sparsedoc.documents.resizing import resize
from sparsedoc.pipeline.layout.overlay import draw_layout
from sparsedoc.schema.result import Box, PageResult


@dataclass(frozen=True)
class Page(PageResult):
    """A page and its objects.

    It keeps no pixels of a file. Drawing and cropping read the file again, and raise `InputError` if
    it has changed.
    """

    _document: Document = field(repr=False, compare=False, kw_only=True)
    _classes: Sequence[str] = field(repr=False, compare=False, kw_only=True)

    def image(self, dpi: float = DEFAULT_DPI) -> Image.Image:
        """Returns the page in its true proportions. `dpi` is for PDFs; an image keeps its own resolution."""
        picture = self._document.read(self.page, at_dpi(dpi))
        return Image.fromarray(resize(picture.pixels, picture.proportions))

    def draw(self, side: int = 1200) -> Image.Image:
        """Returns the page with its boxes, and their order if they have one, `side` pixels long."""
        picture = self._document.read(self.page, lambda *sides: side / max(sides), side // 2)
        if self.has_reading_order:
            return draw_layout(picture, self.objects, self._classes, side)
        boxes = [
            (item.box, self._classes.index(item.label), f"{item.label} {item.score:.2f}")
            for item in self.objects
        ]
        return draw_boxes(picture, boxes, side)

    def crops(self, margin: float = 0, dpi: float = DEFAULT_DPI) -> list[Image.Image]:
        """Returns an upright image of each of `objects`, with a margin in the page's unit."""
        if not self.objects:
            return []
        boxes = [self._with_margin(item.box, margin) for item in self.objects]
        crops = self._document.crops(self.page, boxes, at_dpi(dpi))
        return [
            Image.fromarray(np.rot90(pixels, item.rotation // 90))
            for item, pixels in zip(self.objects, crops, strict=True)
        ]

    def _with_margin(self, box: Box, margin: float) -> Box:
        left, top, right, bottom = box
        return (
            max(left - margin, 0),
            max(top - margin, 0),
            min(right + margin, self.width),
            min(bottom + margin, self.height),
        )

    def _repr_png_(self) -> bytes:
        """Returns what a notebook shows."""
        content = io.BytesIO()
        self.draw(900).save(content, "PNG")
        return content.getvalue()
