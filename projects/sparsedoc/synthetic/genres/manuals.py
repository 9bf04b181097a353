"""Manuals: steps, warnings, commands, screens and long tables, often indented under hanging headings."""

from dataclasses import replace

from sparsedoc.synthetic import diagrams
from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.house_style import body_text, displays, drawings, lists, pages
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES
from sparsedoc.synthetic.house_style.text_tables import contents, text_table
from sparsedoc.synthetic.markup import Block, join_blocks
from sparsedoc.synthetic.page_setup import PageGeometry, page_columns
from sparsedoc.synthetic.style import Style


def manual(style: Style) -> str:
    """Returns pages from the middle of a manual, or now and then its contents or its index."""
    chance = style.chance
    style = replace(style, font_size=chance.uniform(8.5, 10.8), leading=chance.uniform(0.44, 0.62))
    paper = chance.pick({LETTER: 6, A4: 3, Area(432, 648): 0.8})
    page = PageGeometry(paper, paper.width * chance.uniform(0.08, 0.13), chance.uniform(52, 80))
    columns = 2 if paper.width > 500 and chance.happens(0.14) else 1
    indent = page.body.width * chance.uniform(0.08, 0.25) if columns == 1 and chance.happens(0.7) else 0
    column = page.body.column(columns, 18)
    house = House.choose(style, Area(column.width - indent, column.height), 0.02, largest_heading=1.8)
    hangs = (indent, chance.choice([indent, indent, indent / 2, 0]), 0)
    house = replace(
        house,
        body=replace(house.body, is_justified=chance.happens(0.15)),
        item=replace(house.item, is_justified=False, left=chance.choice([0, 0, house.item.left])),
        headings=tuple(
            replace(heading, left=-hang / style.font_size, alignment="start")
            for heading, hang in zip(house.headings, hangs, strict=True)
        ),
        has_numbered_headings=chance.happens(0.4),
        max_lines=0.75 * house.max_lines,
    )
    markup = pages.page_settings(style, page) + page_columns(columns, 18)
    markup += pages.running_heads(style, page, header_probability=0.35, logo_probability=0.15)
    if chance.happens(0.45):
        markup += pages.titled_footer(style)
    if chance.happens(0.025):
        return markup + _index(house.within(page.body.width / 3))
    weights = varied(chance, _BLOCKS)
    parts = [_opening(house)] if chance.happens(0.12) else []
    parts.append(fill(house, weights, chance.uniform(PAGES - 0.7, PAGES) * columns * column.height))
    return f"{markup}#pad(left: {indent:.0f}pt)[{join_blocks(parts).markup}]"


def _opening(house: House) -> Block:
    """Returns the large heading of a chapter, often with its contents."""
    chance = house.chance
    format = replace(house.headings[0], size=chance.uniform(1.7, 2.6), below=chance.uniform(1.5, 4))
    number = chance.choice(["", f"Chapter {chance.randint(1, 20)}. "])
    blocks = [house.block(format, "section_header", number + house.style.words.title(1, 7))]
    if chance.happens(0.55):
        blocks.append(contents(house, chance.randint(8, 50)))
    return join_blocks(blocks)


def _index(house: House) -> str:
    """Returns columns of index entries under their initials. An entry with its sub-entries is one text."""
    chance = house.chance
    words = house.style.words
    entry = Format(size=0.88, hanging=1.2, leading=0.5)
    blocks = []
    for letter in "ABCDEFGHILMNOP":
        blocks.append(house.block(replace(house.headings[1], left=0), "section_header", letter))
        for _ in range(chance.randint(2, 14)):
            lines = [
                f"{words.phrase(1, 3)} {chance.randint(1, 400)}" for _ in range(chance.choice([1, 2, 4, 8]))
            ]
            blocks.append(house.block(entry, "text", " \\ ".join(lines)))
    return page_columns(chance.randint(2, 3), 14) + join_blocks(blocks).markup


