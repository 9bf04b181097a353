"""From a path, bytes, an open file or an image to a document."""

import os
from typing import BinaryIO

import numpy as np
from PIL import Image

from sparsedoc.common.errors import InputError
from sparsedoc.documents.bitmaps import ImageFile, ImageInMemory
from sparsedoc.documents.content import Content
from sparsedoc.documents.document import Document
from sparsedoc.documents.pdf import DEFAULT_TIMEOUT, PdfFile

Source = str | os.PathLike | bytes | bytearray | memoryview | BinaryIO | Image.Image | np.ndarray
PDF_MARK = b"%PDF-"
_LATEST_MARK = 1024  # Viewers take a PDF with some junk in front.


def is_source(candidate: object) -> bool:
    """Whether this is one document, rather than a collection of them."""
    kinds = (str, os.PathLike, bytes, bytearray, memoryview, Image.Image, np.ndarray)
    return isinstance(candidate, kinds) or hasattr(candidate, "read")


def open_document(source: Source, password: str | None = None, timeout: float = DEFAULT_TIMEOUT) -> Document:
    """Opens a document by its content, since downloads and faxes often have no suffix or a wrong one.

    Args:
        source: an open file is read from its start if it can seek, and is left open.
        password, timeout: for a PDF; see `PdfFile`.
    """
    if isinstance(source, Image.Image | np.ndarray):
        return ImageInMemory(source)
    return open_content(_content_of(source), password, timeout)


def open_content(content: Content, password: str | None, timeout: float) -> Document:
    """Opens the document that these bytes hold."""
    with content.open() as file:
        start = file.read(_LATEST_MARK)
    before, mark, _ = start.partition(PDF_MARK)
    has_mark = bool(mark) and b"\0" not in before  # An image's header always has zeros.
    if has_mark or (content.name.lower().endswith(".pdf") and b"\0" not in start[:16]):
        return PdfFile(content, password, timeout)
    return ImageFile(content)


def _content_of(source: object) -> Content:
    if isinstance(source, str | os.PathLike):
        return Content(os.fsdecode(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return Content("bytes", bytes(source))
    if not hasattr(source, "read"):
        raise InputError(
            f"cannot predict on {type(source).__name__}; give a path, bytes, an open file, "
            "a Pillow image or an array"
        )
    name = source.name if isinstance(getattr(source, "name", None), str) else "file"  # type: ignore[attr-defined]
    try:
        if getattr(source, "seekable", bool)():
            source.seek(0)  # type: ignore[attr-defined]
        return Content(name, bytes(memoryview(source.read())))
    except (TypeError, UnicodeDecodeError) as error:
        raise InputError(f"{name}: is open as text; open it with mode 'rb'") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be read ({error})") from error
