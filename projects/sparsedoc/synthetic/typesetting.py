"""From Typst source to a PDF, and from that to pixels with exact boxes."""

import ctypes
from collections.abc import Generator, Iterator
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2 as pdfium
import typst

from sparsedoc.documents.pdfium_pages import render
from sparsedoc.synthetic.materials import fonts

CLASSES = ("table", "figure", "formula", "logo", "signature")
_LEAST_CONTRAST = 8


class TypesetPage(NamedTuple):
    pixels: np.ndarray
    boxes: np.ndarray  # (objects, 4) xyxy in pixels
    labels: list[int]


def typeset(source: str) -> bytes:
    return typst.compile(source.encode(), font_paths=fonts(), format="pdf", pdf_tags=False)


def pages_of(content: bytes, long_side: int) -> Generator[TypesetPage, None, None]:
    """For one thread of a process only, like all of PDFium."""
    with pdfium.PdfDocument(content) as pdf:
        for page in pdf:
            width, height = page.get_size()
            pixels = render(page, (0, 0, width, height), lambda *sides: long_side / max(sides))
            scale = (pixels.shape[1] / width, pixels.shape[0] / height) * 2
            frames = [
                (label, _inked_part(pixels, np.multiply(frame, scale))) for label, frame in _frames(pdf, page)
            ]
            found = [(label, box) for label, box in frames if box is not None]
            yield TypesetPage(
                pixels,
                np.array([box for _, box in found], float).reshape(-1, 4),
                [label for label, _ in found],
            )


def _frames(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[tuple[int, tuple[float, ...]]]:
    """Each object is a link, so the PDF itself says where it ended up."""
    raw, position, link, height = pdfium.raw, ctypes.c_int(0), pdfium.raw.FPDF_LINK(), page.get_height()
    while raw.FPDFLink_Enumerate(page, position, link):
        target, frame = ctypes.create_string_buffer(64), raw.FS_RECTF()
        raw.FPDFAction_GetURIPath(pdf, raw.FPDFLink_GetAction(link), target, len(target))
        raw.FPDFLink_GetAnnotRect(link, frame)
        yield (
            CLASSES.index(target.value.decode().removeprefix("object:")),
            (frame.left, height - frame.top, frame.right, height - frame.bottom),
        )


def _inked_part(pixels: np.ndarray, frame: np.ndarray) -> tuple[int, int, int, int] | None:
    left, top, right, bottom = frame.round().astype(int).clip(0, pixels.shape[1::-1] * 2).tolist()
    region = pixels[top:bottom, left:right]
    if not region.size:
        return None
    # A frame is a little larger than its object.
    paper = np.median(region[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
    inked = cv2.bitwise_not(cv2.inRange(region, paper - _LEAST_CONTRAST, paper + _LEAST_CONTRAST))
    x, y, width, height = cv2.boundingRect(inked)
    return (left + x, top + y, left + x + width, top + y + height) if min(width, height) > 2 else None
