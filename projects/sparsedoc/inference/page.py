"""A page and the objects that were found on it."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from PIL import Image

from sparsedoc.documents.document import DEFAULT_DPI, Box, Document, at_dpi
from sparsedoc.documents.drawing import draw_boxes
from sparsedoc.documents.resizing import resize


@dataclass(frozen=True)
class PageObject:
    label: str
    score: float
    box: Box  # left, top, right, bottom, from the top left of the page as displayed


@dataclass(frozen=True)
class Page:
    """Keeps no pixels of a file: drawing and cropping read it again."""

    source: str
    page: int  # from 1
    width: float
    height: float
    unit: str  # "pt" for a PDF, "px" for an image
    objects: tuple[PageObject, ...]  # the best first
    _document: Document = field(repr=False, compare=False)
    _classes: Sequence[str] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """This page's line of `detections.jsonl`."""
        own = {name: getattr(self, name) for name in ("source", "page", "width", "height", "unit")}
        return own | {"objects": [asdict(item) | {"box": list(item.box)} for item in self.objects]}

    def image(self, dpi: float = DEFAULT_DPI) -> Image.Image:
        """The page in its true proportions. `dpi` is for PDFs; an image keeps its own resolution."""
        picture = self._document.read(self.page, at_dpi(dpi))
        return Image.fromarray(resize(picture.pixels, picture.proportions))

    def draw(self, side: int = 1200) -> Image.Image:
        """The page with its boxes, `side` pixels long."""
        boxes = [
            (one.box, self._classes.index(one.label), f"{one.label} {one.score:.2f}") for one in self.objects
        ]
        return draw_boxes(
            self._document.read(self.page, lambda *sides: side / max(sides), side // 2), boxes, side
        )

    def crops(self, margin: float = 0, dpi: float = DEFAULT_DPI) -> list[Image.Image]:
        """An image of each of `objects`, with a margin in the page's unit as far as the page goes."""
        boxes = [
            (
                max(left - margin, 0),
                max(top - margin, 0),
                min(right + margin, self.width),
                min(bottom + margin, self.height),
            )
            for left, top, right, bottom in (item.box for item in self.objects)
        ]
        return (
            list(map(Image.fromarray, self._document.crops(self.page, boxes, at_dpi(dpi)))) if boxes else []
        )

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        content = io.BytesIO()
        self.draw(900).save(content, "PNG")
        return content.getvalue()
