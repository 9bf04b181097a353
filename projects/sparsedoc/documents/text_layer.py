"""What a PDF page holds besides pixels. All lengths are in points on the page as displayed."""

from typing import NamedTuple

import numpy as np


class Characters(NamedTuple):
    """A page's characters without its white space, in the order in which they are drawn."""

    codes: np.ndarray  # (characters,) Unicode code points
    boxes: np.ndarray  # (characters, 4) xyxy around the ink
    sizes: np.ndarray  # (characters,) the font's size
    weights: np.ndarray  # (characters,) 400 for regular type and 700 for bold
    directions: np.ndarray  # (characters,) whole degrees clockwise from upright, from 0 to 359
    starts_word: np.ndarray  # (characters,) whether white space comes before it
    clearances: np.ndarray  # (characters, 2) from the ink up to the font's ascent, and down to its descent

    @property
    def text(self) -> str:
        """The characters, with a space between words."""
        pairs = zip(self.codes.tolist(), self.starts_word.tolist(), strict=True)
        return "".join(" " * starts + chr(code) for code, starts in pairs).lstrip()


class TextLayer(NamedTuple):
    """The characters and ruled lines of a page."""

    characters: Characters
    rules: np.ndarray  # (rules, 4) xyxy of the horizontal and vertical lines, and of shaded areas' edges
    missing_fonts: tuple[str, ...] = ()  # Fonts with characters that nothing on this machine can draw.
