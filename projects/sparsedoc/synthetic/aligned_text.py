"""Text that lines up in rows and columns but is no table. These blocks are hard negatives."""

import math

from sparsedoc.synthetic.markup import LINE_BREAK, Block, content_arguments
from sparsedoc.synthetic.prose import heading
from sparsedoc.synthetic.style import Style


def references(style: Style, width: float) -> Block:
    """Returns a bibliography, either numbered or with hanging indents."""
    chance = style.chance
    first_number = chance.randint(1, 40)
    entries = [_reference(style) for _ in range(int(chance.log_uniform(6, 45)))]
    numbering = chance.choice(["[1]", "[1]", "1.", ""])
    if numbering:
        settings = f'numbering: "{numbering}", start: {first_number}'
        markup = f"#enum({settings}, tight: {chance.choice(['true', 'false'])}, {content_arguments(entries)})"
    else:
        settings = "hanging-indent: 1.5em, first-line-indent: 0em"
        markup = "\n".join(f"#par({settings})[{entry}]" for entry in entries)
    lines_per_entry = math.ceil(70 * style.font_size / width)
    return Block(markup, len(entries) * lines_per_entry * style.line_height)


def _reference(style: Style) -> str:
    chance = style.chance
    authors = style.words.phrase(2, 7).title()
    title = style.words.phrase(4, 12)
    journal = style.words.phrase(2, 7).title()
    issue = f"{chance.randint(1, 90)}({chance.randint(1, 12)})"
    pages = f"{chance.randint(1, 400)}–{chance.randint(400, 999)}"
    return f"{authors}. {title}. #emph[{journal}], {issue}:{pages}, {chance.randint(1960, 2025)}."


def table_of_contents(style: Style, width: float) -> Block:
    """Returns a heading and a list of sections with their page numbers."""
    chance = style.chance
    leader = chance.choice(
        ["#box(width: 1fr, repeat[.])", "#box(width: 1fr, repeat(gap: 0.4em)[.])", "#h(1fr)"]
    )
    is_numbered = chance.happens(0.7)
    extra_leading = chance.uniform(0, 0.8)
    page_number = 1
    lines = []
    for index in range(chance.randint(10, 40)):
        level = chance.choice([0, 1, 1, 2]) if index else 0
        page_number += chance.randint(0, 6)
        section_number = ""
        if is_numbered:
            digits = ".".join(str(chance.randint(1, 9)) for _ in range(level + 1))
            section_number = f"#box(width: {1.5 + level}em)[{digits}]"
        title = style.words.phrase_within(chance.uniform(0.2, 0.7) * 2 * width / style.font_size)
        line = f"#h({1.5 * level}em){section_number} {title} {leader} {page_number}"
        lines.append(line if level else f"#strong[{line}]")
    settings = f"#set par(leading: {style.leading + extra_leading:.2f}em)"
    markup = f"{heading(style, width).markup}\n#block(width: 100%)[{settings}\n{LINE_BREAK.join(lines)}]"
    return Block(markup, len(lines) * (style.line_height + extra_leading * style.font_size))


def addresses(style: Style, width: float) -> Block:
    """Returns short lines in columns, like the authors under a title or the parties of a letter."""
    chance = style.chance
    columns = chance.randint(1, 4 if width > 350 else 2)
    line_count = chance.randint(2, 5)
    alignment = chance.choice(["center", "center", "start"])
    title = ""
    if chance.happens(0.6):
        settings = f'size: {chance.uniform(1.4, 2.4):.1f}em, weight: "bold"'
        title = f"#align({alignment}, text({settings})[{style.words.title(3, 11)}])\n"
    letters = 1.7 * width / style.font_size / max(columns, 2)
    cells = content_arguments(address_lines(style, line_count, letters) for _ in range(columns))
    markup = f"{title}#grid(columns: (1fr,) * {columns}, align: {alignment}, inset: (y: 1em), {cells})"
    return Block(markup, (line_count + 5) * style.line_height)


def address_lines(style: Style, count: int, letters: float) -> str:
    """Returns the markup of `count` lines in title case, each at most `letters` wide."""
    lines = [style.words.phrase_within(style.chance.uniform(0.4, 1) * letters) for _ in range(count)]
    return " \\ ".join(line.title() for line in lines)


def blanks_to_fill(style: Style, width: float) -> Block:
    """Returns the lines of a form, with blanks to write in and boxes to tick."""
    chance = style.chance
    words = style.words
    underlined = "#box(width: 1fr, stroke: (bottom: 0.5pt))"
    dotted = "#box(width: 1fr, repeat[.])"
    framed = "#box(width: 1fr, height: 1.3em, baseline: 0.3em, stroke: 0.5pt)"
    blank = chance.choice([underlined, dotted, framed])
    tick_box = "#h(1em) #box(width: 0.8em, height: 0.8em, stroke: 0.5pt)"
    lines = []
    for _ in range(chance.randint(2, 9)):
        if chance.happens(0.25):
            parts = [f"{words.phrase(2, 5)}?"]
            parts += [f"{tick_box} {words.phrase(1)}" for _ in range(chance.randint(2, 3))]
        else:
            parts = [f"{words.phrase(1, 3)}: {blank}" for _ in range(chance.randint(1, 2))]
        lines.append(" ".join(parts))
    markup = f"#block(width: 100%)[#set par(leading: 1.3em)\n{LINE_BREAK.join(lines)}]"
    return Block(markup, len(lines) * 2 * style.font_size)
