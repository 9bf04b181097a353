"""From any of Pillow's pixel formats to RGB bytes on white."""

import numpy as np
from PIL import Image, TiffImagePlugin

_WHITE_IS_ZERO = 0
_UNSIGNED = 1


def rgb_on_white(image: Image.Image, reduction: int = 1) -> np.ndarray:
    """Returns (rows, columns, 3) RGB bytes, with each side divided by `reduction`."""
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips deep values.
        image = Image.fromarray(_deep_grey_as_bytes(image))
    elif image.mode == "RGB" and 16 in _tag(image, TiffImagePlugin.BITSPERSAMPLE, ()):
        # Pillow has kept each value's high byte, which a 12-bit scanner leaves nearly empty.
        pixels = np.asarray(image)
        image = Image.fromarray(pixels << min(8 - int(pixels.max()).bit_length(), 7))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if reduction > 1:
        image = image.convert("L" if image.mode in ("1", "L") else "RGB").reduce(reduction)
    return np.array(image.convert("RGB"))


def _tag(image: Image.Image, number: int, default: object) -> tuple:
    value = getattr(image, "tag_v2", {}).get(number, default)
    return value if isinstance(value, tuple) else (value,)


def _deep_grey_as_bytes(image: Image.Image) -> np.ndarray:
    """Scales by the range in use, since scanners fill 10, 12 or 14 bits of 16 without saying so."""
    values = np.asarray(image)
    is_tiff = hasattr(image, "tag_v2")
    if (
        values.dtype == np.int32
        and is_tiff
        and _UNSIGNED in _tag(image, TiffImagePlugin.SAMPLEFORMAT, _UNSIGNED)
    ):
        values = values.view(np.uint32)  # Pillow has no unsigned mode of 32 bits.
    grey = _floats_as_bytes(values) if values.dtype.kind == "f" else _integers_as_bytes(values)
    # Pillow inverts only images of up to eight bits.
    is_inverted = _WHITE_IS_ZERO in _tag(image, TiffImagePlugin.PHOTOMETRIC_INTERPRETATION, None)
    return 255 - grey if is_inverted else grey


def _integers_as_bytes(values: np.ndarray) -> np.ndarray:
    if (lowest := int(values.min())) < 0:
        values = values.astype(np.int64) - lowest
    spare_bits = int(values.max()).bit_length() - 8
    if spare_bits < 0:
        return (values * (255 / max(int(values.max()), 1))).astype(np.uint8)
    return (values >> spare_bits).astype(np.uint8)


def _floats_as_bytes(values: np.ndarray) -> np.ndarray:
    finite = values[np.isfinite(values)]
    lowest = float(finite.min(initial=0))
    highest = float(finite.max(initial=1))
    scaled = (np.nan_to_num(values, nan=highest, posinf=highest, neginf=lowest) - lowest) / (highest - lowest)
    return (255 * scaled + 0.5).astype(np.uint8)
