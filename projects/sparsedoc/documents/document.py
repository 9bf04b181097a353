"""What PDFs, image files and images in memory have in common. Pages count from 1."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Picture
from sparsedoc.documents.resizing import resize

Box = tuple[float, float, float, float]
Scale = Callable[[float, float], float]
"""Given a PDF page's width and height in points, the pixels that it gets for each point."""

DEFAULT_DPI = 200
_USES_OF_A_HANDLE = 200


def at_dpi(dpi: float) -> Scale:
    if not dpi > 0:
        raise InputError(f"dpi must be above 0, not {dpi}")
    return lambda width, height: dpi / 72


class Document(ABC):
    """Holds no open file and no decoded page, so any number can be kept."""

    source: str
    unit = "px"

    @abstractmethod
    def page_count(self) -> int: ...

    @abstractmethod
    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        """`scale` is for PDFs. Images have a resolution of their own; for `seen_at`, see `picture_of`."""

    def crops(self, number: int, boxes: Sequence[Box], scale: Scale) -> Iterator[np.ndarray]:
        """The pixels under each box, which must lie on the page."""
        picture = self.read(number, scale)
        for left, top, right, bottom in boxes:
            left, top = int(min(left, picture.width - 1)), int(min(top, picture.height - 1))
            pixels = picture.pixels[
                top : max(math.ceil(bottom), top + 1), left : max(math.ceil(right), left + 1)
            ]
            yield resize(pixels, picture._replace(pixels=pixels).proportions)


class LastOpened:
    """Keeps the latest document's file open, for one thread at a time.

    It is reopened now and then, because libraries keep what they have parsed until it is closed.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._owner: Document | None = None
        self._handle: Any = None
        self._uses = 0

    @contextmanager
    def handle(self, owner: Document, open_file: Callable[[], Any]) -> Iterator[Any]:
        with self._lock:
            if owner is not self._owner or self._uses == _USES_OF_A_HANDLE:
                self.close()
                self._handle, self._owner, self._uses = open_file(), owner, 0
            self._uses += 1
            yield self._handle

    def close(self) -> None:
        with self._lock:
            if self._owner is not None:
                self._owner = None
                self._handle.close()
