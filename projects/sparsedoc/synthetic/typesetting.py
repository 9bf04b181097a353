"""From Typst source to a PDF, and from that to pixels with exact boxes."""

import ctypes
from collections.abc import Generator, Iterator
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2 as pdfium
import typst

from sparsedoc.documents.pdfium_pages import render
from sparsedoc.synthetic.assets import fonts
from sparsedoc.synthetic.markup import OBJECT_LINK_PREFIX

CLASSES = ("table", "figure", "formula", "logo", "signature")
_LEAST_CONTRAST = 8  # A pixel is ink when a channel differs from the paper's by more than this.


class TypesetPage(NamedTuple):
    """A rendered page with its objects."""

    pixels: np.ndarray  # (height, width, 3), RGB.
    boxes: np.ndarray  # (objects, 4), xyxy in pixels.
    labels: list[int]  # Indices into CLASSES.


class _ObjectLink(NamedTuple):
    label: int
    frame: tuple[float, float, float, float]  # xyxy, in points from the page's top left corner.
    paper: np.ndarray | None  # The paper's RGB colour, if the link gives it.


def typeset(source: str) -> bytes:
    """Compiles Typst source, and returns the PDF."""
    return typst.compile(source.encode(), font_paths=fonts(), format="pdf", pdf_tags=False)


def pages_of(content: bytes, long_side: int) -> Generator[TypesetPage, None, None]:
    """Yields the pages of a typeset PDF, rendered with `long_side` pixels on their longer side.

    Like everything that uses PDFium, it must run in only one thread of a process.
    """
    with pdfium.PdfDocument(content) as pdf:
        for page in pdf:
            width, height = page.get_size()
            pixels = render(page, (0, 0, width, height), lambda *sides: long_side / max(sides))
            scale_x = pixels.shape[1] / width
            scale_y = pixels.shape[0] / height
            boxes = []
            labels = []
            for link in _object_links(pdf, page):
                frame = np.multiply(link.frame, (scale_x, scale_y, scale_x, scale_y))
                box = _ink_box(pixels, frame, link.paper)
                if box is not None:
                    boxes.append(box)
                    labels.append(link.label)
            yield TypesetPage(pixels, np.array(boxes, float).reshape(-1, 4), labels)


def _object_links(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[_ObjectLink]:
    """Yields the page's links, each of which is an object. A target is like `object:table#ffffff`."""
    raw = pdfium.raw
    height = page.get_height()
    position = ctypes.c_int(0)
    link = raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        target = ctypes.create_string_buffer(64)
        raw.FPDFAction_GetURIPath(pdf, raw.FPDFLink_GetAction(link), target, len(target))
        class_name, _, colour = target.value.decode().removeprefix(OBJECT_LINK_PREFIX).partition("#")
        paper = np.array(list(bytes.fromhex(colour)), float) if colour else None
        rectangle = raw.FS_RECTF()
        raw.FPDFLink_GetAnnotRect(link, rectangle)
        frame = (rectangle.left, height - rectangle.top, rectangle.right, height - rectangle.bottom)
        yield _ObjectLink(CLASSES.index(class_name), frame, paper)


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
