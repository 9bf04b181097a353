"""Random choices that read like the descriptions they implement."""

import colorsys
import random
from collections.abc import Mapping
from typing import TypeVar

Choice = TypeVar("Choice")


class Chance(random.Random):
    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, weights: Mapping[Choice, float]) -> Choice:
        return self.choices(list(weights), list(weights.values()))[0]

    def skewed(self, low: float, high: float) -> float:
        """Each doubling is as likely as the next, so small values are common."""
        return low * (high / low) ** self.random()

    def colour(
        self, lightness: tuple[float, float] = (0.25, 0.55), hue: float | None = None, grey: bool = False
    ) -> str:
        saturation = 0 if grey else self.uniform(0.3, 0.9)
        parts = colorsys.hls_to_rgb(
            self.random() if hue is None else hue, self.uniform(*lightness), saturation
        )
        return "#" + "".join(f"{round(255 * part):02x}" for part in parts)
