"""What stays the same throughout one invented document."""

from dataclasses import dataclass
from typing import NamedTuple

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.materials import MONO, SANS, SERIFS
from sparsedoc.synthetic.words import SCRIPTS, Words


class Block(NamedTuple):
    markup: str
    height: float  # in points, roughly: it only decides how much goes into a document


@dataclass(frozen=True)
class Style:
    chance: Chance
    words: Words
    font: str
    heading_font: str
    size: float
    leading: float  # the gap between lines, as a share of `size`
    is_grey: bool
    hue: float
    is_dark: bool  # light ink on a dark page

    @classmethod
    def choose(cls, chance: Chance, genre: str) -> "Style":
        is_paper, is_slide = genre in ("paper", "book"), genre == "slide"
        script = "latin" if is_paper and chance.happens(0.5) else chance.pick(SCRIPTS)
        font = (
            MONO
            if chance.happens(0.03)
            else chance.pick(SERIFS if chance.happens(0.9 if is_paper else 0.4) else SANS)
        )
        size = chance.uniform(12, 20) if is_slide else chance.uniform(8, 12)
        return cls(
            chance,
            Words(chance, script),
            font,
            chance.choice([font, chance.pick(SANS)]),
            size * (0.88 if font.startswith("DejaVu") else 1),
            chance.uniform(0.42, 0.7)
            if chance.happens(0.8 if script != "han" else 0.3)
            else chance.uniform(0.7, 1.4),
            chance.happens(0.6 if is_paper else 0.1 if is_slide else 0.4),
            chance.random(),
            chance.happens(0.2 if is_slide else 0.01),
        )

    @property
    def ink(self) -> str:
        return "#f2f2f2" if self.is_dark else "#000000"

    @property
    def line(self) -> float:
        return self.size * (0.7 + self.leading)

    def accent(self) -> str:
        return self.chance.colour((0.6, 0.8) if self.is_dark else (0.2, 0.5), self.hue, self.is_grey)

    def tint(self) -> str:
        """A fill that text can be read on."""
        return self.chance.colour((0.25, 0.35) if self.is_dark else (0.78, 0.94), self.hue, self.is_grey)

    def palette(self, count: int) -> list[str]:
        hue = self.hue if self.chance.happens(0.3) else None
        return [self.chance.colour((0.2, 0.75), hue, self.is_grey) for _ in range(count)]


def labelled(kind: str, body: str) -> str:
    """Markup that shows `body`, which is code, as one object. `typesetting` finds its link again."""
    return f'#link("object:{kind}", block(breakable: false, inset: 2pt, {body}))'


def rgb(colour: str) -> str:
    return f'rgb("{colour}")'