def _procedure(house: House) -> Block:
    """Returns numbered steps, some of which are followed by a command, a result or a picture."""
    numbered = replace(house, markers=("1.", *house.markers[1:]), max_lines=5)
    return join_blocks([body_text.lead_in(house), lists.items(numbered, between=_after_step)])


def _after_step(house: House) -> Block:
    makers: dict[BlockMaker, float] = {
        lists.further_paragraph: 4,
        lambda inner: displays.commands(inner, 5): 3,
        body_text.admonition: 0.7,
        _picture: 0.8,
    }
    return house.chance.pick(makers)(house)


def _picture(house: House) -> Block:
    chance = house.chance
    draw = chance.pick({diagrams.screenshot: 5, drawings.machine_part: 3, diagrams.flow_chart: 2})
    width = house.column.width * chance.uniform(0.55, 1)
    height = min(0.45 * house.column.height, width * chance.uniform(0.35, 0.8))
    block = displays.drawing(house, draw, width, height)
    if chance.happens(0.3):
        return displays.unbroken(block)
    return displays.captioned(house, "Figure", block, house.always("captions above", 0.17), max_lines=0.9)


def _reference_table(house: House) -> Block:
    chance = house.chance
    room = house.within(house.column.width, 0.93 * house.column.height)
    height = room.column.height * chance.uniform(0.5, 0.95) if chance.happens(0.3) else None
    block = text_table(room, height, grid_probability=0.35)
    if chance.happens(0.6):
        block = displays.captioned(house, "Table", block, is_above=True, max_lines=0.8)
    return join_blocks([body_text.lead_in(house), block] if chance.happens(0.6) else [block])


def _warning(house: House) -> Block:
    """Returns a warning beside a triangular sign. Its signal word is a heading."""
    word = house.chance.choice(["WARNING", "CAUTION", "DANGER", "Notice"])
    heading = house.block(Format(is_bold=True, below=0.2), "section_header", word)
    sign = displays.drawing(house, drawings.warning_sign, 30, 24)
    text = lists.further_paragraph(house.within(house.column.width - 40))
    grid = f"#grid(columns: (30pt, 1fr), gutter: 10pt, [{sign.markup}], [{heading.markup}{text.markup}])"
    return displays.unbroken(Block(grid, text.height + 25))


def _definitions(house: House) -> Block:
    """Returns terms that stand above their descriptions as headings, or beside them as list items."""
    chance = house.chance
    words = house.style.words
    is_stacked = chance.happens(0.55)
    hanging = chance.uniform(5, 9)
    blocks = []
    for _ in range(chance.randint(2, 6)):
        lines = chance.log_uniform(0.4, 4)
        if is_stacked:
            term = Format(is_bold=True, above=0.7, keeps_with_next=True)
            blocks.append(house.block(term, "section_header", words.phrase(1, 3)))
            blocks.append(
                house.block(Format(left=hanging / 2.5, below=0.7), "text", house.sentences(lines), lines)
            )
        else:
            mark = f"#strong[{words.phrase_within(1.3 * hanging)}]"
            format = Format(hanging=hanging, above=0.5, below=0.5)
            blocks.append(lists.hanging_item(house, format, mark, house.sentences(lines), 1.2 * lines))
    return join_blocks(blocks)


def _example(house: House) -> Block:
    chance = house.chance
    if chance.happens(0.35) and house.column.width > 280:
        block = displays.terminal_screen(house)
    else:
        block = displays.commands(house, 25)
    if chance.happens(0.2):
        block = displays.captioned(house, "Example", block, is_above=chance.happens(0.6), max_lines=0.8)
    return join_blocks([body_text.lead_in(house), block])


_BLOCKS: dict[BlockMaker, float] = {
    body_text.paragraph: 5,
    body_text.section: 6,
    body_text.admonition: 1,
    lists.introduced_list: 0.9,
    _procedure: 1.1,
    _picture: 1,
    _reference_table: 2.6,
    _definitions: 0.5,
    _warning: 0.25,
    _example: 1.3,
    displays.table: 0.3,
    displays.figure: 0.2,
}
