"""Designed annual reports: reviews in columns with pictures, notes to the accounts, and directories."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sparsedoc.synthetic.flow import Area
from sparsedoc.synthetic.house_style import body_text, displays, features, lists, pages
from sparsedoc.synthetic.house_style.features import GUTTER, side_by_side
from sparsedoc.synthetic.house_style.house import BlockMaker, House, fill, varied
from sparsedoc.synthetic.house_style.pages import A4, LETTER, PAGES
from sparsedoc.synthetic.house_style.picture_pages import bleeding_photo_page, picture_page
from sparsedoc.synthetic.house_style.report_text import PROSE, in_column, page_heading, prose_columns
from sparsedoc.synthetic.house_style.statements import statement
from sparsedoc.synthetic.house_style.text_tables import text_table
from sparsedoc.synthetic.markup import Block, join_blocks, rgb
from sparsedoc.synthetic.page_setup import PageGeometry, coloured_edge
from sparsedoc.synthetic.signatures import signature
from sparsedoc.synthetic.style import Style

_SPREAD = Area(1190, 842)
_REVIEW = PROSE | {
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
    kinds = _FLAT_PAGES.copy()
    kinds[_columns_page] = 4.5
    kinds[partial(picture_page, paper=paper)] = 0.8
    kinds[partial(bleeding_photo_page, page=page)] = 0.7
    return markup + "#pagebreak(weak: true)\n".join(chance.pick(kinds)(house) for _ in range(PAGES))


def _statement_under_columns(house: House) -> Block:
    text = prose_columns(house, 2, house.chance.uniform(45, 140))
    return join_blocks([text, displays.introduced_statement(house)])


def _notes_page(house: House) -> str:
    """Returns notes to the accounts: statements across the page, between text in one or two columns."""
    chance = house.chance
    heading = page_heading(house, 0.3)
    weights = PROSE | {displays.introduced_statement: 11, lambda inner: text_table(inner, 150): 0.4}
    if chance.happens(0.2):
        weights = {displays.introduced_statement: 1, _statement_under_columns: 1}
    length = house.column.height * chance.uniform(0.55, 0.88) - heading.height
    return heading.markup + fill(house, varied(chance, weights), length).markup


def _statement_page(house: House) -> str:
    blocks = [page_heading(house, 0.8), statement(house, rows=house.chance.randint(18, 50))]
    if house.chance.happens(0.6):
        blocks.append(lists.table_notes(house))
    return join_blocks(blocks).markup


def _plain_page(house: House) -> str:
    """Returns text across the page, as in the directors' report or a letter to shareholders."""
    chance = house.chance
    heading = page_heading(house, 0.35)
    weights = varied(chance, PROSE | {features.chart: 0.3, features.row_of_pictures: 0.3})
    body = fill(house, weights, house.column.height * chance.uniform(0.45, 0.95) - heading.height)
    ending = signature(house.style, house.column.width).markup if chance.happens(0.12) else ""
    return heading.markup + body.markup + ending


def _columns_page(house: House) -> str:
    """Returns a review that runs from column to column, under a heading or pictures that span them."""
    chance = house.chance
    count = chance.pick({2: 6, 3: 3, 4: 0.3})
    top = [page_heading(house, 0.45)]
    if chance.happens(0.3):
        top.append(
            chance.choice(
                [features.photo, features.row_of_pictures, features.pull_quote, features.standfirst]
            )(house)
        )
    head = join_blocks(top)
    column = house.column.column(count, GUTTER)
    length = (column.height - head.height) * (count - chance.uniform(0.1, 0.55))
    body = in_column(house.within(column.width, 0.7 * column.height), varied(chance, _REVIEW), length)
    return f"{head.markup}#columns({count}, gutter: {GUTTER}pt)[{body.markup}]\n"


def _side_bar_page(house: House) -> str:
    chance = house.chance
    heading = page_heading(house, 0.55)
    length = (house.column.height - heading.height) * chance.uniform(0.6, 0.92)
    makers: list[BlockMaker] = [
        partial(in_column, weights=PROSE, length=length),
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
    heading = page_heading(house, 0.5)
    row = chance.pick(rows)(house)
    length = 0.8 * (house.column.height - heading.height - row.height)
    above, below = chance.choice([(1, 0), (0, 1), (0.45, 0.45)])
    first, second = (
        prose_columns(house, count, share * length).markup if share else "" for share in (above, below)
    )
    return heading.markup + first + row.markup + second


def _profiles_page(house: House) -> str:
    return (
        page_heading(house, 0.6).markup + fill(house, {features.profile: 1}, 0.6 * house.column.height).markup
    )


def _directory_page(house: House) -> str:
    chance = house.chance
    count = chance.randint(2, 3)
    weights: dict[BlockMaker, float] = {
        features.directory_entry: 10,
        body_text.section: chance.choice([0, 3]),
    }
    column = partial(fill, weights=weights, length=house.column.height * chance.uniform(0.6, 0.88))
    return page_heading(house, 0.5).markup + side_by_side(house, [1] * count, [column] * count).markup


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
