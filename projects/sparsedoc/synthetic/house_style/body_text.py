"""Paragraphs, headings, notes and footnotes in a house style."""

from dataclasses import replace

from sparsedoc.synthetic.house_style.formats import Format, literal
from sparsedoc.synthetic.house_style.house import House
from sparsedoc.synthetic.markup import LINE_BREAK, Block, join_blocks, rgb


def paragraph(house: House, opening: str = "", format: Format | None = None) -> Block:
    """Returns a paragraph that starts with the markup `opening`. It may have footnotes."""
    chance = house.chance
    if chance.happens(0.2):
        lines = chance.uniform(0.4, 2)
    else:
        lines = chance.triangular(1, house.max_lines, 0.25 * house.max_lines)
    text = opening + house.sentences(lines)
    if chance.happens(0.04):
        text += f" {web_address(house)}"
    notes = Block("", 0)
    if chance.happens(house.footnote_probability):
        number = chance.randint(1, 30)
        text += f"#super[{number}]"
        notes = footnotes(house, number)
    block = house.block(format or house.body, "text", text, lines, notes.markup)
    return Block(block.markup, block.height + notes.height)


def run_in_paragraph(house: House) -> Block:
    """Returns a paragraph that starts with a heading on its first line, which is no object of its own."""
    chance = house.chance
    function = chance.pick({"strong": 3, "emph": 2, "underline": 0.4})
    heading = house.style.words.phrase(1, 5) + chance.choice([".", ".", ":", " –"])
    return paragraph(house, f"#{function}[{heading}] ")


def run_in_paragraphs(house: House) -> Block:
    """Returns several short paragraphs with run-in headings, like a set of definitions."""
    short = replace(house, max_lines=house.max_lines / 2)
    return join_blocks([run_in_paragraph(short) for _ in range(house.chance.randint(1, 4))])


def continued_paragraph(house: House) -> Block:
    """Returns the rest of a paragraph that began on an earlier page or before a formula."""
    lines = house.chance.log_uniform(0.2, house.max_lines)
    text = f"{house.style.words.phrase(1).lower()} {house.sentences(lines)}"
    return house.block(replace(house.body, first=0), "text", text, lines)


def lead_in(house: House) -> Block:
    """Returns the line or two that introduce a list or a table."""
    lines = house.chance.log_uniform(0.3, 2.2)
    return house.block(replace(house.body, keeps_with_next=True), "text", house.sentences(lines, ":"), lines)


def heading(house: House, level: int) -> Block:
    """Returns a heading of level 0, 1 or 2, with a number if the house numbers its headings."""
    chance = house.chance
    words = house.style.words
    text = words.phrase(6, 14) if chance.happens(0.1) else words.phrase(1, 5)
    if house.always("title case", 0.5):
        text = text.title()
    if house.has_numbered_headings and (level < 2 or house.always("deep numbers", 0.35)):
        number = ".".join(str(chance.randint(1, 12)) for _ in range(level + 1))
        full_stop = "." if house.always("stop after numbers", 0.4) else ""
        text = f"{literal(number + full_stop)}#h({house.marker_gap:.1f}em);{text}"
    return house.block(house.headings[level], "section_header", text)


def headings(house: House) -> Block:
    """Returns a heading of any level, now and then with a lower one right under it."""
    level = house.chance.pick({0: 2, 1: 3, 2: 3})
    blocks = [heading(house, level)]
    while level < 2 and house.chance.happens(0.25):
        level += 1
        blocks.append(heading(house, level))
    return join_blocks(blocks)


def section(house: House) -> Block:
    """Returns a heading and the first paragraph under it."""
    return join_blocks([headings(house), paragraph(house)])


def short_lines(house: House, count: int, letters: float = 34) -> str:
    """Returns the markup of lines that end early, like those of an address."""
    chance = house.chance
    longest = min(letters, 0.9 * house.letters)
    lines = [house.style.words.phrase_within(chance.uniform(0.35, 1) * longest).title() for _ in range(count)]
    if count > 2 and chance.happens(0.5):
        lines[-1] = f"Tel: {chance.randint(10, 999)} {chance.randint(100, 999)} {chance.randint(1000, 9999)}"
    return LINE_BREAK.join(lines)


def address(house: House) -> Block:
    """Returns a few short lines that are one object."""
    count = house.chance.randint(2, 6)
    format = Format(left=house.chance.choice([0, 0, 3]), above=0.8, below=0.8)
    return house.block(format, "text", short_lines(house, count), count)


def web_address(house: House) -> str:
    """Returns the markup of an invented address, usually blue and underlined."""
    words = house.style.words
    parts = [words.phrase(1).lower() for _ in range(house.chance.randint(2, 4))]
    text = literal(f"www.{parts[0]}.example/{'/'.join(parts[1:])}")
    if house.style.is_dark or house.chance.happens(0.3):
        return text
    return f"#text(fill: {rgb('#1030c0')}, underline[{text}])"


def admonition(house: House) -> Block:
    """Returns a note or a warning: indented, shaded, framed or between rules."""
    style = house.style
    chance = house.chance
    word = chance.choice(["Note", "Note", "Important", "Tip", "WARNING", "CAUTION", style.words.phrase(1)])
    decorations = {
        "": 2,
        f"fill: {rgb(style.tint())}, inset: 0.7em": 3,
        f"stroke: 0.7pt + {rgb(style.ink)}, inset: 0.7em": 1.5,
        f"stroke: (y: 0.7pt + {rgb(style.ink)}), inset: (y: 0.6em)": 1,
        f"stroke: (left: 3pt + {rgb(style.accent())}), inset: 0.7em": 1,
    }
    format = Format(left=chance.choice([0, 0, 2]), above=0.8, below=0.8, decoration=chance.pick(decorations))
    lines = chance.log_uniform(0.6, 5)
    return house.block(format, "text", f"#strong[{word}:] {house.sentences(lines)}", lines + 1)


def quotation(house: House) -> Block:
    """Returns a paragraph that is indented on both sides."""
    chance = house.chance
    indent = chance.uniform(1.5, 3.5)
    format = replace(house.body, first=0, left=indent, right=chance.choice([0, indent]), above=0.6, below=0.6)
    return paragraph(house, format=replace(format, is_italic=chance.happens(0.4)))


def footnotes(house: House, first_number: int) -> Block:
    """Returns markup that sends one or more notes to the foot of the column. It shows nothing in place."""
    chance = house.chance
    look = house.style.habit("footnotes")
    hanging = look.choice([0, 0, 1.9])
    format = Format(
        size=look.uniform(0.72, 0.88),
        leading=0.48,
        hanging=hanging,
        first=1 if not hanging and look.happens(0.25) else 0,
        is_justified=house.body.is_justified,
    )
    template = look.choice(["#super[{}];", "#super[{}] ", "#super[{}] ", "({}) ", '#"{}." '])
    markup = ""
    height = 0.0
    for number in range(first_number, first_number + chance.pick({1: 5, 2: 2, 3: 1, 5: 0.4})):
        mark = template.format(number)
        if hanging:
            mark = f"#box(width: {hanging * house.style.font_size:.1f}pt)[{mark}];"
        lines = chance.log_uniform(0.3, 4)
        text = web_address(house) if chance.happens(0.1) else house.sentences(lines)
        note = house.block(format, "footnote", mark + text, lines)
        markup += f"#footnote(numbering: _ => none)[{note.markup}]"
        height += note.height
    return Block(markup, height)
