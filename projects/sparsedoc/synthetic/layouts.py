"""Whole documents of a page or two, as Typst source."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from sparsedoc.synthetic import prose
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.figures import bare_figure, figure
from sparsedoc.synthetic.formulas import formula
from sparsedoc.synthetic.pictures import logo, signature
from sparsedoc.synthetic.style import Block, Style, rgb
from sparsedoc.synthetic.tables import bare_table, table

_PRELUDE = """
#let fit(body, width, height: 1000pt) = context {
  let size = measure(body)
  let factor = calc.min(1, width / size.width, height / size.height)
  scale(factor * 100%, reflow: true, block(width: size.width, height: size.height, body))
}
"""
GENRES = {
    "paper": 30,
    "report": 28,
    "book": 7,
    "form": 7,
    "letter": 5,
    "slide": 8,
    "lists": 8,
    "cutting": 5,
    "blank": 0.7,
}
_CONTENTS: dict[str, dict[str, float]] = {
    "paper": {
        "text": 7,
        "maths": 4,
        "derivation": 4,
        "heading": 1.5,
        "table": 2,
        "figure": 2.4,
        "pair": 0.3,
        "bullets": 0.6,
        "code": 0.8,
        "authors": 0.15,
    },
    "report": {
        "text": 6,
        "heading": 3,
        "table": 5,
        "stack": 0.7,
        "figure": 2,
        "pair": 0.8,
        "bullets": 1.3,
        "boxed": 0.6,
        "signature": 0.15,
    },
    "book": {
        "text": 8,
        "maths": 4,
        "derivation": 5,
        "heading": 1,
        "figure": 1.2,
        "table": 0.5,
        "boxed": 0.4,
        "bullets": 0.6,
    },
    "form": {
        "form": 4,
        "blanks": 3,
        "heading": 2,
        "text": 2,
        "table": 1.5,
        "boxed": 0.6,
        "signature": 0.8,
        "authors": 0.4,
    },
    "letter": {"text": 8, "authors": 1, "bullets": 1, "table": 0.7, "signature": 2},
    "slide": {"bullets": 3, "table": 3, "figure": 3, "pair": 3, "derivation": 0.7, "boxed": 0.5},
    "lists": {
        "references": 4,
        "contents": 4,
        "code": 2,
        "bullets": 2,
        "authors": 1,
        "boxed": 1,
        "heading": 1,
        "text": 1,
    },
}
_COLUMNS: dict[str, dict[int, float]] = {
    "paper": {1: 4, 2: 6, 3: 0.3},
    "report": {1: 7, 2: 2, 3: 0.7},
    "lists": {1: 3, 2: 2},
}
_PAPERS = {(612, 792): 5, (595, 842): 6, (480, 700): 0.8, (612, 1008): 0.2, (842, 595): 0.7, (792, 612): 0.5}


class _Frame(NamedTuple):
    width: float
    height: float


def _blocks(style: Style, frame: _Frame) -> dict[str, Callable[[], Block]]:
    chance, (width, height) = style.chance, frame
    tallest = 0.82 * height

    def several(*blocks: Block) -> Block:
        return Block("\n\n".join(block.markup for block in blocks), sum(block.height for block in blocks))

    def pair() -> Block:
        half = width / 2 - 8
        makers = [
            lambda: table(style, half, tallest / 2),
            lambda: figure(style, half, tallest / 2),
            lambda: prose.paragraph(style, half),
        ]
        first, second = (make() for make in chance.choices(makers, [2, 3, 1.5], k=2))
        return Block(
            f"#grid(columns: (1fr, 1fr), gutter: 16pt, [{first.markup}], [{second.markup}])",
            max(first.height, second.height),
        )

    def stack() -> Block:
        """Tables in one look, with next to nothing between them."""
        state, blocks = chance.getstate(), []
        for share in range(chance.randint(2, 4), 0, -1):
            chance.setstate(state)
            blocks.append(bare_table(style, width, tallest / (2 + share / 2)))
            blocks.append(Block(f"#block(spacing: 0.8em)[{style.words.title(0, 2 * share)} ]", style.line))
        return several(*blocks)

    def derivation() -> Block:
        steps = (
            (prose.paragraph(style, width, 0.6, 2.5), formula(style, width))
            for _ in range(chance.randint(1, 3))
        )
        return several(*(block for step in steps for block in step if not chance.happens(0.15)))

    return {
        "text": lambda: prose.paragraph(style, width),
        "maths": lambda: prose.mathematical_paragraph(style, width),
        "heading": lambda: prose.heading(style, width),
        "bullets": lambda: prose.bullets(style, width),
        "code": lambda: prose.code(style, width),
        "boxed": lambda: prose.boxed_text(style, width),
        "authors": lambda: prose.addresses(style, width),
        "blanks": lambda: prose.blanks_to_fill(style, width),
        "references": lambda: prose.references(style, width),
        "contents": lambda: prose.contents(style, width),
        "signature": lambda: signature(style, width),
        "table": lambda: table(style, width, tallest),
        "form": lambda: bare_table(style, width, tallest, is_form=True),
        "figure": lambda: figure(style, width, 0.7 * height),
        "pair": pair if width > 340 else lambda: figure(style, width, 0.4 * height),
        "stack": stack,
        "derivation": derivation,
    }


def _flow(style: Style, frame: _Frame, weights: Mapping[str, float], length: float) -> str:
    makers, parts = _blocks(style, frame), []
    while length > 0:
        block = makers[style.chance.pick(weights)]()
        parts.append(block.markup)
        length -= block.height
    return "\n\n".join(parts)


def _text_settings(style: Style) -> str:
    chance = style.chance
    direction = "rtl" if style.words.script in ("arabic", "hebrew") else "ltr"
    ink = style.ink if style.is_dark or chance.happens(0.8) else chance.colour((0.1, 0.35), grey=True)
    spacing, indent = (
        (style.leading, 1.3) if chance.happens(0.45) else (style.leading + chance.uniform(0.4, 1.1), 0)
    )
    return (
        f'#set text(font: ("{style.font}", "DejaVu Sans", "IPAexGothic"), '
        f"size: {style.size:.1f}pt, fill: {rgb(ink)}, dir: {direction})\n"
        f"#set par(justify: {chance.pick({'true': 3, 'false': 2})}, "
        f'linebreaks: "simple", leading: {style.leading:.2f}em, '
        f"spacing: {spacing:.2f}em, first-line-indent: {indent}em)\n#set block(spacing: 1.1em)\n"
    )


def _furniture(style: Style, genre: str, side: float, top: float) -> str:
    """A page's header, footer and coloured edges."""
    chance, words, parts = style.chance, style.words, []
    if top > 45 and chance.happens(0.75):
        has_logo = chance.happens(0.08 if genre in ("paper", "book") else 0.45)
        ends = [
            f"#box[{logo(style, chance.uniform(14, min(40, 0.7 * top - 14))).markup}]"
            if has_logo
            else words.phrase(0, 3),
            words.title(1, 5),
        ]
        rule = chance.choice(["none", f"(bottom: {chance.skewed(0.4, 2.5):.1f}pt + {rgb(style.accent())})"])
        line = " #h(1fr) ".join(chance.sample(ends, 2))
        parts.append(
            f"header: block(width: 100%, inset: (bottom: 4pt), stroke: {rule}, text(size: 0.85em)[{line}])"
        )
    if top > 30 and chance.happens(0.8):
        line = chance.choice(["#h(1fr) {} #h(1fr)", f"{words.phrase(2, 6)} #h(1fr) {{}}"]).format(
            chance.randint(1, 300)
        )
        parts.append(
            f"footer: block(width: 100%, inset: (top: 4pt), stroke: (top: "
            f"{chance.choice(['none', 'none', '0.5pt'])}), text(size: 0.8em)[{line}])"
        )
    if genre in ("report", "slide", "lists") and chance.happens(0.4):
        thickness, share = chance.uniform(0.2, 0.7), chance.choice([100, 100, chance.randint(10, 60)])
        size = chance.choice(
            [
                f"left, rect(width: {side * thickness:.0f}pt, height: {share}%",
                f"right, rect(width: {side * thickness:.0f}pt, height: {share}%",
                f"left, rect(height: {0.3 * top * thickness:.0f}pt, width: {share}%",
            ]
        )
        parts.append(
            f"background: place({chance.choice(['top', 'bottom'])} + {size}, fill: {rgb(style.accent())}))"
        )
    return "".join(f"{part}, " for part in parts)


