"""What PDFium does with an open page."""

import math
from contextlib import closing

import numpy as np
import pypdfium2 as pdfium

from sparsedoc.documents.document import Box, Scale

MAX_RENDERED_PIXELS = 40_000_000


def render(page: pdfium.PdfPage, box: Box, scale: Scale) -> np.ndarray:
    width, height = page.get_size()
    area = max((box[2] - box[0]) * (box[3] - box[1]), 1)
    factor = min(scale(width, height), math.sqrt(MAX_RENDERED_PIXELS / area))
    # Sides are rounded inwards to whole pixels, so start one pixel further out.
    cut = [max(0, side - 1 / factor) for side in (box[0], height - box[3], width - box[2], box[1])]
    with closing(
        page.render(factor, crop=cut, rev_byteorder=True, force_bitmap_format=pdfium.raw.FPDFBitmap_BGR)
    ) as bitmap:
        return bitmap.to_numpy().copy()
