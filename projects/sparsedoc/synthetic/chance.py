"""The random number generator from which a document is drawn."""

import colorsys
import random
from collections.abc import Mapping
from typing import TypeVar

Choice = TypeVar("Choice")


class Chance(random.Random):
    """A `random.Random` with the further distributions that the generator needs."""

    def happens(self, probability: float) -> bool:
        """Returns true with this probability."""
        return self.random() < probability

    def pick(self, weights: Mapping[Choice, float]) -> Choice:
        """Returns one of the keys, with a probability in proportion to its weight."""
        return self.choices(list(weights), list(weights.values()))[0]

    def log_uniform(self, low: float, high: float) -> float:
        """Returns a number whose logarithm is uniform, so that small values are common."""
        return low * (high / low) ** self.random()

    def colour(
        self, lightness: tuple[float, float] = (0.25, 0.55), hue: float | None = None, grey: bool = False
    ) -> str:
        """Returns a colour as `#rrggbb`. Lightness and hue run from 0 to 1, and no hue means any."""
        saturation = 0 if grey else self.uniform(0.3, 0.9)
        if hue is None:
            hue = self.random()
        channels = colorsys.hls_to_rgb(hue, self.uniform(*lightness), saturation)
        return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
