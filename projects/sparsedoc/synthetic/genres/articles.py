"""Scientific articles, from double-spaced preprints to the two columns of a journal."""

from dataclasses import replace

from sparsedoc.synthetic.house_style import body_text, displays, lists, pages
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES
from sparsedoc.synthetic.markup import LINE_BREAK, Block, join_blocks
from sparsedoc.synthetic.page_setup import PageGeometry, page_columns
from sparsedoc.synthetic.style import Style

_TEX_FONTS = {"New Computer Modern": 6, "STIXGeneral": 3, "Libertinus Serif": 0.7}


def article(style: Style) -> str:
    """Returns an article's first pages, some from its middle, or its last."""
    chance = style.chance
    columns = chance.pick({1: 6, 2: 4})
    is_spaced = columns == 1 and chance.happens(0.45)
    font = chance.pick(_TEX_FONTS) if chance.happens(0.7) else style.font
    style = replace(
        style,
        font=font,
        heading_font=font if chance.happens(0.85) else style.heading_font,
        font_size=chance.uniform(10, 12) if columns == 1 else chance.uniform(9, 10),
        leading=chance.uniform(0.8, 1.45) if is_spaced else chance.uniform(0.46, 0.56),
    )
    margin_x = chance.uniform(68, 125) if columns == 1 else chance.uniform(44, 60)
    margin_y = chance.uniform(65, 115) if columns == 1 else chance.uniform(54, 76)
    page = PageGeometry(chance.pick({LETTER: 3, A4: 1}), margin_x, margin_y)
    gutter = chance.uniform(12, 24)
    house = _house(House.choose(style, page.body.column(columns, gutter), 0.88, largest_heading=1.45))
    wide = house.within(page.body.width)

    markup = pages.page_settings(style, page, 0.9) + page_columns(columns, gutter)
    markup += f'#set text(font: ("{font}", "DejaVu Sans", "IPAexGothic"))\n'
    if chance.happens(0.3):
        markup += pages.running_heads(style, page, header_probability=0.9)
    elif chance.happens(0.65 if columns == 2 else 0.15):
        markup += pages.page_numbers(style, "header", "right")
    else:
        markup += pages.page_numbers(style, "footer", "center")

    if is_spaced and chance.happens(0.1):
        markup += pages.line_numbers(style, page, columns)

    part = chance.pick({"start": 3.5, "middle": 4, "end": 2.5})
    length = PAGES * columns * page.body.height
    if part == "start":
        if chance.happens(0.55):
            markup += pages.side_tab(style, page, is_stamp=True)
        front = _front_matter(wide)
        blocks = [_floated(front, "parent"), body_text.heading(house, 0)]
        if columns == 1 and chance.happens(0.35):  # The title has a page of its own.
            notes = body_text.footnotes(house, first_number=1)
            blocks[:1] = [front, Block(f"{notes.markup}#pagebreak()\n", page.body.height - front.height)]
        else:
            blocks.append(body_text.paragraph(replace(house, footnote_probability=0.5)))
    else:
        blocks = [body_text.continued_paragraph(house)]
        if columns == 2 and chance.happens(0.2):
            display = chance.choice([displays.figure, displays.table])(wide, 4)
            blocks.insert(0, _floated(display, "parent"))
    length -= sum(block.height for block in blocks)
    weights = varied(chance, _BLOCKS)
    if not house.formula_probability:
        del weights[_derivation], weights[_theorem]
    blocks.append(fill(house, weights, length * (chance.uniform(0.2, 0.7) if part == "end" else 1)))
    if part == "end":
        format = replace(house.headings[0], decoration="")
        blocks.append(house.block(format, "section_header", chance.choice(["References", "Bibliography"])))
        blocks.append(lists.bibliography(house, chance.randint(12, 35 * columns)))
        if chance.happens(0.25):  # Manuscripts often gather their figures at the end.
            blocks += [displays.figure(house, max_lines=8) for _ in range(3)]
    return markup + join_blocks(blocks).markup


def _house(house: House) -> House:
    chance = house.chance
    headings = [
        replace(heading, colour=None, decoration="", above=1.3, below=0.7) for heading in house.headings
    ]
    if chance.happens(0.35):  # Journals of physics and engineering centre small headings.
        headings = [replace(heading, size=0.92, alignment="center") for heading in headings]
        headings[0] = replace(headings[0], effect=chance.choice(["upper", "upper", "smallcaps"]))
    body = replace(house.body, is_justified=chance.happens(0.95))
    if body.first:
        body = replace(body, first=chance.uniform(1, 1.7), above=0, below=0)
    return replace(
        house,
        body=body,
        headings=tuple(headings),
        caption=replace(house.caption, is_italic=False, leading=chance.choice([0.5, house.style.leading])),
        has_numbered_headings=chance.happens(0.8),
        max_lines=chance.uniform(1.3, 2) * house.max_lines,
        formula_probability=chance.choice([0, 0.2, 0.5, 0.8]),
        footnote_probability=chance.choice([0, 0, 0.1]),
    )


