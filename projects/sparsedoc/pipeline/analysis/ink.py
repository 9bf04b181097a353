"""A page in grey, and which of its pixels are ink."""

from typing import NamedTuple

import cv2
import numpy as np

from sparsedoc.documents.geometry import Box
from sparsedoc.documents.images import Picture

_LONGEST_SHORT_SIDE = 1300  # Text is legible below this, and more pixels only cost time.


class GreyPage(NamedTuple):
    """A page in square grey pixels, at a size that is quick to analyse."""

    pixels: np.ndarray  # (rows, columns) bytes
    scale: np.ndarray  # (2,) pixels for each of the page's units, across and down

    @classmethod
    def from_picture(cls, picture: Picture, longest_short_side: int = _LONGEST_SHORT_SIDE) -> "GreyPage":
        """Converts a picture, halving it until its short side is within the limit."""
        pixels = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
        if picture.pixel_aspect != 1:
            pixels = cv2.resize(pixels, picture.proportions)
        while min(pixels.shape) > longest_short_side:
            even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
            pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return cls(pixels, np.divide(pixels.shape[::-1], (picture.width, picture.height)))

    def under(self, box: Box | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the pixels under a box, and the (2,) column and row at which they start."""
        corners = np.reshape(box, (2, 2)) * self.scale
        start = np.floor(corners[0]).clip(0, np.subtract(self.pixels.shape[::-1], 1)).astype(int)
        end = np.maximum(np.ceil(corners[1]).astype(int), start + 1)
        return self.pixels[start[1] : end[1], start[0] : end[0]], start


def paper_shade(pixels: np.ndarray) -> np.ndarray:
    """Returns the value of a page's ground, for each channel if it has several.

    That is the upper quartile, so that paper is light unless nearly all of the page is dark.
    """
    step = max(1, min(pixels.shape[:2]) // 40)
    values = pixels[::step, ::step].reshape(-1, *pixels.shape[2:])
    return np.sort(values, axis=0, kind="stable")[3 * len(values) // 4]


def ink_contrast(grey: np.ndarray, stroke: int) -> np.ndarray:
    """Returns by how much each pixel stands out from its ground, so that shading and stains are not ink.

    Args:
        stroke: in pixels, more than the width of any letter's stroke or any rule.
    """
    if paper_shade(grey) < 100:  # Light text on a dark page.
        grey = 255 - grey
    return cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((stroke | 1, stroke | 1), np.uint8))
