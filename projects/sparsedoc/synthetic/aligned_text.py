"""Text that lines up in rows and columns but is no table. These blocks are hard negatives."""

import math

from sparsedoc.synthetic.headings import heading
from sparsedoc.synthetic.item_lists import list_item, whole_list
from sparsedoc.synthetic.markup import LINE_BREAK, Block, content_arguments, labelled_text
from sparsedoc.synthetic.style import Style


def references(style: Style, width: float) -> Block:
    """Returns a bibliography, either numbered or with hanging indents."""
    chance = style.chance
    first_number = chance.randint(1, 40)
    entries = [_reference(style) for _ in range(int(chance.log_uniform(6, 45)))]
    form, hang = chance.pick({("\\[{}\\]", 2.6): 4, ("{}\\.", 2.2): 3, ("", 1.5): 3})
    gap = style.leading + chance.choice([0, 0, 0.3, 0.7])
    items = [
        list_item(style, form.format(number), entry, 0, hang, gap)
        for number, entry in enumerate(entries, first_number)
    ]
    lines_per_entry = math.ceil(70 * style.font_size / width)
    return whole_list(style, items, len(entries) * lines_per_entry * style.line_height)


def _reference(style: Style) -> str:
    chance = style.chance
    names = style.words.phrase(1, 5).title().split()
    authors = ", ".join(f"{name} {chance.choice('ABCDEHJKLMPRST')}" for name in names)
    title = style.words.phrase(4, 12)
    journal = style.words.phrase(2, 7).title()
    issue = f"{chance.randint(1, 90)}({chance.randint(1, 12)})"
    pages = f"{chance.randint(1, 400)}–{chance.randint(400, 999)}"
    return f"{authors}. {title}. #emph[{journal}], {issue}:{pages}, {chance.randint(1960, 2025)}."


def table_of_contents(style: Style, width: float) -> Block:
    """Returns a heading and a list of sections with their page numbers, which DocLayNet takes for a table."""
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
    entries = labelled_text("table", f"#block(width: 100%)[{settings};{LINE_BREAK.join(lines)}]")
    markup = f"{heading(style, width, level=1).markup}\n{entries}"
    return Block(markup, len(lines) * (style.line_height + extra_leading * style.font_size))


def addresses(style: Style, width: float, has_heading: bool = True) -> Block:
    """Returns short lines in columns, like the authors under a title or the parties of a letter."""
    chance = style.chance
    columns = chance.randint(1, 4 if width > 350 else 2)
    line_count = chance.randint(2, 5)
    alignment = chance.choice(["center", "center", "start"])
    title = ""
    if has_heading and chance.happens(0.6):
        settings = f'size: {chance.uniform(1.4, 2.4):.1f}em, weight: "bold"'
        words = labelled_text("section_header", style.words.title(3, 11))
        title = f"#align({alignment}, text({settings})[{words}])\n"
    letters = 1.7 * width / style.font_size / max(columns, 2)
    cells = content_arguments(
        labelled_text("text", address_lines(style, line_count, letters)) for _ in range(columns)
    )
    markup = f"{title}#grid(columns: (1fr,) * {columns}, align: {alignment}, inset: (y: 1em), {cells})"
    return Block(markup, (line_count + 5) * style.line_height)


def short_lines(style: Style, width: float) -> Block:
    """Returns paragraphs of one short line each, such as dates, contacts or a label with its value."""
    chance = style.chance
    form = chance.choice(["{1}", "{0}: {1}", "#strong[{0}:] {1}", "{0}: {2}"])
    next_number = style.words.number_source()
    letters = min(60, 1.2 * width / style.font_size)
    gap = style.leading + chance.uniform(0.4, 1.2)
    alignment = chance.pick({"start": 8, "center": 1, "end": 0.5})
    lines = []
    for _ in range(chance.randint(2, 7)):
        value = style.words.phrase_within(chance.uniform(0.2, 1) * letters)
        line = labelled_text("text", form.format(style.words.phrase(1, 2), value, next_number()))
        lines.append(f"#block(width: 100%, spacing: {gap:.2f}em, align({alignment})[{line}])")
    return Block("".join(lines), len(lines) * (0.7 + gap) * style.font_size)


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
            lines.append(labelled_text("text", " ".join(parts)))
        else:
            letters = min(24, 0.5 * width / style.font_size)
            prompts = [
                f"{words.phrase_within(chance.uniform(0.3, 1) * letters)}:"
                for _ in range(chance.randint(1, 2))
            ]
            if blank == dotted:  # Dots are characters, so they are in the box.
                lines.append(" ".join(labelled_text("text", f"{prompt} {blank}") for prompt in prompts))
            else:
                lines.append(" ".join(f"{labelled_text('text', prompt)} {blank}" for prompt in prompts))
    markup = f"#block(width: 100%)[#set par(leading: 1.3em)\n{LINE_BREAK.join(lines)}]"
    return Block(markup, len(lines) * 2 * style.font_size)
