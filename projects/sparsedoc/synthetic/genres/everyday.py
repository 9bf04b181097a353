"""Everyday documents: papers, reports, books, forms, letters, lists, slides, cuttings and blank pages."""

from sparsedoc.synthetic import page_setup
from sparsedoc.synthetic.figures import figure, uncaptioned_figure
from sparsedoc.synthetic.flow import Area, flow
from sparsedoc.synthetic.page_setup import PAPER_SIZES, PageGeometry
from sparsedoc.synthetic.prose import heading
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.tables import table, uncaptioned_table

# How often each genre chooses each kind of block.
BLOCK_WEIGHTS: dict[str, dict[str, float]] = {
    "paper": {
        "paragraph": 7,
        "maths": 4,
        "derivation": 4,
        "heading": 1.5,
        "table": 2,
        "figure": 2.4,
        "pair": 0.3,
        "bullets": 0.6,
        "listing": 0.8,
        "addresses": 0.15,
    },
    "report": {
        "paragraph": 6,
        "heading": 3,
        "table": 5,
        "stack": 0.7,
        "figure": 2,
        "pair": 0.8,
        "bullets": 1.3,
        "boxed": 0.6,
        "signature": 0.15,
    },
    "book": {
        "paragraph": 8,
        "maths": 4,
        "derivation": 5,
        "heading": 1,
        "figure": 1.2,
        "table": 0.5,
        "boxed": 0.4,
        "bullets": 0.6,
    },
    "form": {
        "form": 4,
        "blanks": 3,
        "heading": 2,
        "paragraph": 2,
        "table": 1.5,
        "boxed": 0.6,
        "signature": 0.8,
        "addresses": 0.4,
    },
    "letter": {"paragraph": 8, "addresses": 1, "bullets": 1, "table": 0.7, "signature": 2},
    "slide": {"bullets": 3, "table": 3, "figure": 3, "pair": 3, "derivation": 0.7, "boxed": 0.5},
    "lists": {
        "references": 4,
        "contents": 4,
        "listing": 2,
        "bullets": 2,
        "addresses": 1,
        "boxed": 1,
        "heading": 1,
        "paragraph": 1,
    },
}
_COLUMN_COUNT_WEIGHTS: dict[str, dict[int, float]] = {
    "paper": {1: 4, 2: 6, 3: 0.3},
    "report": {1: 7, 2: 2, 3: 0.7},
    "lists": {1: 3, 2: 2},
}
_SLIDE_SIZES = [Area(720, 540), Area(800, 450)]


def flowing_document(style: Style, genre: str) -> str:
    """Returns a page or two of blocks in one to three columns. `genre` is a key of `BLOCK_WEIGHTS`."""
    setup, body = set_up_page(style, genre, style.chance.pick(PAPER_SIZES))
    return setup + columns_of_blocks(style, genre, body)


def columns_of_blocks(style: Style, genre: str, body: Area) -> str:
    """Returns the content of `flowing_document`, for pages that have this space within their margins."""
    chance = style.chance
    max_columns = int(body.width / style.font_size / 14)
    columns = min(chance.pick(_COLUMN_COUNT_WEIGHTS.get(genre, {1: 1})), max_columns)
    gutter = chance.uniform(12, 26)
    across_columns = ""
    if columns > 1 and chance.happens(0.4):
        make_block = chance.choice([table, figure])
        block = make_block(style, body.width, 0.5 * body.height)
        position = chance.pick({"top": 3, "bottom": 1})
        across_columns = f'#place({position}, float: true, scope: "parent")[{block.markup}]\n'
    length = columns * body.height * chance.choice([0.85, 1.8, 1.8])
    blocks = flow(style, body.column(columns, gutter), BLOCK_WEIGHTS[genre], length)
    return page_setup.page_columns(columns, gutter) + across_columns + blocks


def slide(style: Style) -> str:
    """Returns a slide: a heading and one or two blocks."""
    setup, body = set_up_page(style, "slide", style.chance.choice(_SLIDE_SIZES))
    title = heading(style, body.width)
    below_title = Area(body.width, body.height - 4 * style.font_size)
    blocks = flow(style, below_title, BLOCK_WEIGHTS["slide"], 0.4 * below_title.height)
    return f"{setup}{title.markup}\n{blocks}"


def blank_page(style: Style) -> str:
    """Returns a page with at most a title, a header and a footer."""
    chance = style.chance
    setup, body = set_up_page(style, "blank", chance.pick(PAPER_SIZES))
    space_above = chance.uniform(0, 0.6) * body.height
    title = f"text(size: {chance.log_uniform(1, 4):.1f}em)[{style.words.title(0, 7)}]"
    return f"{setup}#v({space_above:.0f}pt) #align(center, {title})"


def cutting(style: Style) -> str:
    """Returns a page that is cut to the size of its one table or figure."""
    chance = style.chance
    width = chance.uniform(280, 620)
    make_block = chance.pick({uncaptioned_table: 3, uncaptioned_figure: 1})
    block = make_block(style, width)
    margin = chance.choice([0, 0, 4, 15, 40])
    return f"#set page(width: auto, height: auto, margin: {margin}pt)\n{block.markup}"


def set_up_page(style: Style, genre: str, paper: Area) -> tuple[str, Area]:
    """Returns the markup for margins and decorations that suit the genre, and the space within them."""
    is_academic = genre in ("paper", "book")
    page = PageGeometry.choose(style.chance, paper, max_margin_share=0.19 if is_academic else 0.14)
    markup = page_setup.page_size(page)
    markup += page_setup.header_and_footer(style, page, logo_probability=0.08 if is_academic else 0.45)
    if genre in ("report", "slide", "lists") and style.chance.happens(0.4):
        markup += page_setup.coloured_edge(style, page)
    return markup, page.body
