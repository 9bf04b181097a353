"""PDF documents. Sizes and boxes are in points on the page as displayed, from its top left."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from sparsedoc.common.errors import InputError
from sparsedoc.documents.content import Content
from sparsedoc.documents.document import Document, Scale
from sparsedoc.documents.geometry import Box
from sparsedoc.documents.images import Picture
from sparsedoc.documents.pdf_workers import POOL
from sparsedoc.documents.tagged_page import TaggedPage
from sparsedoc.documents.text_layer import TextLayer

DEFAULT_TIMEOUT = 30.0  # seconds
_USES_BEFORE_REOPENING = 200  # PDFium keeps what it has parsed until the file is closed.
Call = Callable[..., Any]


class PdfFile(Document):
    """A PDF, which worker processes read. Pickling it leaves its password behind."""

    unit = "pt"

    def __init__(self, content: Content, password: str | None = None, timeout: float = DEFAULT_TIMEOUT):
        """
        Args:
            timeout: the seconds after which opening the file or rendering a page is given up.
        """
        if not 0 < timeout <= 86_400:
            raise InputError(f"the timeout must be above 0 and at most 86400 seconds, not {timeout}")
        self.source = content.name
        self.password = password
        self._content = content
        self._timeout = timeout
        self._page_count: int | None = None
        self._may_have_user_units = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"password": None}

    def page_count(self) -> int:
        """Returns the number of pages. A file that is damaged or locked raises `InputError`."""
        if self._page_count is None:
            with self._opened(self.source) as call:
                count, self._may_have_user_units = call("summary")
            self._page_count = count
        return self._page_count

    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        """Renders a page."""
        with self._at_page(number) as (call, width, height):
            return _rendered(call, width, height, scale)

    def text_layer(self, number: int) -> TextLayer:
        """Returns a page's characters and rules."""
        with self._at_page(number) as (call, _, _):
            return call("text_layer")

    def read_with_text(self, number: int, scale: Scale, seen_at: int = 0) -> tuple[Picture, TextLayer]:
        """Returns what `read` and `text_layer` do, parsing the page once."""
        with self._at_page(number) as (call, width, height):
            return _rendered(call, width, height, scale), call("text_layer")

    def is_tagged(self) -> bool:
        """Whether the file says that it has a structure tree."""
        with self._opened(self.source) as call:
            return call("is_tagged")

    def tagged_page(self, number: int) -> TaggedPage | None:
        """Returns a page's part of the structure tree with what it marks, or None if it has no tags."""
        with self._at_page(number) as (call, width, height):
            return call("tagged_page", width, height)

    def crops(self, number: int, boxes: Sequence[Box], scale: Scale) -> list[np.ndarray]:
        """Renders only what lies under each box."""
        with self._at_page(number) as (call, width, height):
            return [call("render", box, scale(width, height)) for box in boxes]

    @contextmanager
    def _at_page(self, number: int) -> Iterator[tuple[Call, float, float]]:
        self.page_count()
        with self._opened(f"{self.source}, page {number}") as call:
            width, height = call("turn_to", number, self._may_have_user_units)
            yield call, width, height

    @contextmanager
    def _opened(self, name: str) -> Iterator[Call]:
        """Yields a function that calls a `PdfServer` which has this file open. Its errors get `name`."""
        location = self._content.location()
        key = (self._content.digest, None if isinstance(location, bytes) else location, self.password)
        with POOL.borrow(key) as worker:
            call = partial(worker.call, seconds=self._timeout)
            try:
                if worker.open_file != key or worker.uses >= _USES_BEFORE_REOPENING:
                    worker.open_file = None
                    call("open", location, self.password)
                    worker.open_file = key
                    worker.uses = 0
                worker.uses += 1
                yield call
            except InputError as error:
                raise InputError(f"{name}: {error}") from error


def _rendered(call: Call, width: float, height: float, scale: Scale) -> Picture:
    zoom = scale(width, height)
    width, height = (round(side, 3) for side in (width, height))
    pixels = call("render", (0, 0, width, height), zoom)
    width, height = (int(side) if side.is_integer() else side for side in (width, height))
    return Picture(pixels, width, height)
