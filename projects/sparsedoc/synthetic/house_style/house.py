"""The house style of a publication: the formats and habits that all its pages share."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sparsedoc.synthetic.chance import Chance, Choice
from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.markup import Block, join_blocks, rgb
from sparsedoc.synthetic.prose import running_text
from sparsedoc.synthetic.style import Style

BULLETS = {"•": 8, "–": 2, "-": 1.5, "▪": 1.5, "■": 0.5, "►": 0.6, "◦": 0.5, "✓": 0.3, "—": 0.6, "·": 0.4}
# Typst's patterns for numbering the items of a list.
NUMBERINGS = {"1.": 4, "(a)": 4, "a)": 2, "(i)": 2, "(1)": 2, "a.": 1, "1)": 1, "i.": 0.5, "A.": 0.4}


@dataclass(frozen=True)
class House:
    """The formats of one publication, and the column that is being filled."""

    style: Style
    column: Area
    body: Format
    headings: tuple[Format, ...]  # From the highest of three levels to the lowest.
    item: Format
    markers: tuple[str, ...]  # For each of three depths of list, a bullet or a pattern of numbering.
    marker_gap: float  # After an item's marker or a heading's number, in ems.
    caption: Format
    has_numbered_headings: bool = False
    max_lines: float = 10  # Of a paragraph.
    formula_probability: float = 0  # Of an inline formula after a sentence.
    footnote_probability: float = 0  # Of footnotes to a paragraph.

    @classmethod
    def choose(
        cls, style: Style, column: Area, indent_probability: float = 0.2, largest_heading: float = 1.6
    ) -> "House":
        """Returns a random house style, whose paragraphs are set apart by indents or by space."""
        chance = style.chance
        is_justified = chance.happens(0.5)
        if chance.happens(indent_probability):
            space = chance.choice([0, 0, chance.uniform(0.2, 1)])
            first = chance.log_uniform(1, 3)
        else:
            space = chance.uniform(0.4, 1.25)
            first = 0
        body = Format(is_justified=is_justified, first=first, above=space, below=space)
        item_space = chance.choice([0, 0.25, space / 2, space, space])
        item_indent = chance.choice([0, 0, chance.uniform(0.5, 3)]) * min(1, column.width / 400)
        return cls(
            style=style,
            column=column,
            body=body,
            headings=_heading_formats(style, space, largest_heading),
            item=Format(is_justified=is_justified, left=item_indent, above=item_space, below=item_space),
            markers=tuple(chance.pick(chance.choice([BULLETS, NUMBERINGS])) for _ in range(3)),
            marker_gap=chance.log_uniform(0.35, 2 if column.width > 300 else 0.9),
            caption=_caption_format(style),
            max_lines=chance.uniform(5, 11) * max(1, 380 / column.width),
        )

    @property
    def chance(self) -> Chance:
        """The source of the document's random choices."""
        return self.style.chance

    @property
    def letters(self) -> float:
        """About how many Latin letters fit on a line of the column."""
        return 1.06 * self.column.width / self.style.font_size / self.style.letter_width

    def always(self, habit: str, probability: float) -> bool:
        """Tells whether the publication has this habit. The answer is the same each time it is asked."""
        return self.style.habit(habit).happens(probability)

    def usual(self, habit: str, options: Sequence[Choice]) -> Choice:
        """Returns the option that the publication takes every time."""
        return self.style.habit(habit).choice(options)

    def within(self, width: float, height: float | None = None) -> "House":
        """Returns the same house style for a column of another size."""
        return replace(self, column=Area(width, height or self.column.height))

    def sentences(self, lines: float, ending: str | None = None) -> str:
        """Returns the markup of about this many lines of text, which ends with a full stop by default."""
        return running_text(self.style, self.column.width, lines, self.formula_probability, ending)

    def block(self, format: Format, class_name: str, markup: str, lines: float = 1, after: str = "") -> Block:
        """Returns one labelled paragraph in this format. `lines` estimates its length."""
        text_height = math.ceil(lines * format.size) * self.style.line_height * format.size
        space = (format.above + format.below) / 2 * self.style.font_size
        return Block(format.render(self.style, class_name, markup, after), text_height + space)


BlockMaker = Callable[[House], Block]


def fill(house: House, weights: Mapping[BlockMaker, float], length: float) -> Block:
    """Returns random blocks that are together about `length` points high."""
    blocks = []
    while length > 0:
        blocks.append(house.chance.pick(weights)(house))
        length -= max(blocks[-1].height, house.style.line_height)
    return join_blocks(blocks)


def varied(chance: Chance, weights: Mapping[BlockMaker, float]) -> dict[BlockMaker, float]:
    """Returns the weights each made larger or smaller, since documents of a genre differ in their mix."""
    return {maker: weight * chance.log_uniform(0.35, 2.5) for maker, weight in weights.items()}


def _heading_formats(style: Style, paragraph_space: float, largest: float) -> tuple[Format, ...]:
    chance = style.chance
    top_size = chance.uniform(1, largest)
    colour = style.accent() if not style.is_grey and chance.happens(0.55) else None
    rule = f"{chance.log_uniform(0.4, 1.5):.1f}pt + {rgb(colour or style.ink)}"
    decorations = {
        "": 12,
        f"stroke: (bottom: {rule}), inset: (bottom: 0.45em)": 1.2,
        f"stroke: (top: {rule}), inset: (top: 0.45em)": 0.8,
        f"fill: {rgb(style.tint())}, inset: 0.45em": 0.7,
    }
    formats = []
    for level, size in enumerate((top_size, (top_size + 2) / 3, 1)):
        is_bold = chance.happens(0.9 if level < 2 else 0.55)
        is_italic = chance.happens((0.04, 0.2, 0.45)[level])
        effect = chance.pick({"": 8, "upper": (4, 1, 0.3)[level], "underline": 0.8, "smallcaps": 0.4})
        if not (is_bold or is_italic or effect or size > 1.2):
            is_italic = True
        below = chance.choice([0.1 * level * chance.random(), paragraph_space, chance.uniform(0.2, 0.9)])
        heading = Format(
            size=size,
            font=style.heading_font,
            colour=colour if level == 0 or chance.happens(0.6) else None,
            is_bold=is_bold,
            is_italic=is_italic,
            effect=effect,
            alignment="center" if level == 0 and chance.happens(0.12) else "start",
            leading=min(style.leading, 0.6),
            above=max(paragraph_space, 0.5) + chance.uniform(0, 1 - 0.35 * level),
            below=below + max(0, style.leading - 0.6),
            decoration=chance.pick(decorations) if level == 0 else "",
            keeps_with_next=True,
        )
        formats.append(heading)
    if colour and chance.happens(0.08):
        band = f"fill: {rgb(colour)}, inset: 0.5em"
        formats[0] = replace(formats[0], colour=style.ink_on_accent, decoration=band)
    return tuple(formats)


def _caption_format(style: Style) -> Format:
    chance = style.chance
    return Format(
        size=chance.uniform(0.8, 1),
        font=chance.choice([None, style.heading_font]),
        is_bold=chance.happens(0.25),
        is_italic=chance.happens(0.3),
        alignment=chance.pick({"start": 3, "center": 1.5}),
        leading=min(style.leading, 0.55),
    )
