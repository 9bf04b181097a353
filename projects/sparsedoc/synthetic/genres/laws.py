"""Laws and regulations: articles of numbered paragraphs, with lettered points at several depths."""

from dataclasses import replace

from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.house_style import body_text, lists, pages
from sparsedoc.synthetic.house_style.formats import Format, literal
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES
from sparsedoc.synthetic.house_style.text_tables import contents, text_table
from sparsedoc.synthetic.logos import logo
from sparsedoc.synthetic.markup import LINE_BREAK, Block, join_blocks
from sparsedoc.synthetic.page_setup import PageGeometry, page_columns
from sparsedoc.synthetic.style import Style

_MARGIN_NOTE_WIDTH = 70


def law(style: Style) -> str:
    """Returns pages of an act, which sometimes start with its title."""
    chance = style.chance
    columns = chance.pick({1: 7, 2: 1, 3: 0.3})
    size = chance.uniform(9.3, 12.5) if columns == 1 else chance.uniform(8, 9.5)
    is_spaced = columns == 1 and chance.happens(0.8 if style.words.script == "han" else 0.2)
    leading = chance.uniform(0.75, 1.35) if is_spaced else chance.uniform(0.42, 0.62)
    style = replace(style, font_size=size, leading=leading, heading_font=style.font, is_grey=True)
    has_margin_notes = columns == 1 and chance.happens(0.12)
    margin_x = chance.uniform(50, 105) if columns == 1 else chance.uniform(40, 55)
    page = PageGeometry(chance.pick({A4: 3, LETTER: 1}), margin_x, chance.uniform(58, 95))
    column = page.body.column(columns, 14)
    indent = _MARGIN_NOTE_WIDTH if has_margin_notes else 0
    house = House.choose(style, Area(column.width - indent, column.height), 0.45, largest_heading=1.25)
    alignment = chance.pick({"center": 3, "start": 2})
    house = replace(
        house,
        headings=tuple(replace(heading, alignment=alignment, decoration="") for heading in house.headings),
        markers=chance.choice(
            [("(a)", "(i)", "(A)"), ("1.", "a)", "–"), ("(1)", "(a)", "(i)"), ("a)", "i.", "-")]
        ),
        max_lines=0.7 * house.max_lines,
        footnote_probability=chance.choice([0, 0, 0.1, 0.2]),
    )
    markup = pages.page_settings(style, page) + page_columns(columns, 14)
    markup += pages.running_heads(style, page, header_probability=0.5)
    if columns == 1 and not has_margin_notes and chance.happens(0.05):
        markup += pages.line_numbers(style, page, columns)
    weights = varied(chance, _BLOCKS)
    weights[_noted_article if has_margin_notes else _article] = 6
    blocks = [_front_matter(house)] if chance.happens(0.35) else [_provisions(house)]
    blocks.append(fill(house, weights, (PAGES - 0.1) * columns * column.height))
    return f"{markup}#pad(left: {indent}pt)[{join_blocks(blocks).markup}]"


def _front_matter(house: House) -> Block:
    chance = house.chance
    words = house.style.words
    line = Format(alignment=house.headings[0].alignment, above=0.8, below=0.8)
    title = replace(line, size=chance.uniform(1.2, 2), is_bold=chance.happens(0.8), leading=0.5, below=1.5)
    blocks = []
    if chance.happens(0.3):
        blocks.append(Block(f"#align(center)[{logo(house.style, chance.uniform(25, 45)).markup}]\n", 50))
    if chance.happens(0.4):
        blocks.append(house.block(line, "text", f"{chance.randint(1950, 2026)} No. {chance.randint(1, 999)}"))
    blocks.append(house.block(title, "title", words.title(3, 16), 2))
    for _ in range(chance.randint(1, 4)):
        format = replace(line, is_italic=chance.happens(0.3))
        blocks.append(house.block(format, "text", f"{words.phrase(2, 9)} {chance.randint(1950, 2026)}"))
    if chance.happens(0.2):
        blocks += [body_text.heading(house, 1), contents(house, chance.randint(6, 22))]
    return join_blocks(blocks)


