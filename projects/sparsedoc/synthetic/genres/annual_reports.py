"""Designed annual reports: reviews in columns with pictures, notes to the accounts, and directories."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.house_style import body_text, displays, features, lists, pages
from sparsedoc.synthetic.house_style.features import GUTTER, side_by_side
from sparsedoc.synthetic.house_style.formats import Format
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES
from sparsedoc.synthetic.house_style.statements import statement
from sparsedoc.synthetic.house_style.text_tables import contents, text_table
from sparsedoc.synthetic.markup import Block, join_blocks, labelled_at_edge, rgb
from sparsedoc.synthetic.page_setup import PageGeometry, coloured_edge
from sparsedoc.synthetic.photographs import photograph
from sparsedoc.synthetic.signatures import signature
from sparsedoc.synthetic.style import Style

_SPREAD = Area(1190, 842)
_PROSE: dict[BlockMaker, float] = {
    body_text.paragraph: 7,
    body_text.section: 5,
    body_text.run_in_paragraph: 0.4,
    lists.introduced_list: 0.65,
}
_REVIEW = _PROSE | {
    features.photo: 0.6,
    features.chart: 0.6,
    features.pull_quote: 0.3,
    features.standfirst: 0.2,
    features.panel: 0.3,
    displays.introduced_statement: 0.6,
}
_SIDE_BAR: dict[BlockMaker, float] = {
    features.photo: 2,
    features.chart: 2,
    features.pull_quote: 1,
    features.key_figure: 2,
    features.panel: 0.7,
}


def annual_report(style: Style) -> str:
    """Returns pages in one house style, each of which has a layout of its own."""
    chance = style.chance
    leading = chance.uniform(0.45, 0.72) if chance.happens(0.82) else chance.uniform(0.75, 1.3)
    style = replace(style, font_size=chance.uniform(7.5, 10.3), leading=leading, is_grey=chance.happens(0.12))
    paper = chance.pick({A4: 5, LETTER: 6, Area(842, 595): 0.3, _SPREAD: 0.35})
    page = PageGeometry(paper, chance.uniform(36, 78), chance.uniform(55, 95))
    house = House.choose(style, page.body, 0.35, largest_heading=1.7)
    house = replace(house, has_numbered_headings=chance.happens(0.2), max_lines=chance.uniform(5, 9))
    markup = pages.page_settings(style, page, 0.25)
    markup += pages.running_heads(style, page, header_probability=0.35, logo_probability=0.2)
    if chance.happens(0.4):
        markup += pages.titled_footer(style)
    if chance.happens(0.12):
        markup += pages.banner(style, page)
    elif chance.happens(0.2):
        markup += pages.side_tab(style, page)
    elif chance.happens(0.2):
        markup += coloured_edge(style, page)
    if not style.is_dark and chance.happens(0.08):
        markup += f"#set page(fill: {rgb(chance.colour((0.65, 0.9), style.hue))})\n"
    if paper == _SPREAD:
        half = house.within(page.body.width / 2 - page.margin_x)
        facing = [f"[{chance.pick(_FLAT_PAGES)(half)}]" for _ in range(2)]
        return f"{markup}#grid(columns: (1fr, 1fr), gutter: {2 * page.margin_x:.0f}pt, {', '.join(facing)})"
    if chance.happens(0.2):  # Designers like one wide margin.
        extra = chance.uniform(30, 110)
        house = house.within(page.body.width - extra)
        side = chance.choice(["left", "left", "right"])
        markup += f"#set page(margin: ({side}: {page.margin_x + extra:.0f}pt))\n"
    kinds = _FLAT_PAGES | {_columns_page: 4.5, partial(_picture_page, paper=paper): 0.8}
    kinds[partial(_bleeding_photo_page, page=page)] = 0.7
    return markup + "#pagebreak(weak: true)\n".join(chance.pick(kinds)(house) for _ in range(PAGES))


def _page_heading(house: House, probability: float) -> Block:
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


def _in_column(house: House, weights: dict[BlockMaker, float], length: float) -> Block:
    """Fills a column, with paragraphs that have more lines the narrower it is."""
    if house.column.width < 200:  # A statement needs more room than this.
        weights = {make: weight for make, weight in weights.items() if make != displays.introduced_statement}
    return fill(replace(house, max_lines=house.max_lines * max(1, 400 / house.column.width)), weights, length)


def _prose_columns(house: House, count: int, length: float) -> Block:
    """Returns text that runs through columns of equal height, which is about `length`."""
    width = house.column.column(count, GUTTER).width
    # Short paragraphs keep the whole close to the length that was asked for.
    inner = replace(house.within(width), max_lines=min(house.max_lines, 3 + length / 40))
    body = _in_column(inner, _PROSE, 0.85 * count * length)
    # Lines that stay with their neighbours leave gaps at the columns' feet, which need some spare room.
    spare = 2.5 * house.style.line_height * (count > 1)
    height = f"measure(block(width: {width:.1f}pt, body)).height / {count} + {spare:.0f}pt"
    columns = f"columns({count}, gutter: {GUTTER}pt, body)"
    code = f"let body = [{body.markup}]; block(height: {height}, breakable: false, spacing: 1.5em, {columns})"
    return Block(f"#context {{ {code} }}\n", body.height / count + spare)


def _statement_under_columns(house: House) -> Block:
    text = _prose_columns(house, 2, house.chance.uniform(45, 140))
    return join_blocks([text, displays.introduced_statement(house)])


def _notes_page(house: House) -> str:
    """Returns notes to the accounts: statements across the page, between text in one or two columns."""
    chance = house.chance
    heading = _page_heading(house, 0.3)
    weights = _PROSE | {displays.introduced_statement: 11, lambda inner: text_table(inner, 150): 0.4}
    if chance.happens(0.2):
        weights = {displays.introduced_statement: 1, _statement_under_columns: 1}
    length = house.column.height * chance.uniform(0.55, 0.88) - heading.height
    return heading.markup + fill(house, varied(chance, weights), length).markup


def _statement_page(house: House) -> str:
    blocks = [_page_heading(house, 0.8), statement(house, rows=house.chance.randint(18, 50))]
    if house.chance.happens(0.6):
        blocks.append(lists.table_notes(house))
    return join_blocks(blocks).markup


def _plain_page(house: House) -> str:
    """Returns text across the page, as in the directors' report or a letter to shareholders."""
    chance = house.chance
    heading = _page_heading(house, 0.35)
    weights = varied(chance, _PROSE | {features.chart: 0.3, features.row_of_pictures: 0.3})
    body = fill(house, weights, house.column.height * chance.uniform(0.45, 0.95) - heading.height)
    ending = signature(house.style, house.column.width).markup if chance.happens(0.12) else ""
    return heading.markup + body.markup + ending