def document(chance: Chance, genre: str) -> str:
    style = Style.choose(chance, genre)
    paper = (
        chance.colour((0.05, 0.2), style.hue)
        if style.is_dark
        else chance.colour((0.9, 0.97), style.hue, style.is_grey)
        if chance.happens(0.07)
        else "#ffffff"
    )
    start = _PRELUDE + _text_settings(style) + f"#set page(fill: {rgb(paper)}, "
    if genre == "cutting":  # Nothing but one object, up to the edges.
        width = chance.uniform(280, 620)
        block = chance.pick({bare_table: 3, bare_figure: 1})(style, width)
        return (
            f"{start}width: auto, height: auto, margin: {chance.choice([0, 0, 4, 15, 40])}pt)\n{block.markup}"
        )
    width, height = chance.choice([(720, 540), (800, 450)]) if genre == "slide" else chance.pick(_PAPERS)
    side, top = (
        (chance.uniform(4, 25), chance.uniform(4, 40))
        if chance.happens(0.07)
        else (
            width * chance.uniform(0.055, 0.19 if genre in ("paper", "book") else 0.14),
            height * chance.uniform(0.06, 0.13),
        )
    )
    start += (
        f"width: {width}pt, height: {height}pt, margin: (x: {side:.0f}pt, "
        f"y: {top:.0f}pt), {_furniture(style, genre, side, top)}"
    )
    frame = _Frame(width - 2 * side, height - 2 * top)
    if genre == "blank":
        return (
            f"{start})\n#v({chance.uniform(0, 0.6) * frame.height:.0f}pt) #align(center, "
            f"text(size: {chance.skewed(1, 4):.1f}em)[{style.words.title(0, 7)}])"
        )
    if genre == "slide":
        frame = frame._replace(height=frame.height - 4 * style.size)
        return (
            f"{start})\n{prose.heading(style, frame.width).markup}\n"
            f"{_flow(style, frame, _CONTENTS[genre], 0.4 * frame.height)}"
        )
    columns = chance.pick(_COLUMNS.get(genre, {1: 1}))
    columns, gutter = min(columns, int(frame.width / style.size / 14)), chance.uniform(12, 26)
    floats = ""
    if columns > 1 and chance.happens(0.4):
        wide = chance.choice([table, figure])(style, frame.width, 0.5 * frame.height)
        floats = (
            f'#place({chance.pick({"top": 3, "bottom": 1})}, float: true, scope: "parent")[{wide.markup}]\n'
        )
    column = _Frame((frame.width - gutter * (columns - 1)) / columns, frame.height)
    body = _flow(style, column, _CONTENTS[genre], columns * frame.height * chance.choice([0.85, 1.8, 1.8]))
    return f"#set columns(gutter: {gutter:.0f}pt)\n{start}columns: {columns})\n{floats}{body}"