def _numbered_heading(house: House, level: int) -> Block:
    """Returns a heading such as "Article 5", with its name on the same line or on the next."""
    chance = house.chance
    names = (("PART", "CHAPTER", "Title"), ("Article", "§", "Section", "Rule"))[level]
    word = house.usual("names of divisions", names)
    if house.style.words.script != "latin":
        word = house.style.words.phrase(1)
    number = f"{word} {chance.randint(1, 90)}"
    name = house.style.words.phrase(1, 8)
    forms = (f"{number} {name}", f"{number}{LINE_BREAK}{name}", name, f"{number}. {name}", number)
    return house.block(house.headings[level], "section_header", house.usual("form of headings", forms))


def _provisions(house: House) -> Block:
    """Returns numbered paragraphs. They are list items if they hang from their numbers, and else text."""
    chance = house.chance
    template = house.usual("provisions", ["({})", "({})", "{}.", "{}.", "4.{}"])
    hangs = house.always("hanging provisions", 0.25)
    hanging = replace(house.body, first=0, hanging=1.7 + house.marker_gap, above=0.5, below=0.5)
    count = chance.pick({1: 3, 2: 3, 3: 2, 5: 1})
    blocks = []
    for number in range(1, count + 1):
        mark = literal(template.format(number))
        if count == 1:
            blocks.append(body_text.paragraph(house))
        elif hangs:
            lines = chance.log_uniform(0.7, house.max_lines)
            blocks.append(lists.hanging_item(house, hanging, mark, house.sentences(lines), lines))
        else:
            blocks.append(body_text.paragraph(house, f"{mark}#h({min(house.marker_gap, 1):.1f}em);"))
        if chance.happens(house.usual("points", [0.1, 0.2, 0.4])):
            blocks.append(lists.items(house, left=hanging.hanging if hangs else house.body.first))
    return join_blocks(blocks)


def _article(house: House) -> Block:
    chance = house.chance
    blocks = [_numbered_heading(house, 0)] if chance.happens(0.15) else []
    if house.always("run-in articles", 0.25):
        opening = f"#strong[{house.style.words.phrase(1)} {chance.randint(1, 99)}.]#h(0.8em);"
        blocks.append(body_text.paragraph(house, opening))
        if chance.happens(0.5):
            blocks.append(_provisions(house))
        return join_blocks(blocks)
    return join_blocks([*blocks, _numbered_heading(house, 1), _provisions(house)])


def _noted_article(house: House) -> Block:
    """Returns an article whose subject is noted in the margin."""
    note = house.block(Format(size=0.78, leading=0.45), "text", house.style.words.phrase(1, 5) + ".")
    margin = (
        f"#place(left, dx: -{_MARGIN_NOTE_WIDTH}pt, block(width: {_MARGIN_NOTE_WIDTH - 10}pt)[{note.markup}])"
    )
    opening = body_text.paragraph(house, f"#strong[{literal(f'{house.chance.randint(1, 99)}.')}] ")
    first = Block(f"#block(breakable: false, above: 1.4em)[{margin}{opening.markup}]\n", opening.height)
    return join_blocks([first, _provisions(house)])


def _schedule(house: House) -> Block:
    chance = house.chance
    height = house.column.height * chance.choice([chance.uniform(0.1, 0.4), chance.uniform(0.7, 0.95)])
    return text_table(house, height, grid_probability=0.7)


_BLOCKS: dict[BlockMaker, float] = {
    body_text.paragraph: 1,
    _provisions: 1,
    lists.introduced_list: 0.5,
    lists.unmarked_entries: 0.3,
    body_text.quotation: 0.2,
    _schedule: 0.55,
}
