"""Section headings and titles. A document sets all its headings of one level alike."""

from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.markup import Block, labelled_text, rgb
from sparsedoc.synthetic.style import Style

# The numbers are weights: they say how often each entry is chosen.
_LEVELS = {1: 2, 2: 3, 3: 2}
_EMPHASES = {
    "#strong[{}]": 14,
    "#strong(emph[{}])": 1.8,
    "#emph[{}]": 2.2,
    "#strong(upper[{}])": 3,
    "#upper[{}]": 1.2,
    "#smallcaps[{}]": 0.5,
    "#underline[{}]": 0.8,
    "#strong(underline[{}])": 0.8,
    "#text(tracking: 0.1em, upper[{}])": 0.4,
}
_NUMBERINGS = {"none": 10, "decimal": 6, "dotted": 3, "outline": 2, "brackets": 1, "word": 1.5}
ROMAN_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV")


def heading(style: Style, width: float, level: int | None = None) -> Block:
    """Returns a heading of level 1, 2 or 3, or of any of them."""
    chance = style.chance
    level = level or chance.pick(_LEVELS)
    habit = style.habit(f"heading {level}")
    sizes = {1: habit.log_uniform(1.1, 2), 2: habit.uniform(1.05, 1.35), 3: 1}
    size = min(1 if habit.happens(0.35) else sizes[level], max(1, width / style.font_size / 12))
    is_coloured = habit.happens(0.1 if style.is_grey else 0.55)
    colour = rgb(style.with_chance(habit).accent() if is_coloured else style.ink)
    stands_out = size > 1.25 or (is_coloured and not style.is_grey)
    emphasis = "{}" if stands_out and habit.happens(0.3) else habit.pick(_EMPHASES)

    words = style.words.phrase(*chance.pick({(1, 2): 3, (2, 5): 6, (6, 14): 1.3}))
    words = words.title() if habit.happens(0.5) else words
    words += habit.pick({"": 14, ":": 1, ".": 0.6})
    text = labelled_text("section_header", emphasis.format(_number(style, level) + words))
    alignment = "center" if habit.happens({1: 0.25, 2: 0.08, 3: 0.03}[level]) else "start"
    below = habit.uniform(0.55, 1.2) + max(0, style.leading - 0.6)
    above = below + habit.uniform(0.3, 1.1)
    shape = f"width: 100%, sticky: true, above: {above:.2f}em, below: {below:.2f}em"
    settings = (
        f'#set text(font: "{style.heading_font}", size: {size:.2f}em, fill: {colour});'
        f"#set par(justify: false, leading: 0.5em);#set align({alignment});"
    )
    markup = f"#block({shape}, {_decoration(style.with_chance(habit), level, colour)})[{settings}{text}]"
    return Block(markup, (size + above + 0.3) * style.font_size)


def title(style: Style, alignment: str = "center") -> Block:
    """Returns the title of a whole document."""
    chance = style.chance
    size = chance.log_uniform(1.35, 2.8)
    colour = rgb(chance.choice([style.ink, style.ink, style.accent()]))
    weight = chance.choice([700, 700, 400])
    settings = (
        f'#set text(font: "{style.heading_font}", size: {size:.2f}em, weight: {weight}, fill: {colour});'
        f"#set par(justify: false, leading: 0.5em);#set align({alignment});"
    )
    text = labelled_text("title", style.words.title(3, 14))
    return Block(f"#block(width: 100%, below: 1.8em)[{settings}{text}]", 3 * size * style.font_size)


def _decoration(style: Style, level: int, colour: str) -> str:
    """Returns the arguments of a block that rule or shade it, if any."""
    below = f"stroke: (bottom: 0.7pt + {colour}), inset: (bottom: 0.45em)"
    above = f"stroke: (top: 1pt + {colour}), inset: (top: 0.5em)"
    shaded = f"fill: {rgb(style.tint())}, inset: 0.45em"
    framed = f"stroke: 0.6pt + {colour}, inset: 0.45em"
    return style.chance.pick({"": 8 * level, below: 1.2, above: 0.4, shaded: 0.7, framed: 0.2})


def _number(style: Style, level: int) -> str:
    """Returns a heading's number with the space after it, in the document's way of numbering."""
    habit = style.habit("heading numbers")
    numbering = habit.pick(_NUMBERINGS)
    gap = habit.choice([0.3, 0.5, 1, 1, habit.uniform(1, 3)])
    if numbering == "none" or style.chance.happens(0.15):
        return ""
    return f"#box[{_numeral(style.chance, numbering, level)}]#h({gap:.1f}em)"


def _numeral(chance: Chance, numbering: str, level: int) -> str:
    number = chance.randint(1, 14)
    letter = chance.choice("abcdefg")
    decimal = ".".join(str(part) for part in [number, *chance.choices(range(1, 10), k=level - 1)])
    word = chance.choice(["Section", "Article", "Note", "Part", "Chapter", "Item", "§"])
    by_level = {
        "decimal": [decimal] * 3,
        "dotted": [f"{decimal}\\."] * 3,
        "outline": [f"{ROMAN_NUMERALS[number - 1]}.", f"{letter.upper()}.", f"{number}\\."],
        "brackets": [f"{number}\\.", f"({number})", f"({letter})"],
        "word": [f"{word} {number}{chance.choice(['.', ':', ' –', ''])}", decimal, f"{letter})"],
    }
    return by_level[numbering][level - 1]
