"""From Typst source to a PDF, and from that to pixels with exact boxes."""

import ctypes
import itertools
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2 as pdfium
import typst

from sparsedoc.common.class_names import LAYOUT_CLASSES
from sparsedoc.documents.pdfium_pages import render
from sparsedoc.synthetic.assets import fonts
from sparsedoc.synthetic.markup import OBJECT_LINK_PREFIX, TEXT_LINK_PREFIX
from sparsedoc.synthetic.text_boxes import Box, text_pieces

CLASSES = ("table", "figure", "formula", "logo", "signature")
_LAYOUT_NAMES = {"logo": "figure", "signature": "figure"}
_READING_RANKS = {"page_header": -1, "footnote": 1, "page_footer": 2}  # The body's is 0.
_LEAST_CONTRAST = 8  # A pixel is ink when a channel differs from the paper's by more than this.
_TEXT_LINK = re.compile(rf'link\("{TEXT_LINK_PREFIX}\w+')


class TypesetPage(NamedTuple):
    """A rendered page with its objects."""

    pixels: np.ndarray  # (height, width, 3), RGB.
    boxes: np.ndarray  # (objects, 4), xyxy in pixels.
    labels: list[int]  # Indices into CLASSES, or into LAYOUT_CLASSES.


class _Link(NamedTuple):
    target: str  # Like `object:table`, `object:table#ffffff` with the paper's colour, or `text:title#7`.
    frame: Box

    @property
    def class_name(self) -> str:
        return self.target.partition(":")[2].partition("#")[0]


class _Object(NamedTuple):
    link: int  # The index of its first link. Typst draws a page in reading order.
    class_name: str
    box: np.ndarray  # xyxy, in pixels.


def typeset(source: str, font_folder: Path | None = None) -> bytes:
    """Compiles Typst source, and returns the PDF. Each text object's link gets a serial number."""
    serials = itertools.count()
    numbered = _TEXT_LINK.sub(lambda match: f"{match[0]}#{next(serials)}", source)
    return typst.compile(numbered.encode(), font_paths=fonts(font_folder), format="pdf", pdf_tags=False)


def pages_of(content: bytes, long_side: int, layout: bool = False) -> Generator[TypesetPage, None, None]:
    """Yields the pages of a typeset PDF, rendered with `long_side` pixels on their longer side.

    With `layout`, their objects are of the `LAYOUT_CLASSES` and come in reading order.
    Like everything that uses PDFium, it must run in only one thread of a process.
    """
    classes = LAYOUT_CLASSES if layout else CLASSES
    with pdfium.PdfDocument(content) as pdf:
        for page in pdf:
            width, height = page.get_size()
            pixels = render(page, (0, 0, width, height), lambda *sides: long_side / max(sides))
            scale = np.tile((pixels.shape[1] / width, pixels.shape[0] / height), 2)
            links = list(_links(pdf, page))
            objects = list(_drawn_objects(links, pixels, scale))
            if layout:
                objects = _in_reading_order([*objects, *_text_objects(page, links, objects, scale)])
            boxes = np.array([item.box for item in objects], float).reshape(-1, 4)
            yield TypesetPage(pixels, boxes, [classes.index(item.class_name) for item in objects])


def overlaps(page: TypesetPage) -> bool:
    """Tells whether more than a third of some object's box lies in another's."""
    starts = page.boxes[:, :2]
    ends = page.boxes[:, 2:]
    shared = (np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)).clip(0).prod(2)
    np.fill_diagonal(shared, 0)
    return bool((3 * shared > (ends - starts).prod(1)).any())


def _links(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[_Link]:
    """Yields the page's links. Those that Typst adds, as from a footnote's mark, have no target."""
    raw = pdfium.raw
    height = page.get_height()
    position = ctypes.c_int(0)
    link = raw.FPDF_LINK()
    rectangle = raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, link):
        target = ctypes.create_string_buffer(64)
        raw.FPDFAction_GetURIPath(pdf, raw.FPDFLink_GetAction(link), target, len(target))
        raw.FPDFLink_GetAnnotRect(link, rectangle)
        frame = (rectangle.left, height - rectangle.top, rectangle.right, height - rectangle.bottom)
        yield _Link(target.value.decode(), frame)


def _drawn_objects(links: list[_Link], pixels: np.ndarray, scale: np.ndarray) -> Iterator[_Object]:
    """Yields the objects whose box is that of their ink."""
    for index, link in enumerate(links):
        if link.target.startswith(OBJECT_LINK_PREFIX):
            colour = link.target.partition("#")[2]
            paper = np.array(list(bytes.fromhex(colour)), float) if colour else None
            box = _ink_box(pixels, np.multiply(link.frame, scale), paper)
            if box is not None:
                yield _Object(index, link.class_name, np.array(box))


def _text_objects(
    page: pdfium.PdfPage, links: list[_Link], drawn: list[_Object], scale: np.ndarray
) -> Iterator[_Object]:
    """Yields the pieces of running text that are on the page and in none of the drawn objects."""
    indices = [index for index, link in enumerate(links) if link.target.startswith(TEXT_LINK_PREFIX)]
    frames = [links[index].frame for index in indices]
    targets = [links[index].target for index in indices]
    limits = np.tile(page.get_size(), 2)
    for piece in text_pieces(page, frames, targets):
        box = np.clip(piece.box, 0, limits) * scale
        centre = (box[:2] + box[2:]) / 2
        is_enclosed = any((item.box[:2] < centre).all() and (centre < item.box[2:]).all() for item in drawn)
        if not is_enclosed and (box[2:] > box[:2]).all():
            index = indices[piece.link]
            yield _Object(index, links[index].class_name, box)


def _in_reading_order(objects: list[_Object]) -> list[_Object]:
    """Returns the objects under their layout classes, with headers first and notes and footers last."""
    ordered = sorted(objects, key=lambda item: (_READING_RANKS.get(item.class_name, 0), item.link))
    return [item._replace(class_name=_LAYOUT_NAMES.get(item.class_name, item.class_name)) for item in ordered]


def _ink_box(
    pixels: np.ndarray, frame: np.ndarray, paper: np.ndarray | None
) -> tuple[int, int, int, int] | None:
    """Returns the xyxy box of the ink within a frame, or None if there is next to none."""
    page_height, page_width = pixels.shape[:2]
    limits = (page_width, page_height, page_width, page_height)
    left, top, right, bottom = frame.round().astype(int).clip(0, limits).tolist()
    region = pixels[top:bottom, left:right]
    if not region.size:
        return None
    if paper is None:
        # A frame is a little larger than its object, so its corners show the paper.
        corners = region[[0, 0, -1, -1], [0, -1, 0, -1]]
        paper = np.median(corners, axis=0)
    is_ink = cv2.bitwise_not(cv2.inRange(region, paper - _LEAST_CONTRAST, paper + _LEAST_CONTRAST))
    x, y, width, height = cv2.boundingRect(is_ink)
    if min(width, height) <= 2:
        return None
    return left + x, top + y, left + x + width, top + y + height
