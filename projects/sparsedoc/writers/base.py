"""What a writer is. It only makes bytes: the job decides where they go, and whether they may."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL import Image

from sparsedoc.pipeline.page import Page
from sparsedoc.schema.result import PageResult

_PAGE_FILE = re.compile(r"(.+)-p\d{4,}(\.\w+|-\d{2,}-.+\.\w+)")


@dataclass(frozen=True)
class OutputPage:
    """A page as writers get it."""

    page: Page
    stem: str  # How the names of its files must start.
    margin: float
    dpi: float

    @cached_property
    def image(self) -> Image.Image:
        """The page at the job's resolution, made once for all writers."""
        return self.page.image(self.dpi)


class FinishedJob(NamedTuple):
    """A job as writers get it, once all its pages are done."""

    folder: Path
    classes: Sequence[str]
    pages: Callable[[], Iterator[tuple[str, PageResult]]]  # Reads each page, with its document's name.


class PageWriter(NamedTuple):
    """A format with files for each page."""

    entry: str  # Its subfolder in the output folder.
    page_files: Callable[[OutputPage], Iterable[tuple[str, bytes]]]  # Gives each file's name and contents.
    needs: Sequence[str] = ()  # Other writers, by name.


class JobWriter(NamedTuple):
    """A format with one file for the whole job."""

    entry: str  # Its file in the output folder.
    write_job: Callable[[BinaryIO, FinishedJob], None]
    needs: Sequence[str] = ()


def safe_name(text: str) -> str:
    """Returns a short part of a file name that is valid on any system and means nothing to a shell."""
    return re.sub(r"[^\w.-]+", "_", text).lstrip(".-").encode()[:90].decode(errors="ignore") or "_"


def page_stem(name: str, number: int) -> str:
    """Returns how the files of a document's page start, given the document's name in the job."""
    return f"{name}-p{number:04}"


def document_name(file: str) -> str | None:
    """Returns the document's name in the name of a page's file, or None for any other file."""
    found = _PAGE_FILE.fullmatch(file)
    return found[1] if found else None


def as_jpeg(image: Image.Image) -> bytes:
    """Encodes a picture of a whole page."""
    content = io.BytesIO()
    image.save(content, "JPEG", quality=92)
    return content.getvalue()
