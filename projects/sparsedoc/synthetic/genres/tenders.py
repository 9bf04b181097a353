"""Tenders and contracts from a word processor: numbered clauses, many lists, ruled tables and forms."""

from dataclasses import replace

from sparsedoc.synthetic.house_style import body_text, displays, lists, pages
from sparsedoc.synthetic.house_style.formats import Format, literal
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES
from sparsedoc.synthetic.house_style.text_tables import contents, text_table
from sparsedoc.synthetic.markup import LINE_BREAK, Block, join_blocks, rgb
from sparsedoc.synthetic.page_setup import PageGeometry
from sparsedoc.synthetic.signatures import signature
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.tables import uncaptioned_table


def tender(style: Style) -> str:
    """Returns pages of a tender's specifications, which may start with a cover or a letter."""
    chance = style.chance
    size = chance.uniform(9.5, 12) * (0.88 if style.font.startswith("DejaVu") else 1)
    leading = chance.uniform(0.45, 0.7) if chance.happens(0.88) else chance.uniform(0.8, 1.1)
    style = replace(style, font_size=size, leading=leading, heading_font=style.font)
    has_logo = chance.happens(0.3)
    margin_y = chance.uniform(85, 105) if has_logo else chance.uniform(56, 85)
    page = PageGeometry(chance.pick({A4: 5, LETTER: 1}), chance.uniform(50, 85), margin_y)
    house = House.choose(style, page.body, 0.03, largest_heading=1.35)
    house = replace(
        house,
        body=replace(house.body, is_justified=chance.happens(0.75)),
        item=replace(house.item, left=chance.choice([0, 1.6, 1.6, 3])),
        marker_gap=chance.uniform(0.7, 2.2),
        has_numbered_headings=chance.happens(0.8),
        max_lines=chance.uniform(4, 8),
        footnote_probability=chance.choice([0, 0.1, 0.25]),
    )
    markup = pages.page_settings(style, page)
    markup += pages.running_heads(style, page, 1 if has_logo else 0.45, logo_probability=float(has_logo))
    openings: dict[BlockMaker, float] = {
        _cover: 1.4,
        _letterhead: 1,
        _contents_page: 0.4,
        body_text.continued_paragraph: 3,
        body_text.section: 4,
    }
    opening = chance.pick(openings)(house)
    body = fill(house, varied(chance, _BLOCKS), PAGES * page.body.height - opening.height)
    return markup + opening.markup + body.markup


def _cover(house: House) -> Block:
    chance = house.chance
    words = house.style.words
    line = Format(size=chance.uniform(1, 1.3), alignment="center", above=chance.uniform(1, 4))
    frame = f"stroke: 0.8pt + {rgb(house.style.ink)}, inset: 1em" if chance.happens(0.3) else ""
    title = replace(line, size=chance.uniform(1.4, 2.4), is_bold=True, leading=0.6, decoration=frame)
    text = LINE_BREAK.join(words.title(2, 8) for _ in range(chance.randint(1, 3)))
    blocks = [Block(f"#v({chance.uniform(20, 200):.0f}pt)\n", 0), house.block(title, "title", text)]
    for _ in range(chance.randint(1, 4)):
        reference = chance.choice(["", f" {chance.randint(2005, 2026)}/{chance.randint(1, 99)}"])
        blocks.append(house.block(line, "text", words.title(1, 7) + reference))
    return Block(join_blocks(blocks).markup + "#pagebreak()\n", house.column.height)


def _letterhead(house: House) -> Block:
    chance = house.chance
    words = house.style.words
    sender = Format(left=chance.uniform(0.5, 0.6) * house.letters / 2, below=2)
    subject = Format(is_bold=True, above=1.5, below=1.5)
    return join_blocks(
        [
            house.block(sender, "text", body_text.short_lines(house, chance.randint(2, 4), 28), 4),
            body_text.address(house),
            house.block(subject, "section_header", f"{words.phrase(1)}: {words.phrase(4, 16)}"),
            house.block(house.body, "text", f"{words.phrase(2, 3)},"),
            body_text.paragraph(house),
        ]
    )


def _contents_page(house: House) -> Block:
    return join_blocks([body_text.heading(house, 0), contents(house, house.chance.randint(15, 50))])


def _clauses(house: House) -> Block:
    """Returns a heading and paragraphs that hang from numbers such as 4.2.1."""
    chance = house.chance
    prefix = f"{chance.choice(['', '', 'II.'])}{chance.randint(1, 20)}."
    format = replace(house.body, hanging=0.55 * len(prefix) + chance.uniform(1.3, 2.3), first=0)
    function = "strong" if house.always("bold clause numbers", 0.35) else "text"
    blocks = [body_text.heading(house, chance.randint(0, 1))]
    for number in range(1, chance.randint(3, 6)):
        lines = chance.log_uniform(0.8, house.max_lines)
        mark = f"#{function}[{literal(f'{prefix}{number}')}]"
        blocks.append(lists.hanging_item(house, format, mark, house.sentences(lines), lines))
        if chance.happens(0.15):
            blocks.append(lists.items(house, depth=1, left=format.hanging))
    return join_blocks(blocks)


def _highlighted_paragraph(house: House) -> Block:
    """Returns a paragraph that starts with shaded words, which the bidder is to replace."""
    colour = rgb(house.style.tint())
    words = house.style.words.phrase(2, 12)
    return body_text.paragraph(house, f"#highlight(fill: {colour}, emph[\\[{words}\\]]) ")


def _bold_paragraph(house: House) -> Block:
    """Returns a sentence or two in bold. They are text, not a heading."""
    lines = house.chance.uniform(1.2, 3)
    return house.block(replace(house.body, is_bold=True), "text", house.sentences(lines), lines)


def _ruled_table(house: House) -> Block:
    blocks = [house.chance.choice([body_text.lead_in, body_text.headings])(house)]
    return join_blocks([*blocks, text_table(house, grid_probability=0.95)])


def _form(house: House) -> Block:
    """Returns a ruled form, or lines with blanks to fill in."""
    chance = house.chance
    if chance.happens(0.5):
        form = uncaptioned_table(house.style, house.column.width, 0.6 * house.column.height, is_form=True)
        return join_blocks([body_text.lead_in(house), displays.unbroken(form)])
    blank = f"#box(width: {chance.randint(30, 55)}%, repeat[{chance.choice(['.', '…', '\\_'])}])"
    lines = [f"{house.style.words.phrase(1, 3)}: {blank}" for _ in range(chance.randint(2, 6))]
    return join_blocks([house.block(Format(above=0.9, below=0.9), "text", line) for line in lines])


def _framed_passage(house: House) -> Block:
    inner = replace(house.within(house.column.width - 14), footnote_probability=0)
    body = fill(inner, {body_text.paragraph: 2, lists.introduced_list: 1}, house.chance.uniform(30, 250))
    frame = f"stroke: 0.5pt + {rgb(house.style.ink)}, inset: 7pt, width: 100%"
    return Block(f"#block({frame})[{body.markup}]\n", body.height + 20)


_BLOCKS: dict[BlockMaker, float] = {
    body_text.paragraph: 6,
    body_text.section: 5,
    body_text.run_in_paragraphs: 0.6,
    body_text.address: 0.25,
    lists.introduced_list: 3.5,
    displays.figure: 0.12,
    _clauses: 0.8,
    _highlighted_paragraph: 0.3,
    _bold_paragraph: 0.3,
    _ruled_table: 0.7,
    _form: 0.3,
    _framed_passage: 0.2,
    lambda house: signature(house.style, house.column.width): 0.1,
}
