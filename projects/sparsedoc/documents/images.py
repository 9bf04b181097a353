"""Decoding a page image: the one place where files become pixels."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from sparsedoc.common.errors import InputError, first_line
from sparsedoc.documents.pixel_formats import rgb_on_white

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".tif", ".tiff", ".bmp", ".dib", ".webp", ".gif"),
    *(".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx", ".avif", ".heic", ".heif", ".hif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".pcx", ".dcx", ".tga", ".qoi"),
)
MAX_PIXELS = 170_000_000  # A0 at 300 dpi has 139 million; Pillow itself refuses at 179 million.
_REDUCTIONS = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,  # Despite their names, these flags say nothing of colour.
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
_DETAIL = 2  # How much larger than it is seen a reduced image stays, so that the result hardly differs.
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that exchange width and height


class Size(NamedTuple):
    """A width and a height in whole pixels."""

    width: int
    height: int

    def has_shape_of(self, other: "Size") -> bool:
        """Whether one is the other at a different scale, give or take rounding."""
        across = self.width / other.width
        down = self.height / other.height
        return abs(across / down - 1) <= 0.005 + 2 / min(*self, *other)


class Picture(NamedTuple):
    """A page as displayed, on white."""

    pixels: np.ndarray  # (rows, columns, 3) RGB bytes
    width: float  # in the unit of the page's boxes
    height: float
    pixel_aspect: float = 1.0  # A pixel's height over its width. A fax's is about 2.

    @property
    def proportions(self) -> Size:
        """The size in square pixels."""
        rows, columns = self.pixels.shape[:2]
        return Size(round(columns / min(self.pixel_aspect, 1)), round(rows * max(self.pixel_aspect, 1)))


def open_image(file: BinaryIO) -> Image.Image:
    """Reads an image's header. Its pixels are decoded when they are first used."""
    file.seek(4)
    if file.read(4) == b"ftyp":  # The container of AVIF and HEIC, whose decoders are slow to import.
        import pi_heif
        import pillow_avif  # noqa: F401 (registers itself)

        pi_heif.register_heif_opener()
    file.seek(0)
    image = Image.open(file)
    if image.format == "EPS":  # Pillow would hand it to Ghostscript, which runs it as a program.
        raise UnidentifiedImageError
    return image


def image_size(path: Path) -> Size:
    """Returns the size as displayed, from the file's header."""
    with explained(path), path.open("rb") as file, open_image(file) as image:
        check_size(image, path)
        return _displayed_size(image)


def read_image(path: Path, labelled_size: Size | None = None, seen_at: int = 0) -> Picture:
    """Returns the first page of an image file, measured in the pixels of its annotation if it has one.

    Some labelling tools ignore EXIF rotation. Where `labelled_size` shows that this one did, the
    page is returned as stored, so that the boxes still land on their objects.
    """
    with explained(path):
        content = path.read_bytes()
        with open_image(io.BytesIO(content)) as image:
            if labelled_size is None:
                return picture_of(image, path, seen_at, content)
            if not labelled_size.has_shape_of(_displayed_size(image)):
                is_turned = _orientation(image) in _QUARTER_TURNS
                if not (is_turned and labelled_size.has_shape_of(Size(*image.size))):
                    raise shape_mismatch(path, Size(*image.size), labelled_size)
                del image.info["exif"]
            return picture_of(image, path, seen_at, content)._replace(**labelled_size._asdict())


def shape_mismatch(name: object, found: Size, labelled: Size) -> InputError:
    """Returns the error for a page that cannot be the one that was annotated."""
    return InputError(
        f"{name}: the image is {found.width}×{found.height}, "
        f"but its annotation is for {labelled.width}×{labelled.height}"
    )


def picture_of(image: Image.Image, name: object, seen_at: int = 0, content: bytes | None = None) -> Picture:
    """Decodes an open image.

    Args:
        seen_at: the short side that the pixels will be resized to. A far larger image is decoded smaller.
        content: the bytes of its file, which make decoding quicker.
    """
    check_size(image, name)
    aspect = _pixel_aspect(image)  # First, because decoding a TIFF drops its orientation.
    affordable = (factor for factor in _REDUCTIONS if 0 < factor * _DETAIL * seen_at <= min(image.size))
    reduction = max(affordable, default=1)
    pixels = None
    if _orientation(image) != 1:
        image = ImageOps.exif_transpose(image)
    elif content and _suits_opencv(image, reduction):
        # The same pixels as Pillow's, without its costly copy into an array.
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION | _REDUCTIONS[reduction]
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if pixels is None:
        pixels = rgb_on_white(image, reduction)
    return Picture(pixels, image.width, image.height, aspect)


def _suits_opencv(image: Image.Image, reduction: int) -> bool:
    is_plain = image.mode in ("RGB", "L", "1") and not image.has_transparency_data
    return is_plain and (image.format == "JPEG" or (image.format == "PNG" and reduction == 1))


@contextmanager
def explained(name: object) -> Iterator[None]:
    """Turns Pillow's many ways to fail into one message."""
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image in a known format") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: is over the limit of {MAX_PIXELS:,} pixels") from error
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        TypeError,
        KeyError,
        IndexError,
        RuntimeError,
    ) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        raise InputError(f"{name}: cannot be read as an image ({cause})") from error


def check_size(image: Image.Image, name: object) -> None:
    """Refuses an image that is over the limit, before it is decoded."""
    if image.width * image.height > MAX_PIXELS:
        raise InputError(f"{name}: {image.width}×{image.height} is over the limit of {MAX_PIXELS:,} pixels")


def _pixel_aspect(image: Image.Image) -> float:
    across, down = map(float, image.info.get("dpi", (0, 0)))
    # Programs that do not care write all sorts of values here, so only a scanner's are believed.
    if not (50 <= across <= 1200 and 50 <= down <= 1200 and 0.2 < across / down < 5):
        return 1.0
    orientation = getattr(image, "tag_v2", {}).get(ExifTags.Base.Orientation, _orientation(image))
    return down / across if orientation in _QUARTER_TURNS else across / down


def _orientation(image: Image.Image) -> int:
    # Pillow turns a TIFF by itself, and would decode a whole PNG in search of the tag.
    return image.getexif().get(ExifTags.Base.Orientation, 1) if "exif" in image.info else 1


def _displayed_size(image: Image.Image) -> Size:
    return Size(image.height, image.width) if _orientation(image) in _QUARTER_TURNS else Size(*image.size)
