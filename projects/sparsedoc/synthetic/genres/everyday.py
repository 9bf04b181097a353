"""Everyday documents: papers, reports, books, forms, letters, lists, slides, cuttings and blank pages."""

from sparsedoc.synthetic import page_setup
from sparsedoc.synthetic.aligned_text import addresses
from sparsedoc.synthetic.figures import figure, uncaptioned_figure
from sparsedoc.synthetic.flow import Area, flow
from sparsedoc.synthetic.headings import heading, title
from sparsedoc.synthetic.markup import labelled_text
from sparsedoc.synthetic.page_setup import PAPER_SIZES, PageGeometry
from sparsedoc.synthetic.prose import running_text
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
# Blocks that only pages for the layout classes have, and those that they have more or less often.
_LAYOUT_BLOCKS = {"quotation": 0.25, "sections": 0.5, "lines": 0.4, "side_heading": 0.15}
_LAYOUT_FACTORS = {"heading": 1.7, "bullets": 1.6, "paragraph": 1.3, "table": 0.7, "listing": 0.5}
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
    is_layout = style.options.layout
    across_columns = ""
    if is_layout and chance.happens(0.14):
        across_columns = f'#place(top, float: true, scope: "parent")[{_front_matter(style, body.width)}]\n'
    elif columns > 1 and chance.happens(0.4):
        make_block = chance.choice([table, figure])
        block = make_block(style, body.width, 0.5 * body.height)
        position = chance.pick({"top": 3, "bottom": 1})
        across_columns = f'#place({position}, float: true, scope: "parent")[{block.markup}]\n'
    length = columns * body.height * chance.choice([0.85, 1.8, 1.8])
    weights = _layout_weights(style, genre) if is_layout else BLOCK_WEIGHTS[genre]
    has_footnotes = is_layout and chance.happens(0.25)
    blocks = flow(style, body.column(columns, gutter), weights, length, has_footnotes)
    return page_setup.page_columns(columns, gutter) + across_columns + blocks


def _layout_weights(style: Style, genre: str) -> dict[str, float]:
    """Returns the weights of blocks for one document, so that some are all lists and others all prose."""
    weights = BLOCK_WEIGHTS[genre] | _LAYOUT_BLOCKS
    return {
        kind: weight * _LAYOUT_FACTORS.get(kind, 1) * style.chance.log_uniform(0.3, 3)
        for kind, weight in weights.items()
    }


def _front_matter(style: Style, width: float) -> str:
    """Returns a title, usually with authors or a subtitle, and often with a summary."""
    chance = style.chance
    alignment = chance.choice(["center", "start"])
    parts = [f"#v({chance.uniform(0, 4):.1f}em)", title(style, alignment).markup]
    if chance.happens(0.4):
        parts.append(addresses(style, width, has_heading=False).markup)
    else:
        for size in (1.15, 0.95, 0.95)[: chance.randint(0, 3)]:
            line = labelled_text("text", style.words.phrase(2, 12).title())
            parts.append(f"#block(width: 100%, align({alignment}, text(size: {size}em)[{line}]))")
    if chance.happens(0.5):
        summary = labelled_text("text", running_text(style, width, chance.uniform(3, 9)))
        parts.append(f"#pad(x: {chance.choice([0, 8])}%)[{summary}]")
    return f"#block(width: 100%, align(start)[{''.join(parts)}])"


def slide(style: Style) -> str:
    """Returns a slide: a heading and one or two blocks."""
    setup, body = set_up_page(style, "slide", style.chance.choice(_SLIDE_SIZES))
    top = heading(style, body.width, level=1)
    below_title = Area(body.width, body.height - 4 * style.font_size)
    blocks = flow(style, below_title, BLOCK_WEIGHTS["slide"], 0.4 * below_title.height)
    return f"{setup}{top.markup}\n{blocks}"


def blank_page(style: Style) -> str:
    """Returns a page with at most a title, a header and a footer."""
    chance = style.chance
    setup, body = set_up_page(style, "blank", chance.pick(PAPER_SIZES))
    space_above = chance.uniform(0, 0.6) * body.height
    size = chance.log_uniform(1, 4)
    words = labelled_text("title" if size > 1.5 else "text", style.words.title(0, 7))
    return f"{setup}#v({space_above:.0f}pt) #align(center, text(size: {size:.1f}em)[{words}])"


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
