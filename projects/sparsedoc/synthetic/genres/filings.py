"""Companies' filings with a regulator: small plain type from margin to margin, and many statements."""

from dataclasses import replace

from sparsedoc.synthetic.house_style import body_text, displays, lists
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES, page_settings
from sparsedoc.synthetic.house_style.statements import statement
from sparsedoc.synthetic.house_style.text_tables import contents, text_table
from sparsedoc.synthetic.markup import LINE_BREAK, Block, join_blocks
from sparsedoc.synthetic.page_setup import PageGeometry
from sparsedoc.synthetic.style import Style

_BLOCKS: dict[BlockMaker, float] = {
    body_text.paragraph: 5,
    body_text.section: 5,
    body_text.run_in_paragraphs: 0.7,
    lists.introduced_list: 0.6,
    displays.introduced_statement: 2.6,
}
_CENTRED = Format(alignment="center", above=0.5, below=0.5)


def filing(style: Style) -> str:
    """Returns pages that were printed from the web, so that the page number follows the text."""
    chance = style.chance
    is_small = chance.happens(0.65)
    size = chance.uniform(6.2, 8.3) if is_small else chance.uniform(8.3, 10)
    style = replace(style, font_size=size, leading=chance.uniform(0.42, 0.56), heading_font=style.font)
    margin_x = chance.uniform(10, 40) if is_small else chance.uniform(36, 72)
    page = PageGeometry(chance.choice([LETTER, A4]), margin_x, chance.uniform(18, 45))
    house = House.choose(replace(style, is_grey=chance.happens(0.3)), page.body, 0.45, largest_heading=1.15)
    space = chance.uniform(0.6, 1.2)
    house = replace(
        house,
        body=replace(house.body, above=space, below=space),
        headings=tuple(
            replace(heading, colour=None, decoration="", below=0.8 * space, left=level * house.body.first / 2)
            for level, heading in enumerate(house.headings)
        ),
        max_lines=chance.uniform(5, 9),
    )
    weights = varied(chance, _BLOCKS)
    has_link = chance.happens(0.7)
    pages = [_page(house, weights, has_link, is_small, index == 0) for index in range(PAGES)]
    return page_settings(style, page) + "#pagebreak(weak: true)\n".join(pages)


def _page(
    house: House, weights: dict[BlockMaker, float], has_link: bool, is_short: bool, is_first: bool
) -> str:
    chance = house.chance
    length = house.column.height * (chance.uniform(0.2, 0.62) if is_short else chance.uniform(0.5, 0.8))
    blocks = []
    if has_link:
        colour = None if house.style.is_dark else "#0000ee"
        link = Format(colour=colour, effect="underline", is_bold=house.always("bold link", 0.5), below=2)
        blocks.append(house.block(link, "page_header", "Table of Contents"))
    kind = chance.pick(
        {"text": 12, "statement": 2, "exhibits": 0.7, "contents": 0.3, "cover": 1.5 * is_first}
    )
    if kind == "statement" or (kind == "text" and chance.happens(0.25)):
        lines = [house.style.words.phrase(2, 6).upper() for _ in range(chance.randint(1, 3))]
        title = replace(_CENTRED, is_bold=True, below=1)
        blocks.append(house.block(title, "section_header", LINE_BREAK.join(lines), len(lines)))
    if kind == "text":
        blocks.append(fill(house, weights, length))
    elif kind == "statement":
        blocks.append(statement(house, rows=chance.randint(18, 50)))
        blocks.append(house.block(_CENTRED, "text", house.sentences(0.4)))
    elif kind == "exhibits":
        blocks.append(text_table(house, length, grid_probability=0))
    elif kind == "contents":
        blocks += [body_text.heading(house, 0), contents(house, chance.randint(15, 35))]
    else:
        blocks.append(_cover(house))
    number = house.block(
        replace(_CENTRED, above=chance.uniform(1, 3)), "page_footer", str(chance.randint(2, 180))
    )
    push = "" if is_short else "#v(1fr)\n"
    rule = "#line(length: 100%, stroke: 0.8pt + gray)\n" if house.always("rule after page", 0.75) else ""
    return f"{join_blocks(blocks).markup}{push}{number.markup}{rule}"


def _cover(house: House) -> Block:
    """Returns a form's first page: centred titles, facts side by side, and questions with tick boxes."""
    chance = house.chance
    words = house.style.words
    large = replace(_CENTRED, size=chance.uniform(1.4, 1.9), is_bold=True)
    blocks = [
        Block("#line(length: 100%, stroke: 2pt)\n", 5),
        house.block(large, "title", words.phrase(3, 6).upper()),
        house.block(replace(_CENTRED, is_bold=True), "text", words.phrase(2, 4)),
        house.block(large, "title", f"FORM {chance.randint(6, 40)}-{chance.choice('FKQ')}"),
        house.block(_CENTRED, "text", words.phrase(8, 16).upper()),
        house.block(replace(large, size=2), "section_header", words.title(1, 3)),
    ]
    for _ in range(chance.randint(2, 3)):
        facts = [f"#strong[{words.phrase(1, 3)}]{LINE_BREAK}({words.phrase(3, 6)})" for _ in range(2)]
        cells = "".join(f"[{house.block(_CENTRED, 'text', fact).markup}], " for fact in facts)
        blocks.append(Block(f"#grid(columns: (1fr, 1fr), {cells})\n", 3 * house.style.line_height))
    for _ in range(chance.randint(4, 9)):
        question = house.sentences(chance.uniform(0.5, 3)) + " #h(1em) Yes ☐ #h(0.5em) No ☒"
        blocks.append(house.block(house.body, "text", question))
    return join_blocks(blocks)
