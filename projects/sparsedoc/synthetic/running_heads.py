"""The headers and footers of pages. Pieces that stand apart on a line are objects of their own."""

from sparsedoc.synthetic.logos import logo
from sparsedoc.synthetic.markup import LINE_BREAK, labelled_text, rgb
from sparsedoc.synthetic.style import Style

# What stands at the left, in the middle and at the right. The numbers are weights.
_HEADERS = {
    ("words", "", "words"): 3,
    ("words", "", "number"): 3,
    ("number", "words", ""): 1.5,
    ("", "words", ""): 2,
    ("words", "", ""): 2.5,
    ("", "", "words"): 1,
    ("", "number", ""): 0.7,
    ("", "", "number"): 0.7,
    ("", "", "both"): 1,
    ("words", "words", "number"): 0.7,
}
_FOOTERS = {
    ("", "number", ""): 8,
    ("", "", "number"): 3,
    ("words", "", "number"): 3.5,
    ("", "", "both"): 5,
    ("words", "number", "words"): 1,
    ("", "words", "number"): 0.7,
    ("words", "", "words"): 0.7,
    ("", "words", ""): 0.7,
}
_PAGE_NUMBERS = {
    "{}": 14,
    "\\- {} -": 1.5,
    "– {} –": 0.5,
    "Page {}": 1.2,
    "Page {} of 312": 1.5,
    "{}/312": 0.6,
}


def header(style: Style, width: float, margin: float, logo_probability: float) -> str:
    """Returns the arguments of `page` for a header of this width, in a margin of this height."""
    chance = style.chance
    cells = _cells(style, "page_header", chance.pick(_HEADERS), width, margin)
    ascent = chance.randint(25, 48)
    if chance.happens(logo_probability):
        logo_height = chance.uniform(14, min(40, 0.7 * margin - 14))
        cells[chance.choice([0, 0, 2])] = logo(style, logo_height).markup
        ascent = 30
    rule = f"(bottom: {chance.log_uniform(0.4, 2.5):.1f}pt + {rgb(style.accent())})"
    frame = f"inset: (bottom: 4pt), stroke: {chance.choice(['none', 'none', rule])}"
    return f"header-ascent: {ascent}%, header: block({frame}, {_row(style, cells, 'bottom')})"


def footer(style: Style, width: float, margin: float) -> str:
    """Returns the arguments of `page` for a footer of this width, in a margin of this height."""
    chance = style.chance
    cells = _cells(style, "page_footer", chance.pick(_FOOTERS), width, margin)
    frame = f"inset: (top: 4pt), stroke: (top: {chance.pick({'none': 3, '0.5pt': 1})})"
    return f"footer-descent: {chance.randint(18, 50)}%, footer: block({frame}, {_row(style, cells, 'top')})"


def _row(style: Style, cells: list[str], alignment: str) -> str:
    habit = style.habit("running heads")
    size = min(11, style.font_size * habit.uniform(0.7, 1.05))
    font = habit.choice([style.font, style.heading_font])
    colour = habit.pick({style.ink: 6, "#777777": 1.5, style.with_chance(habit).accent(): 1.5})
    settings = (
        f'set text(font: "{font}", size: {size:.1f}pt, fill: {rgb(colour)}); '
        "set par(justify: false, leading: 0.5em)"
    )
    sides = zip(("start", "center", "end"), cells, strict=True)
    contents = ", ".join(f"align({side} + {alignment})[{cell}]" for side, cell in sides)
    columns = "(1fr, auto, 1fr)" if cells[1] else "(auto, 1fr, auto)"
    return f"{{ {settings}; grid(columns: {columns}, {contents}) }}"


def _cells(style: Style, class_name: str, kinds: tuple[str, ...], width: float, margin: float) -> list[str]:
    """Returns the markup of the three places, which are mirrored on some pages as on a book's left ones."""
    chance = style.chance
    is_mirrored = chance.happens(0.35)
    letters = min(70, width / min(11, style.font_size) * {1: 1.1, 2: 0.5, 3: 0.35}[3 - kinds.count("")])
    cells = []
    for kind in kinds:
        number = chance.pick(_PAGE_NUMBERS).format(int(chance.log_uniform(1, 312)))
        number = chance.pick({"{}": 4, "#strong[{}]": 1}).format(number)
        words = _words(style, letters)
        if kind == "both":
            separator = chance.choice(["#h(1em)", "#h(1.6em)", " #h(0.3em) | #h(0.3em) ", " • "])
            parts = [number, words] if is_mirrored else [words, number]
            text = separator.join(f"#box[{part}]" for part in parts)
        elif kind == "words" and margin > 60 and chance.happens(0.2):
            text = words + LINE_BREAK + _words(style, letters)
        else:
            text = words if kind == "words" else number
        cells.append(labelled_text(class_name, text) if kind else "")
    return cells[::-1] if is_mirrored else cells


def _words(style: Style, letters: float) -> str:
    chance = style.chance
    words = style.words.phrase_within(chance.uniform(0.3, 1) * letters)
    words = chance.choice([words, words.title(), words.title(), words.upper()])
    year = chance.randint(1960, 2030)
    words += chance.pick({"": 6, f" {year}": 2, f" {chance.randint(1, 90)} ({year})": 0.6})
    return chance.pick({"{}": 6, "#emph[{}]": 1.5, "#strong[{}]": 1.5}).format(words)
