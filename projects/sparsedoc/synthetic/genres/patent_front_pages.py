"""The front page of a patent, with its numbers and its tables of cited patents."""

from dataclasses import replace

from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.house_style import body_text, displays, drawings, lists
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.house_style.house import House
from sparsedoc.synthetic.house_style.text_tables import fitted_table
from sparsedoc.synthetic.markup import Block, join_blocks


def front_page(house: House, width: float) -> str:
    """Returns the masthead, two columns of fields with codes such as (75), the abstract and a drawing."""
    chance = house.chance
    words = house.style.words
    style = replace(house.style, font_size=chance.uniform(8.2, 9.3), leading=0.45)
    house = replace(house.within(width / 2 - 10), style=style)
    field = Format(hanging=2.6, above=0.8, below=0.8)
    bold = Format(is_bold=True, size=1.25, below=0.2)
    heading = Format(is_bold=True, alignment="center", above=0.7, below=0.7, keeps_with_next=True)

    def fields(count: int) -> list[Block]:
        blocks = []
        for _ in range(count):
            lines = chance.log_uniform(0.2, 3)
            text = f"{words.phrase(1)}: #h(0.6em) #strong[{words.title(1, 2)}] {house.sentences(lines, '')}"
            blocks.append(lists.hanging_item(house, field, f"({chance.randint(21, 87)})", text, lines))
        return blocks

    def cited() -> list[Block]:
        title = house.block(heading, "section_header", words.title(2, 3))
        return [title, code_table(house, chance.randint(2, 9))]

    office = [
        house.block(replace(bold, size=2), "title", words.phrase_within(20).title()),
        house.block(bold, "title", words.phrase_within(16)),
    ]
    numbers = [
        house.block(bold, "title", f"({code}) {words.phrase_within(10)}: #h(1fr) {patent_number(house)}")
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


def patent_number(house: House) -> str:
    """Returns a number after the code of a patent office, such as `EP 1,234,567 B1`."""
    chance = house.chance
    office = chance.choice(["US", "US", "EP", "WO", "CN", "DE"])
    return f"{office} {chance.randint(10**6, 10**7):,} {chance.choice(['A1', 'B1', 'B2'])}"


def code_table(house: House, rows: int, has_sequences: bool = False) -> Block:
    """Returns an unruled table of cited patents, or one of gene sequences between rules."""
    chance = house.chance
    cells = ""
    for index in range(rows):
        if has_sequences:
            bases = " ".join("".join(chance.choices("acgt", k=10)) for _ in range(int(house.letters / 22)))
            cells += f'[{index + 1}], raw("{bases}"), [{chance.randint(10, 900)}], '
        else:
            date = f"{chance.randint(1, 12)}/{chance.randint(1970, 2025)}"
            cells += f"[{patent_number(house)}], [{date}], [{house.style.words.phrase_within(12)}], "
    rule = "table.hline(stroke: 0.6pt), " if has_sequences else ""
    table = (
        f"table(columns: (auto, auto, 1fr), stroke: none, inset: (x: 0.5em, y: 0.25em), {rule}{cells}{rule})"
    )
    return fitted_table(
        house, f"text(size: 0.88em, {table})", house.column.width, rows * house.style.line_height
    )


def _bar_code(canvas: Canvas) -> None:
    x = 0.0
    while x < canvas.width - 3:
        width = canvas.style.chance.choice([0.8, 0.8, 2.2])
        canvas.rectangle(x, 0, width, canvas.height, canvas.ink)
        x += width + canvas.style.chance.choice([0.8, 1.8])
