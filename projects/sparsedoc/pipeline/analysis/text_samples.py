"""Where a page has text, which way it runs and how large it is, whether or not it has a text layer."""

from typing import NamedTuple

import numpy as np

from sparsedoc.documents.geometry import Box, box_centres, points_within
from sparsedoc.documents.text_layer import Characters

_CHARACTERS_A_SAMPLE = 12  # About as many as a patch of pixels shows.


class TextSamples(NamedTuple):
    """Characters, or patches of pixels that show text. Lengths are in the page's unit."""

    points: np.ndarray  # (samples, 2)
    rotations: np.ndarray  # (samples,) 0, 90, 180 or 270 degrees clockwise
    sizes: np.ndarray  # (samples,) the font's size
    weight: float = 1.0  # What each counts for, in patches.

    @classmethod
    def from_characters(cls, characters: Characters) -> "TextSamples":
        """Takes those of a text layer's characters that run along an edge of the page."""
        quarters = np.round(characters.directions / 90).astype(int)
        kept = (np.abs(characters.directions - 90 * quarters) <= 10) & (characters.sizes > 0)
        centres = box_centres(characters.boxes[kept])
        return cls(centres, 90 * (quarters[kept] % 4), characters.sizes[kept], 1 / _CHARACTERS_A_SAMPLE)

    def within(self, box: Box | np.ndarray) -> "TextSamples":
        """Returns the samples that lie in a box."""
        inside = points_within(self.points, box)
        return TextSamples(self.points[inside], self.rotations[inside], self.sizes[inside], self.weight)

    def votes(self) -> np.ndarray:
        """Returns how much text is turned by 0, 90, 180 and 270 degrees, in patches."""
        return np.bincount(self.rotations // 90, minlength=4) * self.weight

    def usual_size(self) -> float | None:
        """Returns the median size of the text, or None if there is too little to tell."""
        return float(np.median(self.sizes)) if len(self.sizes) * self.weight >= 1 else None


NO_SAMPLES = TextSamples(np.empty((0, 2)), np.empty(0, int), np.empty(0))
