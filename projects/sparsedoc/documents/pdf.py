"""Rendering PDFs. Sizes and boxes are in points on the page as displayed, from its top left."""

import atexit
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium

from sparsedoc.common.errors import InputError
from sparsedoc.documents.document import Box, Document, LastOpened, Scale
from sparsedoc.documents.images import Picture
from sparsedoc.documents.pdfium_pages import render

MAX_RENDERED_PIXELS = 40_000_000  # A4 at 600 dpi has 35 million. Anything larger is rendered smaller.
_PDFIUM = LastOpened()  # Its lock matters too: PDFium must never run in two threads, even on two files.
atexit.register(_PDFIUM.close)  # Or pypdfium2 would complain of it.


class PdfFile(Document):
    unit = "pt"

    def __init__(self, source: str, password: str | None) -> None:
        self.source, self.path, self._password = source, Path(source).absolute(), password

    def page_count(self) -> int:
        with _PDFIUM.handle(self, self._open) as pdf:
            return len(pdf)

    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        with self._page(number) as page:
            width, height = (round(side, 3) for side in page.get_size())
            pixels = render(page, (0, 0, width, height), scale)
        return Picture(pixels, *(int(side) if side.is_integer() else side for side in (width, height)))

    def crops(self, number: int, boxes: Sequence[Box], scale: Scale) -> Iterator[np.ndarray]:
        with self._page(number) as page:
            return iter([render(page, box, scale) for box in boxes])

    @contextmanager
    def _page(self, number: int) -> Iterator[pdfium.PdfPage]:
        with _PDFIUM.handle(self, self._open) as pdf:
            try:
                with closing(pdf[number - 1]) as page:
                    yield page
            except pdfium.PdfiumError as error:
                raise InputError(f"{self.source}, page {number}: is damaged ({error})") from error

    def _open(self) -> pdfium.PdfDocument:
        # No password first: a file that needs none would refuse one that is meant for another.
        for password in dict.fromkeys((None, self._password)):
            try:
                pdf = pdfium.PdfDocument(self.path, password)
                break
            except pdfium.PdfiumError as error:
                if error.err_code != pdfium.raw.FPDF_ERR_PASSWORD:
                    raise InputError(f"{self.source}: is damaged, cut short or not a PDF") from error
            except OSError as error:
                raise InputError(f"{self.source}: cannot be opened") from error
        else:
            cause = "the password is wrong" if self._password else "needs a password"
            raise InputError(f"{self.source}: is locked, and {cause}")
        # PDFium makes what it can of half a file, and would show the rest as blank pages.
        if not pdfium.raw.FPDF_DocumentHasValidCrossReferenceTable(pdf) and not self._has_its_end():
            pdf.close()
            raise InputError(f"{self.source}: is cut short")
        pdf.init_forms()
        return pdf

    def _has_its_end(self) -> bool:
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - 1024))
            return b"%%EOF" in file.read()
