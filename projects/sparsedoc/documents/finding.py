"""From the paths and page ranges that a user gives to documents and their pages."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from sparsedoc.common.errors import InputError
from sparsedoc.documents.bitmaps import ImageFile, TiffFile
from sparsedoc.documents.document import Document
from sparsedoc.documents.images import IMAGE_SUFFIXES
from sparsedoc.documents.pdf import PdfFile

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def open_document(source: str, password: str | None) -> Document:
    """By content, since downloads and faxes often have no suffix or a wrong one."""
    try:
        with Path(source).open("rb") as file:
            start = file.read(1024)
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from error
    if start.startswith(_TIFF_MARKS):
        return TiffFile(source)
    if start.startswith(b"%PDF-") or source.lower().endswith(".pdf"):
        return PdfFile(source, password)
    return ImageFile(source)


def find_files(path: str | os.PathLike, skip: Callable[[Path], bool] = lambda folder: False) -> list[str]:
    """A file itself, or the PDFs and images in a folder and those below it, hidden ones aside."""
    if not Path(path).is_dir():
        return [os.fspath(path)]
    found, seen, unlisted = [], set(), list[OSError]()
    for folder, inner, names in os.walk(str(Path(path)), followlinks=True, onerror=unlisted.append):
        seen.add(Path(folder).resolve())
        below = (Path(folder, name) for name in sorted(inner) if not name.startswith("."))
        inner[:] = [one.name for one in below if one.resolve() not in seen and not skip(one)]
        visible = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        found += [str(file) for file in visible if _is_document(file)]
    found += [str(error.filename) for error in unlisted]  # Opening them reports why.
    if not found:
        raise InputError(f"{path}: holds no PDFs or images")
    return found


def _is_document(file: Path) -> bool:
    if file.suffix.lower() in (".pdf", *IMAGE_SUFFIXES):
        return True
    if file.suffix[1:2].isalpha() or not file.is_file():
        return False
    try:  # Downloads and faxes have names such as "report" and "2104.01234v2".
        return isinstance(open_document(str(file), None), PdfFile | TiffFile)
    except InputError:
        return True  # So that it is reported.


@dataclass(frozen=True)
class PageRanges:
    spans: tuple[tuple[int, int], ...] = ((1, sys.maxsize),)

    @classmethod
    def parse(cls, pages: str | int | Iterable[int] | None) -> "PageRanges":
        """Takes "1-3,7,10-", page numbers, or None for all."""
        if pages is None:
            return cls()
        parts = pages.split(",") if isinstance(pages, str) else [pages] if isinstance(pages, int) else pages
        return cls(tuple(map(_span, map(str, parts))))

    def within(self, count: int) -> list[int]:
        return sorted({number for first, last in self.spans for number in range(first, min(last, count) + 1)})


def _span(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"\s*(\d+)\s*(?:([-–])\s*(\d*)\s*)?", text):
        first = int(found[1])
        last = int(found[3] or sys.maxsize) if found[2] else first
        if 1 <= first <= last:
            return first, last
    raise InputError(f"{text!r} is not a page range. Pages count from 1, as in 1-3,7,10-")
