"""Ordinary text: paragraphs, headings and lists. None of it is an object."""

import math

from sparsedoc.synthetic.formulas import inline_formula
from sparsedoc.synthetic.markup import Block, content_arguments, join_blocks, labelled_text, rgb
from sparsedoc.synthetic.style import Style


def running_text(style: Style, width: float, lines: float, formula_probability: float = 0) -> str:
    """Returns sentences that fill about this many lines. Each may be followed by an inline formula."""
    chance = style.chance
    characters_per_em = 1 if style.words.script == "han" else 2.2
    characters_left = lines * width / style.font_size * characters_per_em
    parts = []
    while characters_left >= 1:
        sentence = style.words.sentence()[: max(8, int(characters_left))]
        characters_left -= len(sentence)
        emphasis = chance.pick({"{}": 30, "#emph[{}] ": 1, "#strong[{}] ": 0.6})
        parts.append(emphasis.format(sentence))
        if chance.happens(formula_probability):
            parts.append(f" {inline_formula(chance)} ")
    return "".join(parts)


def paragraph(style: Style, width: float, formula_probability: float = 0, max_lines: float = 14) -> Block:
    """Returns a paragraph of up to about `max_lines` lines."""
    lines = style.chance.log_uniform(0.5, max_lines)
    markup = running_text(style, width, lines, formula_probability)
    return Block(labelled_text("text", markup), (math.ceil(lines) + 0.5) * style.line_height)


def mathematical_paragraph(style: Style, width: float) -> Block:
    """Returns a short paragraph with a formula after most of its sentences."""
    return paragraph(style, width, formula_probability=0.8, max_lines=6)


def heading(style: Style, width: float) -> Block:
    """Returns a bold heading, which may be numbered, underlined or shaded."""
    chance = style.chance
    subsection = f"{chance.randint(1, 9)}.{chance.randint(1, 9)}#h(1em)"
    section = f"{chance.randint(1, 30)}#h(1em)"
    number = chance.choice(["", "", subsection, section])
    size = chance.log_uniform(1, 1.7)
    colour = rgb(chance.choice([style.ink, style.accent()]))
    underlined = f"stroke: (bottom: 0.7pt + {colour}), inset: (bottom: 4pt),"
    shaded = f"fill: {rgb(style.tint())}, inset: 4pt,"
    decoration = chance.pick({"": 8, underlined: 1, shaded: 0.7})
    settings = f'font: "{style.heading_font}", size: {size:.2f}em, weight: "bold", fill: {colour}'
    text = f"text({settings})[{number}{style.words.title(1, 6)}]"
    alignment = chance.pick({"start": 5, "center": 1})
    markup = f"#block(width: 100%, sticky: true, {decoration} align({alignment}, {text}))"
    return Block(markup, 2.5 * style.line_height)


def bullets(style: Style, width: float) -> Block:
    """Returns a list with bullets, numbers or letters."""
    chance = style.chance
    max_lines = chance.log_uniform(0.3, 4)
    count = chance.randint(2, 9)
    items = [running_text(style, width, max_lines * chance.uniform(0.4, 1)) for _ in range(count)]
    opening = chance.choice(
        ["list(", "list(marker: [–],", "enum(", 'enum(numbering: "(a)",', 'enum(numbering: "(i)",']
    )
    indents = f"indent: {chance.uniform(0, 2):.1f}em, body-indent: {chance.uniform(0.5, 2.5):.1f}em"
    tight = chance.choice(["true", "false"])
    markup = f"#{opening} {indents}, tight: {tight}, {content_arguments(items)})"
    return Block(markup, count * math.ceil(max_lines) * style.line_height)


def boxed_text(style: Style, width: float) -> Block:
    """Returns paragraphs or a list in a frame or on a tint."""
    chance = style.chance
    parts = []
    for _ in range(chance.randint(1, 2)):
        make_part = chance.choice([paragraph, paragraph, bullets])
        parts.append(make_part(style, width))
    body = join_blocks(parts)
    title = f"#strong[{style.words.title(1, 5)}]\n\n" if chance.happens(0.6) else ""
    fill = f"fill: {rgb(style.tint())}"
    stroke = f"stroke: {chance.uniform(0.4, 1.5):.1f}pt + {rgb(chance.choice([style.ink, style.accent()]))}"
    frame = chance.choice([fill, stroke, f"{fill}, {stroke}"])
    radius = chance.choice([0, 0, 6])
    markup = f"#block(width: 100%, inset: 8pt, {frame}, radius: {radius}pt)[{title}{body.markup}]"
    return Block(markup, body.height + 30)
