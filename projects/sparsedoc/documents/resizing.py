"""Bringing a page to the size at which a model sees it."""

import numpy as np
from PIL import Image

from sparsedoc.documents.images import Picture, Size

try:
    import cykooz_resizer as resizer
except ImportError:  # It is an extra, because it has no wheel for Linux on Arm.
    resizer = None


def fitted_size(page: Size, short_side: int, long_limit: int) -> Size:
    """Scales the short side to `short_side`, or less if the long side would pass `long_limit`."""
    scale = min(short_side / min(page), long_limit / max(page)) if short_side else 1.0
    return Size(*(max(1, int(side * scale + 0.5)) for side in page))


def fitted(picture: Picture, short_side: int, long_limit: int) -> np.ndarray:
    """Returns the pixels in their true proportions, at the size that `fitted_size` gives."""
    return resize(picture.pixels, fitted_size(picture.proportions, short_side, long_limit))


def resize(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Resizes RGB bytes with an antialiased bilinear filter. Both libraries agree to one grey level."""
    height, width = pixels.shape[:2]
    if (width, height) == size:
        return pixels
    if resizer is None:
        return np.array(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
    source = resizer.ImageData(width, height, resizer.PixelType.U8x3, pixels.tobytes())
    target = resizer.ImageData(*size, resizer.PixelType.U8x3)
    bilinear = resizer.ResizeOptions(resizer.ResizeAlg.convolution(resizer.FilterType.bilinear))
    resizer.Resizer().resize(source, target, bilinear)
    return np.frombuffer(bytearray(target.get_buffer()), np.uint8).reshape(size.height, size.width, 3)
