"""Decoding a page image: the one place where files become pixels."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from sparsedoc.errors import InputError, first_line

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".jp2", ".gif")
MAX_PIXELS = 170_000_000  # A0 at 300 dpi has 139 million; Pillow itself refuses at 179 million.
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that exchange width and height


class Size(NamedTuple):
    width: int
    height: int

    def has_shape_of(self, other: "Size") -> bool:
        """Whether one is the other at a different scale, give or take rounding."""
        across, down = self.width / other.width, self.height / other.height
        return abs(across / down - 1) <= 0.005 + 2 / min(*self, *other)


def image_size(path: Path) -> Size:
    """The size as displayed, from the file's header."""
    with _explained(path), _open(path) as image:
        return _displayed_size(image)


def read_image(path: Path, labelled_size: Size | None = None) -> np.ndarray:
    """Returns the page as displayed, on white: (height, width, 3) RGB bytes.

    Some labelling tools ignore EXIF rotation. Where `labelled_size` shows that this one did, the
    page is returned as stored, so that the boxes still land on their objects.
    """
    with _explained(path):
        content = path.read_bytes()
        with _open(path, content) as image:
            turned = _orientation(image) != 1
            if labelled_size is not None and not labelled_size.has_shape_of(_displayed_size(image)):
                if _orientation(image) not in _QUARTER_TURNS or not labelled_size.has_shape_of(
                    Size(*image.size)
                ):
                    raise InputError(
                        f"{path}: the image is {image.width}×{image.height}, but its annotation is for "
                        f"{labelled_size.width}×{labelled_size.height}"
                    )
                turned = False
            if turned:
                return _on_white(ImageOps.exif_transpose(image))
            if (
                image.format in ("JPEG", "PNG")
                and image.mode in ("RGB", "L", "1")
                and not image.has_transparency_data
            ):
                # The same pixels as Pillow's, without its costly copy into an array.
                flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
                if (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is not None:
                    return pixels
            return _on_white(image)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not an image in a known format") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        raise InputError(f"{path}: cannot be read as an image ({cause})") from error


def _open(path: Path, content: bytes | None = None) -> Image.Image:
    image = Image.open(path if content is None else io.BytesIO(content))
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise InputError(f"{path}: {image.width}×{image.height} is over the limit of {MAX_PIXELS:,} pixels")
    return image


def _orientation(image: Image.Image) -> int:
    # Pillow turns a TIFF by itself, and would decode a whole PNG in search of the tag.
    return image.getexif().get(ExifTags.Base.Orientation, 1) if "exif" in image.info else 1


def _displayed_size(image: Image.Image) -> Size:
    return Size(image.height, image.width) if _orientation(image) in _QUARTER_TURNS else Size(*image.size)


def _on_white(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit values rather than scaling them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert("RGB"))
