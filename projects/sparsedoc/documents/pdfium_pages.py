"""What PDFium does with an open page: its size, its coordinates and its pixels."""

import io
import math
import mmap
import re
import zlib
from collections.abc import Callable
from contextlib import closing, suppress

import numpy as np
import pypdfium2 as pdfium

from sparsedoc.documents.geometry import Box

MAX_RENDERED_PIXELS = 40_000_000  # A4 at 600 dpi has 35 million. Anything larger is rendered smaller.
_LARGEST_OBJECT_STREAM = 2**26
_USER_UNIT = re.compile(rb"/Type/Page/UserUnit (\d*\.?\d+)( 0 R)?")


def open_page(pdf: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """Opens a page. One whose CropBox misses its MediaBox shows the MediaBox, as in viewers."""
    page = pdf[index]
    if min(page.get_size()) > 0:
        return page
    page.set_cropbox(-1e9, -1e9, 1e9, 1e9)  # PDFium cuts it to the MediaBox, which it may have inherited.
    page.close()
    return pdf[index]


def display_matrix(page: pdfium.PdfPage) -> np.ndarray:
    """Returns the (3, 3) matrix from PDF space to the page as displayed, with its origin at the top left."""
    left, bottom, right, top = page.get_bbox()
    rows = {
        0: [(1, 0, -left), (0, -1, top)],
        90: [(0, 1, -bottom), (1, 0, -left)],
        180: [(-1, 0, right), (0, 1, -bottom)],
        270: [(0, -1, top), (-1, 0, right)],
    }
    return np.array([*rows[page.get_rotation()], (0, 0, 1)], float)


def render(page: pdfium.PdfPage, box: Box, scale: Callable[[float, float], float]) -> np.ndarray:
    """Returns the (rows, columns, 3) RGB pixels under a box. `scale` maps the page's size to its zoom."""
    width, height = page.get_size()
    area = max((box[2] - box[0]) * (box[3] - box[1]), 1)
    factor = min(scale(width, height), math.sqrt(MAX_RENDERED_PIXELS / area))
    # Sides are rounded inwards to whole pixels, so start one pixel further out.
    cut = [max(0, side - 1 / factor) for side in (box[0], height - box[3], width - box[2], box[1])]
    bitmap = page.render(factor, crop=cut, rev_byteorder=True, force_bitmap_format=pdfium.raw.FPDFBitmap_BGR)
    with closing(bitmap):
        return bitmap.to_numpy().copy()


def may_have_user_units(pdf: pdfium.PdfDocument, content: bytes | mmap.mmap) -> bool:
    """Tells quickly whether `user_unit` is worth asking, from the bytes of the whole file."""
    if content.find(b"/UserUnit") >= 0:
        return True
    is_encrypted = pdfium.raw.FPDF_GetSecurityHandlerRevision(pdf) >= 0
    position = 0
    while (found := content.find(b"/ObjStm", position)) >= 0:
        start = content.find(b"stream", found) + len(b"stream")
        position = max(content.find(b"endstream", start), start, found + 1)
        if is_encrypted:
            return True
        with suppress(zlib.error):
            objects = zlib.decompressobj().decompress(
                content[start:position].lstrip(), _LARGEST_OBJECT_STREAM
            )
            if b"/UserUnit" in objects:
                return True
    return False


def user_unit(pdf: pdfium.PdfDocument, index: int) -> float:
    """Returns how many points one of the page's own units is.

    PDFium ignores /UserUnit and has no call that reads it. It does keep the entry in a copy of the
    page, which it saves without compression or encryption.
    """
    saved = io.BytesIO()
    with closing(pdfium.PdfDocument.new()) as copy:
        copy.import_pages(pdf, [index])
        copy.save(saved)
    found = _USER_UNIT.search(saved.getvalue())
    if found and found[2]:
        found = re.search(rb"\n%b 0 obj\s+(\d*\.?\d+)" % re.escape(found[1]), saved.getvalue())
    unit = float(found[1]) if found else 1.0
    return unit if 0 < unit <= 75_000 else 1.0  # The largest that viewers take.
