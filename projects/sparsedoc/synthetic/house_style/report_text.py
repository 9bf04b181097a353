"""The text of a designed report: large headings, and prose in one or several columns."""

from dataclasses import replace

from sparsedoc.synthetic.house_style import body_text, displays, lists
from sparsedoc.synthetic.house_style.features import GUTTER
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill
from sparsedoc.synthetic.markup import Block, join_blocks

PROSE: dict[BlockMaker, float] = {
    body_text.paragraph: 7,
    body_text.section: 5,
    body_text.run_in_paragraph: 0.4,
    lists.introduced_list: 0.65,
}


def page_heading(house: House, probability: float) -> Block:
    """Returns, with this probability, a page's large heading and perhaps a line under it."""
    chance = house.chance
    if not chance.happens(probability):
        return Block("", 0)
    size = chance.log_uniform(1.4, 3.2)
    has_subline = chance.happens(0.35)
    format = replace(
        house.headings[0], size=size, leading=0.42, below=0.2 if has_subline else chance.uniform(1, 3)
    )
    format = replace(format, is_bold=chance.happens(0.5))
    blocks = [house.block(format, "section_header", house.style.words.title(2, 6))]
    if has_subline:
        subline = Format(alignment=format.alignment, is_italic=chance.happens(0.3), below=1.8)
        blocks.append(house.block(subline, "text", house.style.words.phrase(4, 10)))
    return join_blocks(blocks)


def in_column(house: House, weights: dict[BlockMaker, float], length: float) -> Block:
    """Fills a column, with paragraphs that have more lines the narrower it is."""
    if house.column.width < 200:  # A statement needs more room than this.
        weights = {make: weight for make, weight in weights.items() if make != displays.introduced_statement}
    return fill(replace(house, max_lines=house.max_lines * max(1, 400 / house.column.width)), weights, length)


def prose_columns(house: House, count: int, length: float) -> Block:
    """Returns text that runs through columns of equal height, which is about `length`."""
    width = house.column.column(count, GUTTER).width
    # Short paragraphs keep the whole close to the length that was asked for.
    inner = replace(house.within(width), max_lines=min(house.max_lines, 3 + length / 40))
    body = in_column(inner, PROSE, 0.85 * count * length)
    # Lines that stay with their neighbours leave gaps at the columns' feet, which need some spare room.
    spare = 2.5 * house.style.line_height * (count > 1)
    height = f"measure(block(width: {width:.1f}pt, body)).height / {count} + {spare:.0f}pt"
    columns = f"columns({count}, gutter: {GUTTER}pt, body)"
    code = f"let body = [{body.markup}]; block(height: {height}, breakable: false, spacing: 1.5em, {columns})"
    return Block(f"#context {{ {code} }}\n", body.height / count + spare)