def _columns_page(house: House) -> str:
    """Returns a review that runs from column to column, under a heading or pictures that span them."""
    chance = house.chance
    count = chance.pick({2: 6, 3: 3, 4: 0.3})
    top = [_page_heading(house, 0.45)]
    if chance.happens(0.3):
        top.append(
            chance.choice(
                [features.photo, features.row_of_pictures, features.pull_quote, features.standfirst]
            )(house)
        )
    head = join_blocks(top)
    column = house.column.column(count, GUTTER)
    length = (column.height - head.height) * (count - chance.uniform(0.1, 0.55))
    body = _in_column(house.within(column.width, 0.7 * column.height), varied(chance, _REVIEW), length)
    return f"{head.markup}#columns({count}, gutter: {GUTTER}pt)[{body.markup}]\n"


def _side_bar_page(house: House) -> str:
    chance = house.chance
    heading = _page_heading(house, 0.55)
    length = (house.column.height - heading.height) * chance.uniform(0.6, 0.92)
    makers: list[BlockMaker] = [
        partial(_in_column, weights=_PROSE, length=length),
        partial(fill, weights=_SIDE_BAR, length=length * chance.uniform(0.2, 0.7)),
    ]
    shares = [chance.uniform(1.6, 3), 1]
    order = chance.choice([1, -1])
    return heading.markup + side_by_side(house, shares[::order], makers[::order]).markup


def _bands_page(house: House) -> str:
    """Returns rows of pictures or key figures between bands of text in columns."""
    chance = house.chance
    count = chance.randint(2, 3)
    rows: dict[BlockMaker, float] = {
        features.row_of_pictures: 4,
        lambda inner: side_by_side(inner, [1] * (count + 1), [features.key_figure] * (count + 1)): 1,
        features.photo: 1,
    }
    heading = _page_heading(house, 0.5)
    row = chance.pick(rows)(house)
    length = 0.8 * (house.column.height - heading.height - row.height)
    above, below = chance.choice([(1, 0), (0, 1), (0.45, 0.45)])
    first, second = (
        _prose_columns(house, count, share * length).markup if share else "" for share in (above, below)
    )
    return heading.markup + first + row.markup + second


