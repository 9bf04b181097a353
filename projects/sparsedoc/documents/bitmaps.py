"""Documents that are made of pixels."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from PIL import Image

from sparsedoc.common.errors import InputError
from sparsedoc.documents.content import Content
from sparsedoc.documents.document import Document, Scale
from sparsedoc.documents.images import Picture, check_size, explained, open_image, picture_of

# Not JPEG, whose other frames are previews.
_FORMATS_WITH_PAGES = ("TIFF", "GIF", "WEBP", "PNG", "AVIF", "HEIF", "DCX")
_NEW_SUBFILE_TYPE = 254
_REDUCED_OR_MASK = 0b101
_OLD_SUBFILE_TYPE = 255
_OLD_REDUCED = 2


class _LastOpened:
    """Keeps the latest file of many pages open, since finding a page from the start takes time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._content: Content | None = None
        self._files = ExitStack()
        self._image: Any = None

    @contextmanager
    def image(self, content: Content) -> Iterator[Any]:
        content.location()  # Fails if the file has changed.
        with self._lock:
            if content is not self._content:
                self._content = None
                self._files.close()
                self._image = open_image(self._files.enter_context(content.open()))
                self._content = content
            yield self._image


_LAST_OPENED = _LastOpened()


class ImageFile(Document):
    """An image file. Each frame of a TIFF, GIF or WebP is a page, apart from thumbnails."""

    def __init__(self, content: Content) -> None:
        self.source = content.name
        self._content = content
        self._frames: list[int] = []

    def page_count(self) -> int:
        """Returns the number of pages. A file that is no image raises `InputError`."""
        if not self._frames:
            with explained(self.source), self._content.open() as file, open_image(file) as image:
                check_size(image, self.source)
                self._frames = self._page_frames(image)
        return len(self._frames)

    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        """Decodes a page."""
        self.page_count()
        if self._frames == [0]:
            with explained(self.source), self._content.open() as file:
                data = file.read()
                return picture_of(open_image(file), self.source, seen_at, data)
        name = f"{self.source}, page {number}"
        frame = self._frames[number - 1]
        with explained(name), _LAST_OPENED.image(self._content) as image:
            if image.format != "TIFF":
                image.seek(frame)
            elif image.tell() != frame:
                image.info.clear()  # Pillow carries resolutions and palettes over from other pages.
                image.seek(frame)
            if "P" not in image.mode:
                image.palette = None
            return picture_of(image, name, seen_at)

    def _page_frames(self, image: Any) -> list[int]:
        count = getattr(image, "n_frames", 1) if image.format in _FORMATS_WITH_PAGES else 1
        if image.format != "TIFF":
            return list(range(count))
        pages = []
        for frame in range(count):
            image.seek(frame)
            is_reduced = image.tag_v2.get(_NEW_SUBFILE_TYPE, 0) & _REDUCED_OR_MASK
            if not is_reduced and image.tag_v2.get(_OLD_SUBFILE_TYPE) != _OLD_REDUCED:
                pages.append(frame)
        if image.tag_v2.next:  # Pillow only warns of a chain of pages that breaks off.
            raise InputError(f"{self.source}: is cut short or damaged after page {count}")
        return pages or list(range(count))


class ImageInMemory(Document):
    """A Pillow image, or an array of grey or RGB values, as a document of one page."""

    def __init__(self, image: Image.Image | np.ndarray) -> None:
        self.source = str(getattr(image, "filename", "") or "image")
        if isinstance(image, np.ndarray):
            image = _as_image(image)
        # At once, because the caller may close or reuse the image while earlier pages are still at work.
        with explained(self.source):
            self._picture = picture_of(image, self.source)

    def page_count(self) -> int:
        """Returns 1."""
        return 1

    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        """Returns the image."""
        return self._picture


def _as_image(array: np.ndarray) -> Image.Image:
    if array.shape[2:] == (1,):
        array = array[..., 0]
    is_grey = array.ndim == 2 and array.dtype in (np.uint8, np.uint16, np.bool_)
    is_colour = array.shape[2:] in ((3,), (4,)) and array.dtype == np.uint8
    if not array.size or not (is_grey or is_colour):
        raise InputError(
            f"an array must be (height, width) or (height, width, 3) RGB bytes, not {array.dtype} "
            f"of shape {array.shape}"
        )
    return Image.fromarray(array)
