"""Patents: front pages of coded fields, numbered paragraphs and lines, claims, and sheets of drawings."""

from dataclasses import replace

from sparsedoc.synthetic import diagrams, scientific_plots
from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.house_style import body_text, displays, drawings, lists, pages
from sparsedoc.synthetic.house_style.formats import Format, literal
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES
from sparsedoc.synthetic.house_style.text_tables import fitted_table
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
        markup += f"#page(header: none)[{_front_page(house, page.body.width)}]\n"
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


def _patent_number(house: House) -> str:
    chance = house.chance
    office = chance.choice(["US", "US", "EP", "WO", "CN", "DE"])
    return f"{office} {chance.randint(10**6, 10**7):,} {chance.choice(['A1', 'B1', 'B2'])}"


def _header(house: House, columns: int) -> str:
    """Returns a header of the patent's number, with a date or with the numbers of the columns."""
    chance = house.chance
    number = labelled_text("page_header", _patent_number(house))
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
        table = _code_table(house, house.chance.randint(4, 25), has_sequences=True)
    else:
        table = uncaptioned_table(house.style, house.column.width, 0.5 * house.column.height)
    return displays.unbroken(Block(f"{caption.markup}#align(center)[{table.markup}]", table.height + 30))


def _code_table(house: House, rows: int, has_sequences: bool = False) -> Block:
    """Returns an unruled table of cited patents, or one of gene sequences between rules."""
    chance = house.chance
    cells = ""
    for index in range(rows):
        if has_sequences:
            bases = " ".join("".join(chance.choices("acgt", k=10)) for _ in range(int(house.letters / 22)))
            cells += f'[{index + 1}], raw("{bases}"), [{chance.randint(10, 900)}], '
        else:
            date = f"{chance.randint(1, 12)}/{chance.randint(1970, 2025)}"
            cells += f"[{_patent_number(house)}], [{date}], [{house.style.words.phrase_within(12)}], "
    rule = "table.hline(stroke: 0.6pt), " if has_sequences else ""
    table = (
        f"table(columns: (auto, auto, 1fr), stroke: none, inset: (x: 0.5em, y: 0.25em), {rule}{cells}{rule})"
    )
    return fitted_table(
        house, f"text(size: 0.88em, {table})", house.column.width, rows * house.style.line_height
    )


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


def _bar_code(canvas: Canvas) -> None:
    x = 0.0
    while x < canvas.width - 3:
        width = canvas.style.chance.choice([0.8, 0.8, 2.2])
        canvas.rectangle(x, 0, width, canvas.height, canvas.ink)
        x += width + canvas.style.chance.choice([0.8, 1.8])


def _front_page(house: House, width: float) -> str:
    """Returns the masthead, two columns of fields with codes such as (75), the abstract and a drawing."""
    chance = house.chance
    words = house.style.words
    style = replace(house.style, font_size=chance.uniform(8.2, 9.3), leading=0.45)
    house = replace(house.within(width / 2 - 10), style=style)
    field = Format(hanging=2.6, above=0.8, below=0.8)
    bold = Format(is_bold=True, size=1.25, below=0.2)
    heading = replace(_CENTRED, is_bold=True)

    def fields(count: int) -> list[Block]:
        blocks = []
        for _ in range(count):
            lines = chance.log_uniform(0.2, 3)
            text = f"{words.phrase(1)}: #h(0.6em) #strong[{words.title(1, 2)}] {house.sentences(lines, '')}"
            blocks.append(lists.hanging_item(house, field, f"({chance.randint(21, 87)})", text, lines))
        return blocks

    def cited() -> list[Block]:
        title = house.block(heading, "section_header", words.title(2, 3))
        return [title, _code_table(house, chance.randint(2, 9))]

    office = [
        house.block(replace(bold, size=2), "title", words.phrase_within(20).title()),
        house.block(bold, "title", words.phrase_within(16)),
    ]
    numbers = [
        house.block(bold, "title", f"({code}) {words.phrase_within(10)}: #h(1fr) {_patent_number(house)}")
        for code in (10, 45)
    ]
    title = house.block(replace(field, is_bold=True), "title", f"(54)#h(0.9em);{words.phrase(4, 12).upper()}")
    left = [title, *fields(chance.randint(4, 8)), *cited()]
    right = [
        *cited(),
        house.block(Format(above=0.6), "text", f"#emph[{words.phrase(2)}] — {words.title(2, 4)}"),
    ]
    right += [house.block(heading, "section_header", "ABSTRACT"), body_text.continued_paragraph(house)]
    office_cell, number_cell, left_cell, right_cell = (
        join_blocks(part).markup for part in (office, numbers, left, right)
    )
    columns = "columns: (1fr, 1fr), gutter: 20pt"
    bar_code = displays.drawing(house, _bar_code, 0.45 * width, 20)
    markup = f"#set text(size: {style.font_size:.1f}pt)\n#v(-35pt)#align(right)[{bar_code.markup}]\n"
    markup += f"#grid({columns}, [{office_cell}], [{number_cell}])\n#line(length: 100%)\n"
    markup += f"#grid({columns}, [{left_cell}], [{right_cell}])\n"
    if chance.happens(0.6):
        figure = displays.drawing(house, drawings.machine_part, 0.65 * width, chance.uniform(120, 190))
        markup += f"#align(center)[{figure.markup}]"
    return markup


_BLOCKS: dict[BlockMaker, float] = {
    _paragraph: 10,
    lambda house: join_blocks([body_text.headings(house), _paragraph(house)]): 2,
    _table: 0.9,
    _molecules: 0.3,
    displays.formula: 0.3,
    lists.introduced_list: 0.3,
}