def _profiles_page(house: House) -> str:
    return (
        _page_heading(house, 0.6).markup
        + fill(house, {features.profile: 1}, 0.6 * house.column.height).markup
    )


def _bleeding_photo_page(house: House, page: PageGeometry) -> str:
    """Returns text in columns under a photograph that runs off the top of the page."""
    chance = house.chance
    width = page.paper.width * chance.choice([1, chance.uniform(0.4, 0.7)])
    height = page.paper.height * chance.uniform(0.15, 0.55)
    canvas = Canvas(house.style, width, height)
    photograph(canvas)
    side, outwards = chance.choice([("left", -4), ("right", 4)])
    photo = (
        f"place(top + {side}, dx: {outwards}pt, dy: -4pt)[{labelled_at_edge('figure', canvas.to_typst())}]"
    )
    heading = _page_heading(house, 0.7)
    length = 0.75 * (page.paper.height - height - page.margin_y - 30 - heading.height)
    text = heading.markup + _prose_columns(house, chance.randint(1, 3), length).markup
    settings = f"margin: (top: {height + 25:.0f}pt), header: none, foreground: none, background: {photo}"
    return f"#page({settings})[{text}]\n"


def _directory_page(house: House) -> str:
    chance = house.chance
    count = chance.randint(2, 3)
    weights: dict[BlockMaker, float] = {
        features.directory_entry: 10,
        body_text.section: chance.choice([0, 3]),
    }
    column = partial(fill, weights=weights, length=house.column.height * chance.uniform(0.6, 0.88))
    return _page_heading(house, 0.5).markup + side_by_side(house, [1] * count, [column] * count).markup


def _picture_page(house: House, paper: Area) -> str:
    """Returns a cover or a divider: a few light words on a colour or on a darkened photograph."""
    chance = house.chance
    colour = chance.colour((0.05, 0.35), house.style.hue)
    background = "none"
    if chance.happens(0.55):
        canvas = Canvas(house.style, *paper)
        photograph(canvas)
        veil = f'rect(width: 100%, height: 100%, fill: rgb("{colour}{chance.randint(110, 220):02x}"))'
        background = f"{{ place({canvas.to_typst()}); place({veil}) }}"
    light = tuple(replace(heading, colour="#ffffff", decoration="") for heading in house.headings)
    house = replace(house, headings=light)
    large = replace(light[0], size=chance.uniform(2.5, 5), leading=0.4, below=2)
    kind = chance.pick({"cover": 2, "slogan": 1, "text": 3, "contents": 0.6})
    if kind == "cover":
        blocks = [
            house.block(large, "title", f"{house.style.words.title(1, 4)} {chance.randint(1998, 2026)}")
        ]
        blocks.append(
            house.block(Format(1.4, alignment=large.alignment), "text", house.style.words.phrase(2, 8))
        )
    elif kind == "slogan":
        blocks = [house.block(replace(large, size=3), "text", f"{house.style.words.phrase(8, 18)}.")]
    elif kind == "text":
        blocks = [
            _page_heading(house, 1),
            _prose_columns(house, chance.randint(1, 3), chance.uniform(80, 260)),
        ]
    else:
        background = "none"  # A table's box is found from its ink, which needs plain paper.
        blocks = [_page_heading(house, 1), contents(house.within(260), chance.randint(6, 14))]
    body = f"#set text(fill: white)\n#v({chance.uniform(0, 0.25) * house.column.height:.0f}pt)\n"
    settings = f"fill: {rgb(colour)}, background: {background}, header: none, footer: none, foreground: none"
    return f"#page({settings})[{body}{join_blocks(blocks).markup}]\n"


# The kinds of page that can also be half of a spread, with weights that say how often each is chosen.
_FLAT_PAGES: dict[Callable[[House], str], float] = {
    _notes_page: 6.5,
    _statement_page: 1.6,
    _plain_page: 2,
    _side_bar_page: 1.4,
    _bands_page: 1.3,
    _directory_page: 1.3,
    _profiles_page: 0.4,
}
