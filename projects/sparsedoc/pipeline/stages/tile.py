"""Planning several looks at a page that is too long or too large for one."""

from dataclasses import replace

import numpy as np

from sparsedoc.pipeline.state import Look, PageState
from sparsedoc.pipeline.tiling import split_look

_PAGE_SHAPE = 1.35  # A tile's height over its width.
_LONGEST_SHAPE = 2.0
# In font sizes. A4 in ten-point type is 60 wide.
_WIDEST_PAGE = 110
_WIDTH_OF_A_TILE = 65
_NARROWEST_TILE = 45  # So that a till receipt is not cut into many.
_LEAST_GAP = 4.5
_SMALLEST_FONT = 7.5  # in points or the file's own pixels. Small print makes no poster of an A4 page.
_MOST_TILES = 400


def tile(page: PageState) -> PageState:
    """Replaces each look by tiles if the page is over twice as long as it is wide, or its text is tiny."""
    # Lengths are in the grey page's pixels, which are square.
    sides = np.array(page.grey.pixels.shape[::-1], float)
    font = _font_size(page)
    is_large = font is not None and np.sqrt(sides.prod() / _PAGE_SHAPE) > _WIDEST_PAGE * font
    width = max(sides.min(), _NARROWEST_TILE * (font or 0))
    if not is_large and sides.max() <= _LONGEST_SHAPE * width:
        return page
    if font is not None and is_large:
        width = min(width, _WIDTH_OF_A_TILE * font)
    width = max(width, 2 * np.sqrt(sides.prod() / _MOST_TILES), sides.max() / _MOST_TILES)
    least_gap = _LEAST_GAP * (font or width / _WIDTH_OF_A_TILE) / page.grey.scale.mean()
    looks: list[Look] = []
    for look in page.looks:
        size = _tile_size(sides, width, look.rotation) / page.grey.scale
        looks += split_look(look, page.grey, size, least_gap)
    if width < sides.min():
        page = page.enlarged(sides.min() / width)
    return replace(page, looks=tuple(looks))


def _font_size(page: PageState) -> float | None:
    """Returns the usual size of the page's text in grey pixels, or None if it has too little."""
    size = page.samples.usual_size()
    return None if size is None else max(size, _SMALLEST_FONT) * float(page.grey.scale.mean())


def _tile_size(sides: np.ndarray, width: float, rotation: int) -> np.ndarray:
    """Returns a tile's (2,) extent on the page: along a strip, or else as a portrait page of its text."""
    is_strip = width >= sides.min()
    is_wide = sides[0] > sides[1] if is_strip else rotation % 180 == 90
    return width * np.array((_PAGE_SHAPE, 1) if is_wide else (1, _PAGE_SHAPE))
