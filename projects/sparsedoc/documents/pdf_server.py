"""The program that each PDF worker runs. It is the only place where users' files meet PDFium.

It reads pickled (method, arguments) requests from standard input, and answers each on standard output.
"""

import faulthandler
import mmap
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2 as pdfium

from sparsedoc.common.errors import InputError, first_line
from sparsedoc.documents import pdfium_pages
from sparsedoc.documents.geometry import Box
from sparsedoc.documents.pdfium_tags import read_tagged_page
from sparsedoc.documents.pdfium_text import read_text_layer
from sparsedoc.documents.tagged_page import TaggedPage
from sparsedoc.documents.text_layer import TextLayer


class PdfServer:
    """Holds one open file and one open page. The message of an `InputError` is only the cause."""

    def __init__(self) -> None:
        self._pdf: Any = None
        self._page: Any = None
        self._content: bytes | mmap.mmap = b""
        self._unit = 1.0

    def open(self, file: Path | bytes, password: str | None) -> None:
        """Opens a file in place of the one before."""
        self.close()
        self._pdf = _open_pdf(file, password)
        if isinstance(file, bytes):
            self._content = file
        else:
            with file.open("rb") as opened:
                self._content = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        # PDFium makes what it can of half a file, and would show the rest as blank pages.
        is_whole = pdfium.raw.FPDF_DocumentHasValidCrossReferenceTable(self._pdf)
        if not is_whole and b"%%EOF" not in self._content[-1024:]:
            raise InputError("is cut short")
        self._pdf.init_forms()

    def close(self) -> None:
        """Closes the file, and with it the page."""
        if self._pdf is not None:
            self._pdf.close()
        self._pdf = self._page = None

    def summary(self) -> tuple[int, bool]:
        """Returns the number of pages, and whether any may have a unit other than the point."""
        return len(self._pdf), pdfium_pages.may_have_user_units(self._pdf, self._content)

    def turn_to(self, number: int, may_have_unit: bool) -> tuple[float, float]:
        """Opens a page, and returns its width and height in points."""
        if self._page is not None:
            self._page.close()
            self._page = None
        self._page = pdfium_pages.open_page(self._pdf, number - 1)
        self._unit = pdfium_pages.user_unit(self._pdf, number - 1) if may_have_unit else 1.0
        width, height = (side * self._unit for side in self._page.get_size())
        if not min(width, height) >= 0.001:
            raise InputError("has no area")
        return width, height

    def render(self, box: Box, pixels_per_point: float) -> np.ndarray:
        """Returns the RGB pixels under a box of the open page."""
        left, top, right, bottom = (edge / self._unit for edge in box)
        zoom = pixels_per_point * self._unit
        return pdfium_pages.render(self._page, (left, top, right, bottom), lambda width, height: zoom)

    def text_layer(self) -> TextLayer:
        """Returns the characters and rules of the open page."""
        with np.errstate(all="ignore"):  # A damaged page has infinite coordinates.
            return read_text_layer(self._page, self._to_display())

    def is_tagged(self) -> bool:
        """Whether the file says that it has a structure tree."""
        return bool(pdfium.raw.FPDFCatalog_IsTagged(self._pdf))

    def tagged_page(self, width: float, height: float) -> TaggedPage | None:
        """Returns the open page's part of the structure tree with what it marks, or None without one."""
        with np.errstate(all="ignore"):
            return read_tagged_page(self._page, self._to_display(), width, height)

    def _to_display(self) -> np.ndarray:
        return np.diag([self._unit, self._unit, 1]) @ pdfium_pages.display_matrix(self._page)


def _open_pdf(file: Path | bytes, password: str | None) -> pdfium.PdfDocument:
    # No password first: a file that needs none would refuse one that is meant for another.
    for attempt in dict.fromkeys((None, password)):
        try:
            return pdfium.PdfDocument(file, attempt)
        except pdfium.PdfiumError as error:
            if error.err_code != pdfium.raw.FPDF_ERR_PASSWORD:
                raise InputError("is damaged, cut short or not a PDF") from error
        except OSError as error:
            raise InputError("cannot be opened") from error
    raise InputError(
        "is locked, and the password is wrong" if password else "is locked, and needs a password"
    )


def serve() -> None:
    """Answers requests until standard input ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    server = PdfServer()
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        _answer(None)  # Says that it has started.
        for method, arguments, seconds in _requests():
            # The parent ends a stall. This is for a parent that has been killed.
            faulthandler.dump_traceback_later(2 * seconds, exit=True, file=nowhere)
            try:
                answer = getattr(server, method)(*arguments)
            except InputError as error:
                answer = error
            except Exception as error:  # Whatever a file provokes, it costs that file or page only.
                answer = InputError(f"is damaged ({first_line(error)})")
            faulthandler.cancel_dump_traceback_later()
            _answer(answer)
    server.close()


def _requests() -> Iterator[tuple[str, tuple, float]]:
    with suppress(EOFError, pickle.UnpicklingError):  # The parent has gone.
        while True:
            yield pickle.load(sys.stdin.buffer)


def _answer(answer: object) -> None:
    try:
        pickle.dump(answer, sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # The parent has gone, so there is nobody to tell.
        os._exit(0)
