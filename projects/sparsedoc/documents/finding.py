"""Finding the documents in a folder."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from sparsedoc.common.errors import InputError, counted, some_of
from sparsedoc.documents.images import IMAGE_SUFFIXES
from sparsedoc.documents.opening import PDF_MARK

logger = logging.getLogger(__name__)
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_DOCUMENT_MARKS = (PDF_MARK, *_TIFF_MARKS, b"\x89PNG", b"\xff\xd8\xff")


def find_files(path: str | os.PathLike, skip: Callable[[Path], bool] = lambda folder: False) -> list[str]:
    """Returns a file itself, or the PDFs and images in a folder and those below it.

    Hidden files are passed over. Other files that are left out are counted in a warning.
    """
    if not Path(path).is_dir():
        return [os.fspath(path)]
    found: list[str] = []
    left_out: list[str] = []
    unlisted: list[OSError] = []
    seen = set()
    for folder, inner, names in os.walk(str(Path(path)), followlinks=True, onerror=unlisted.append):
        seen.add(Path(folder).resolve())
        below = (Path(folder, name) for name in sorted(inner) if not name.startswith("."))
        inner[:] = [child.name for child in below if child.resolve() not in seen and not skip(child)]
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            (found if _is_document(file) else left_out).append(str(file))
    found += [str(error.filename) for error in unlisted]  # Opening them reports why.
    if not found:
        others = f", only {some_of(left_out)}" if left_out else ""
        raise InputError(f"{path}: holds no PDFs or images{others}")
    if left_out:
        count = counted(len(left_out), "file")
        logger.warning(
            "%s: left out %s of other kinds than PDF or image: %s", path, count, some_of(left_out, 5)
        )
    return found


def _is_document(file: Path) -> bool:
    if file.suffix.lower() in (".pdf", *IMAGE_SUFFIXES):
        return True
    if file.suffix[1:2].isalpha() or not file.is_file():
        return False
    try:  # Downloads and faxes have names such as "report" and "2104.01234v2".
        with file.open("rb") as opened:
            return opened.read(8).startswith(_DOCUMENT_MARKS)
    except OSError:
        return True  # So that it is reported.
