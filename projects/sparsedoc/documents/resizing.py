"""Bringing a page to the size at which a model sees it."""

import cykooz_resizer as resizer
import numpy as np

from sparsedoc.documents.images import Picture, Size


def fitted_size(page: Size, short_side: int, long_limit: int) -> Size:
    """Scales the short side to `short_side`, or less if the long side would pass `long_limit`."""
    scale = min(short_side / min(page), long_limit / max(page)) if short_side else 1.0
    return Size(*(max(1, int(side * scale + 0.5)) for side in page))


def fitted(picture: Picture, short_side: int, long_limit: int) -> np.ndarray:
    """The pixels in their true proportions, at the size that `fitted_size` gives."""
    return resize(picture.pixels, fitted_size(picture.proportions, short_side, long_limit))


def resize(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Antialiased bilinear resizing: Pillow's result to within one grey level, but vectorised."""
    height, width = pixels.shape[:2]
    if (width, height) == size:
        return pixels
    source = resizer.ImageData(width, height, resizer.PixelType.U8x3, pixels.tobytes())
    target = resizer.ImageData(*size, resizer.PixelType.U8x3)
    bilinear = resizer.ResizeOptions(resizer.ResizeAlg.convolution(resizer.FilterType.bilinear))
    resizer.Resizer().resize(source, target, bilinear)
    return np.frombuffer(bytearray(target.get_buffer()), np.uint8).reshape(size.height, size.width, 3)
