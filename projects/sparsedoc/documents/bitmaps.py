"""Documents that are made of pixels."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from sparsedoc.common.errors import InputError
from sparsedoc.documents.document import Document, LastOpened, Scale
from sparsedoc.documents.images import Picture, explained, image_size, picture_of, read_image

_TIFF = LastOpened()


class ImageFile(Document):
    def __init__(self, source: str) -> None:
        self.source, self.path = source, Path(source).absolute()

    def page_count(self) -> int:
        image_size(Path(self.source))  # Reports a file that is no image, even if its page is not wanted.
        return 1

    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        return read_image(self.path, seen_at=seen_at)


class TiffFile(ImageFile):
    def page_count(self) -> int:
        with explained(self.source), self._opened() as image:
            count = image.n_frames
            image.seek(count - 1)
            if image.tag_v2.next:  # Pillow only warns of a chain of pages that breaks off.
                raise InputError(f"{self.source}: is cut short or damaged after page {count}")
            return count

    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        name = f"{self.source}, page {number}"
        with explained(name), self._opened() as image:
            if image.tell() != number - 1:
                image.info.clear()  # Pillow carries resolutions and palettes over from other pages.
                image.seek(number - 1)
            if "P" not in image.mode:
                image.palette = None
            return picture_of(image, name, seen_at)

    def _opened(self) -> AbstractContextManager[Any]:
        return _TIFF.handle(self, lambda: Image.open(self.path))


class ImageInMemory(Document):
    def __init__(self, image: Image.Image | np.ndarray) -> None:
        self.source = str(getattr(image, "filename", "") or "image")
        if isinstance(image, np.ndarray):
            image = image[..., 0] if image.shape[2:] == (1,) else image
            is_grey = image.ndim == 2 and image.dtype in (np.uint8, np.uint16, np.bool_)
            is_colour = image.shape[2:] in ((3,), (4,)) and image.dtype == np.uint8
            if not image.size or not (is_grey or is_colour):
                raise InputError(
                    f"an array must be (height, width) or (height, width, 3) RGB bytes, not {image.dtype} "
                    f"of shape {image.shape}"
                )
            image = Image.fromarray(image)
        # At once, because the caller may close or reuse the image while earlier pages are still at work.
        with explained(self.source):
            self.picture = picture_of(image, self.source)

    def page_count(self) -> int:
        return 1

    def read(self, number: int, scale: Scale, seen_at: int = 0) -> Picture:
        return self.picture