def _floated(block: Block, scope: str = "column") -> Block:
    settings = f'top, float: true, scope: "{scope}", clearance: 1.8em'
    return block._replace(markup=f"#place({settings}, block(width: 100%)[{block.markup}])\n")


def _front_matter(house: House) -> Block:
    """Returns the title, the authors with their addresses, and the abstract."""
    chance = house.chance
    words = house.style.words
    plain = replace(house, formula_probability=0)
    line = Format(alignment=chance.pick({"center": 5, "start": 1}), above=0.4, below=0.4)
    title = replace(
        line, size=chance.log_uniform(1.15, 2), is_bold=chance.happens(0.75), leading=0.55, below=1.2
    )
    name = words.phrase(5, 18)
    blocks = [Block(f"#v({chance.choice([0, 0, 25, 50])}pt)\n", 20)]
    blocks.append(house.block(title, "title", chance.choice([name, name.title()]), 2))
    for _ in range(chance.pick({1: 4, 2: 1.5, 3: 0.5})):
        names = [
            f"{words.phrase(2).title()}#super[{chance.randint(1, 4)}]" for _ in range(chance.randint(1, 7))
        ]
        blocks.append(house.block(replace(line, above=0.9), "text", ", ".join(names)))
        for _ in range(chance.randint(1, 3)):
            place = LINE_BREAK.join(words.phrase(4, 10).title() for _ in range(chance.randint(1, 2)))
            format = replace(
                line, size=0.9, is_italic=house.always("italic places", 0.65), above=0.15, below=0.15
            )
            blocks.append(house.block(format, "text", place, 2))
    if chance.happens(0.5):
        blocks.append(house.block(line, "text", f"({words.phrase(2)} {chance.randint(1990, 2026)})"))
    inset = chance.choice([0, 2.5, 5])
    abstract = Format(size=0.92, is_justified=True, left=inset, right=inset, above=0.8, below=0.8)
    opening = ""
    if chance.happens(0.45):
        blocks.append(house.block(replace(line, is_bold=True, above=1.4), "section_header", "Abstract"))
    elif chance.happens(0.4):
        opening = "#strong[Abstract.] "
    lines = chance.uniform(3, 10)
    blocks.append(house.block(abstract, "text", opening + plain.sentences(lines), lines))
    if chance.happens(0.6):
        blocks.append(house.block(abstract, "text", f"{words.phrase(1, 2)}: {words.phrase(3, 9)}"))
    return join_blocks(blocks)


def _derivation(house: House) -> Block:
    """Returns formulas with the few words, or the paragraph, that lead from each to the next."""
    chance = house.chance
    blocks = [body_text.paragraph(replace(house, max_lines=6))]
    for _ in range(chance.randint(1, 4)):
        blocks.append(displays.formula(house))
        if chance.happens(0.25):
            blocks.append(
                house.block(replace(house.body, first=0), "text", house.style.words.phrase(1, 4).lower())
            )
        elif chance.happens(0.85):
            blocks.append(body_text.continued_paragraph(replace(house, max_lines=6)))
    return join_blocks(blocks)


def _theorem(house: House) -> Block:
    chance = house.chance
    name = chance.choice(["Theorem", "Lemma", "Proposition", "Definition", "Corollary", "Remark"])
    spaced = replace(house.body, first=0, above=0.7, below=0.7)
    short = replace(house, max_lines=5)
    opening = f'#text(style: "normal", weight: 700)[{name} {chance.randint(1, 9)}.{chance.randint(1, 9)}.] '
    blocks = [body_text.paragraph(short, opening, replace(spaced, is_italic=chance.happens(0.7)))]
    if chance.happens(0.4):
        blocks.append(displays.formula(house))
    if chance.happens(0.6):
        blocks.append(body_text.paragraph(short, "#emph[Proof.] ", spaced))
    return join_blocks(blocks)


def _figure(house: House) -> Block:
    return _floated(displays.figure(house, 0.6 * house.max_lines + 2))


def _table(house: House) -> Block:
    return _floated(displays.table(house, 4))


_BLOCKS: dict[BlockMaker, float] = {
    body_text.paragraph: 8,
    body_text.section: 2.2,
    body_text.run_in_paragraph: 0.5,
    lists.introduced_list: 0.3,
    _derivation: 5.5,
    _theorem: 0.7,
    _figure: 1.5,
    _table: 0.35,
}
