"""Patents: front pages of coded fields, numbered paragraphs and lines, claims, and sheets of drawings."""

from dataclasses import replace

from sparsedoc.synthetic import diagrams, scientific_plots
from sparsedoc.synthetic.genres.patent_front_pages import code_table, front_page, patent_number
from sparsedoc.synthetic.house_style import body_text, displays, drawings, lists, pages
from sparsedoc.synthetic.house_style.formats import Format, literal
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES
from sparsedoc.synthetic.markup import Block, join_blocks, labelled_text
from sparsedoc.synthetic.page_setup import PageGeometry, page_columns
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.tables import uncaptioned_table

_CENTRED = Format(alignment="center", above=0.7, below=0.7, keeps_with_next=True)


def patent(style: Style) -> str:
    """Returns pages of a granted patent in two columns, or of a typed application in one."""
    chance = style.chance
    columns = chance.pick({2: 2, 1: 1})
    size = chance.uniform(8.2, 9.6) if columns == 2 else chance.uniform(10.5, 12)
    leading = chance.uniform(0.38, 0.55) if columns == 2 else chance.uniform(0.7, 1.4)
    style = replace(style, font_size=size, leading=leading, heading_font=style.font, is_grey=True)
    page = PageGeometry(chance.choice([LETTER, A4]), chance.uniform(62, 85), chance.uniform(70, 98))
    gutter = chance.uniform(18, 28)
    house = House.choose(style, page.body.column(columns, gutter))
    space = chance.choice([0, 0, 0.3, 0.6])
    heading = replace(_CENTRED, is_bold=chance.happens(0.4), alignment=chance.pick({"center": 3, "start": 1}))
    house = replace(
        house,
        body=Format(is_justified=chance.happens(0.8), above=space, below=space),
        headings=(replace(heading, effect="upper"), heading, replace(heading, effect="underline")),
        max_lines=chance.uniform(9, 20),
    )
    markup = pages.page_settings(style, page, 0.6) + _header(house, columns)
    part = chance.pick(
        {"front": 1.8 * columns, "description": 5, "claims": 1.5, "sheets": 1.3, "molecules": 0.9}
    )
    if part == "sheets":
        return markup + "#pagebreak()\n".join(_sheet(house.within(page.body.width)) for _ in range(PAGES))
    if part == "front":
        markup += f"#page(header: none)[{front_page(house, page.body.width)}]\n"
    if columns == 1:
        markup += pages.page_numbers(style, "footer", "center")
    if chance.happens(0.6):
        markup += pages.line_numbers(style, page, columns)
    weights = varied(chance, _BLOCKS)
    if part in ("claims", "molecules"):
        weights = {_claim: 1} if part == "claims" else {_molecules: 3, _paragraph: 1}
    page_count = PAGES - (part == "front")
    body = fill(house, weights, page_count * columns * page.body.height)
    return markup + page_columns(columns, gutter) + body.markup


def _header(house: House, columns: int) -> str:
    """Returns a header of the patent's number, with a date or with the numbers of the columns."""
    chance = house.chance
    number = labelled_text("page_header", patent_number(house))
    date = labelled_text("page_header", f"Mar. {chance.randint(1, 28)}, {chance.randint(1980, 2026)}")
    first, second = (labelled_text("page_header", f"#strong[{chance.randint(1, 80)}]") for _ in range(2))
    if columns == 2 and chance.happens(0.5):
        lines = f"{number}#grid(columns: (1fr, 1fr), [{first}], [{second}])"
    else:
        lines = f"{number}#h(1fr){date}" + (f" \\ {first}" if columns == 2 else "")
    text = f"text(size: {chance.uniform(10, 12):.1f}pt)[#set block(spacing: 0.7em)\n{lines}]"
    return f"#set page(header-ascent: {chance.randint(10, 22)}%, header: align(center, {text}))\n"


def _paragraph(house: House) -> Block:
    if house.always("unnumbered paragraphs", 0.33):
        return body_text.paragraph(house, format=replace(house.body, first=house.usual("indent", [1, 2])))
    number = literal(f"[{house.chance.randint(1, 300):04}]")
    return body_text.paragraph(house, f"#strong[{number}]#h({0.5 + house.marker_gap:.1f}em);")


def _claim(house: House) -> Block:
    """Returns a claim, which is a list item only if it hangs from its number, and any of its parts."""
    chance = house.chance
    number = literal(f"{chance.randint(1, 40)}.")
    lines = chance.log_uniform(1.2, 7)
    hangs = house.always("hanging claims", 0.4)
    if hangs:
        format = replace(house.body, hanging=2.2, above=0.9, below=0.9)
        blocks = [lists.hanging_item(house, format, number, house.sentences(lines), lines)]
        part = replace(house.body, left=4, above=house.usual("space in claims", [0, 0.8]))
    else:
        text = f"#strong[{number}] {house.sentences(lines)}"
        blocks = [house.block(replace(house.body, first=1.2), "text", text, lines)]
        part = replace(house.body, left=1, hanging=1) if house.letters < 70 else replace(house.body, first=3)
    for _ in range(chance.pick({0: 6, 2: 1, 4: 1})):
        lines = chance.log_uniform(0.7, 5)
        blocks.append(house.block(part, "text", house.sentences(lines, ";"), lines))
    return join_blocks(blocks)


def _table(house: House) -> Block:
    caption = house.block(_CENTRED, "caption", f"TABLE {house.chance.randint(1, 30)}")
    if house.chance.happens(0.2):
        table = code_table(house, house.chance.randint(4, 25), has_sequences=True)
    else:
        table = uncaptioned_table(house.style, house.column.width, 0.5 * house.column.height)
    return displays.unbroken(Block(f"{caption.markup}#align(center)[{table.markup}]", table.height + 30))


def _molecules(house: House) -> Block:
    chance = house.chance
    width = min(house.column.width, 260)
    count = chance.randint(1, 3)
    figures = [
        displays.drawing(house, scientific_plots.molecules, width, chance.uniform(60, 170))
        for _ in range(count)
    ]
    return join_blocks([displays.unbroken(figure) for figure in figures])


def _sheet(house: House) -> str:
    """Returns a page of one to three drawings, each with a large number for a caption."""
    chance = house.chance
    count = chance.pick({1: 3, 2: 2, 3: 0.5})
    format = replace(
        _CENTRED, size=chance.uniform(1.3, 2.2), is_bold=chance.happens(0.6), keeps_with_next=False
    )
    markup = ""
    for _ in range(count):
        draw = chance.pick({drawings.machine_part: 5, diagrams.flow_chart: 3, diagrams.waveforms: 0.7})
        height = (house.column.height / count - 80) * chance.uniform(0.65, 1)
        figure = displays.drawing(house, draw, house.column.width * chance.uniform(0.7, 1), height)
        caption = house.block(
            format, "caption", f"FIG. {chance.randint(1, 20)}{chance.choice(['', '', 'A'])}"
        )
        parts = [f"#align(center)[{figure.markup}]\n", caption.markup]
        markup += "#v(1fr)\n" + "".join(
            parts if house.always("numbers below drawings", 0.65) else parts[::-1]
        )
    return markup + "#v(1fr)\n"


_BLOCKS: dict[BlockMaker, float] = {
    _paragraph: 10,
    lambda house: join_blocks([body_text.headings(house), _paragraph(house)]): 2,
    _table: 0.9,
    _molecules: 0.3,
    displays.formula: 0.3,
    lists.introduced_list: 0.3,
}
