"""The fonts, sizes and colours that stay the same throughout one invented document."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sparsedoc.synthetic.assets import MONO, SANS, SERIFS
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.words import SCRIPTS, Words


class Options(NamedTuple):
    """What the user chooses for all the documents of a dataset."""

    layout: bool = False  # Whether the pages are for the layout classes, and so vary more in their text.
    text: Path | None = None  # A corpus with a paragraph on each line.
    fonts: Path | None = None  # A folder of further fonts.


DEFAULT_OPTIONS = Options()


@dataclass(frozen=True)
class Style:
    """The look of one document, with the sources of its random choices and its words."""

    chance: Chance
    words: Words
    font: str
    heading_font: str
    font_size: float  # In points.
    leading: float  # The gap between lines, as a share of the font size.
    is_grey: bool
    hue: float
    is_dark: bool  # Whether it has light ink on a dark page.
    options: Options

    @classmethod
    def choose(cls, chance: Chance, genre: str, options: Options = DEFAULT_OPTIONS) -> "Style":
        """Returns a random style that suits the genre."""
        is_academic = genre in ("paper", "book")
        is_slide = genre == "slide"
        if genre == "vertical_text":
            script = "han"
        elif is_academic and chance.happens(0.5):
            script = "latin"
        else:
            script = chance.pick(SCRIPTS)

        if chance.happens(0.03):
            font = MONO
        elif chance.happens(0.9 if is_academic else 0.4):
            font = chance.pick(SERIFS)
        else:
            font = chance.pick(SANS)
        font_size = chance.uniform(12, 20) if is_slide else chance.uniform(8, 12)
        if font.startswith("DejaVu"):  # Its letters are larger than those of the other fonts.
            font_size *= 0.88
        heading_font = chance.choice([font, chance.pick(SANS)])

        has_close_lines = chance.happens(0.3 if script == "han" else 0.8)
        leading = chance.uniform(0.42, 0.7) if has_close_lines else chance.uniform(0.7, 1.4)
        grey_probability = {"paper": 0.6, "book": 0.6, "slide": 0.1}.get(genre, 0.4)
        return cls(
            chance=chance,
            words=Words(chance, script),
            font=font,
            heading_font=heading_font,
            font_size=font_size,
            leading=leading,
            is_grey=chance.happens(grey_probability),
            hue=chance.random(),
            is_dark=chance.happens(0.2 if is_slide else 0.01),
            options=options,
        )

    @property
    def ink(self) -> str:
        """The colour of text and lines."""
        return "#f2f2f2" if self.is_dark else "#000000"

    @property
    def ink_on_accent(self) -> str:
        """The colour of text on a fill of the accent colour."""
        return "#000000" if self.is_dark else "#ffffff"

    @property
    def line_height(self) -> float:
        """The distance from one line of text to the next, in points."""
        return self.font_size * (0.7 + self.leading)

    def accent(self) -> str:
        """Returns a strong colour in the document's hue."""
        lightness = (0.6, 0.8) if self.is_dark else (0.2, 0.5)
        return self.chance.colour(lightness, self.hue, self.is_grey)

    def tint(self) -> str:
        """Returns a weak colour in the document's hue, on which ordinary text can be read."""
        lightness = (0.25, 0.35) if self.is_dark else (0.78, 0.94)
        return self.chance.colour(lightness, self.hue, self.is_grey)

    def palette(self, count: int) -> list[str]:
        """Returns colours for the series of a chart or the parts of a drawing."""
        hue = self.hue if self.chance.happens(0.3) else None
        return [self.chance.colour((0.2, 0.75), hue, self.is_grey) for _ in range(count)]
