"""The fonts, sizes and colours that stay the same throughout one invented document."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.corpus import read_corpus
from sparsedoc.synthetic.typefaces import Typefaces, is_wide, typefaces
from sparsedoc.synthetic.words import LAYOUT_SCRIPTS, SCRIPTS, Words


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
    def choose(
        cls, chance: Chance, genre: str, options: Options = DEFAULT_OPTIONS, is_old: bool = False
    ) -> "Style":
        """Returns a random style that suits the genre. An old document is grey, and often typewritten."""
        is_academic = genre in ("paper", "book")
        is_slide = genre == "slide"
        if genre == "vertical_text":
            script = "han"
        elif is_academic and chance.happens(0.5):
            script = "latin"
        else:
            script = chance.pick(LAYOUT_SCRIPTS if options.layout else SCRIPTS)

        families = typefaces(options.fonts)
        if chance.happens(0.25 if is_old else 0.02):
            font = chance.pick(families.mono)
        elif is_academic and options.fonts is not None and chance.happens(0.25):
            font = "New Computer Modern"  # Further fonts must not crowd out LaTeX's.
        elif chance.happens(0.9 if is_academic or is_old else 0.45):
            font = chance.pick(families.serif)
        else:
            font = chance.pick(families.sans)
        font_size = chance.uniform(12, 20) if is_slide else chance.uniform(8, 12)
        if is_wide(font):
            font_size *= 0.9
        heading_font = font if is_old else chance.choice([font, chance.pick(families.sans)])

        has_close_lines = chance.happens(0.3 if script == "han" else 0.8)
        leading = chance.uniform(0.44, 0.7) if has_close_lines else chance.log_uniform(0.7, 1.7)
        grey_probability = {"paper": 0.6, "book": 0.6, "slide": 0.1}.get(genre, 0.4)
        return cls(
            chance=chance,
            words=Words(chance, script, None if options.text is None else read_corpus(options.text)),
            font=font,
            heading_font=heading_font,
            font_size=font_size,
            leading=leading,
            is_grey=is_old or chance.happens(grey_probability),
            hue=chance.random(),
            is_dark=not is_old and chance.happens(0.2 if is_slide else 0.01),
            options=options,
        )

    def habit(self, name: str) -> Chance:
        """Returns a source of choices that is the same each time that this document asks for it by name."""
        return Chance(f"{self.hue} {name}")

    def with_chance(self, chance: Chance) -> "Style":
        """Returns this style with another source of choices, so that a habit can choose a colour."""
        return replace(self, chance=chance)

    @property
    def typefaces(self) -> Typefaces:
        """The families of fonts that the document may use."""
        return typefaces(self.options.fonts)

    @property
    def letter_width(self) -> float:
        """The room that an average letter of the font needs, in ems."""
        return 0.62 if is_wide(self.font) else 0.53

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
