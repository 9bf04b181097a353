"""The pages that annotations refer to: an image file, or one page of a PDF or a TIFF.

A page reference is a file's path, followed for any page but the first by "#page=" and its number.
"""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from sparsedoc.common.errors import InputError
from sparsedoc.documents.document import LEAST_RENDERED_SIDE, Document, PageRef, Scale
from sparsedoc.documents.images import Picture, Size, image_size, read_image, shape_mismatch
from sparsedoc.documents.opening import open_document

_PAGE_NUMBER = re.compile(r"(.+)#page=([1-9]\d{0,8})", re.DOTALL)


def page_reference(file: str, number: int) -> str:
    """Returns the reference to a page of a file. Pages count from 1."""
    return file if number == 1 else f"{file}#page={number}"


def split_reference(reference: str) -> tuple[str, int]:
    """Returns the file and the number of the page that a reference means."""
    found = _PAGE_NUMBER.fullmatch(reference)
    return (found[1], int(found[2])) if found else (reference, 1)


def labelled_page_size(reference: str) -> Size:
    """Returns the page's size as displayed: in pixels, or in whole points for a PDF."""
    if _is_plain_image(reference):
        return image_size(Path(reference))
    picture = read_labelled_page(reference)
    return Size(round(picture.width), round(picture.height))


def read_labelled_page(reference: str, labelled_size: Size | None = None, seen_at: int = 0) -> Picture:
    """Reads a page, whose width and height are then those of its annotation.

    Args:
        labelled_size: the size that the annotation gives. A page of another shape is an error.
        seen_at: the short side that the pixels will be resized to, if that is known.
    """
    document, number = labelled_page(reference, labelled_size)
    picture = document.read(number, lambda *sides: max(seen_at, LEAST_RENDERED_SIDE) / min(sides), seen_at)
    if labelled_size is None:
        return picture
    size = Size(max(round(picture.width), 1), max(round(picture.height), 1))
    if not labelled_size.has_shape_of(size):
        raise shape_mismatch(reference, size, labelled_size)
    return picture._replace(**labelled_size._asdict())


def labelled_page(reference: str, labelled_size: Size | None) -> PageRef:
    """Returns the page that a reference means, with an image turned as its annotation's size says."""
    if _is_plain_image(reference):
        return PageRef(_LabelledImage(reference, labelled_size), 1)
    file, number = split_reference(reference)
    document = _document(file)
    if number > document.page_count():
        raise InputError(f"{file}: has no page {number}")
    return PageRef(document, number)


@dataclass
class _LabelledImage(Document):
    source: str
    labelled_size: Size | None

    def page_count(self) -> int:
        return 1

    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        return read_image(Path(self.source), self.labelled_size, seen_at)


def _document(file: str) -> Document:
    try:
        return _document_as_of(file, Path(file).stat().st_ctime_ns)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error


@functools.lru_cache(maxsize=4096)
def _document_as_of(file: str, changed: int) -> Document:
    """Opening reads the whole file, which must not happen for each of its pages."""
    return open_document(file)


def is_rendered(reference: str) -> bool:
    """Whether the page is a PDF's, which has no pixels of its own and is measured in points."""
    return split_reference(reference)[0].lower().endswith(".pdf")


def _is_plain_image(reference: str) -> bool:
    return split_reference(reference)[1] == 1 and not is_rendered(reference)
