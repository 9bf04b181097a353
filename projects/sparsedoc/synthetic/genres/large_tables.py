"""Pages that one table dominates: sideways, filling the page, running to its edge, or as the whole image."""

from typing import NamedTuple

from sparsedoc.synthetic import page_setup, table_cells
from sparsedoc.synthetic.flow import Area, flow
from sparsedoc.synthetic.genres.everyday import set_up_page
from sparsedoc.synthetic.markup import FRAME_INSET, Block, labelled, labelled_at_edge
from sparsedoc.synthetic.page_setup import (
    LANDSCAPE_PAPER_SIZES,
    PAPER_SIZES,
    UPRIGHT_PAPER_SIZES,
    PageGeometry,
)
from sparsedoc.synthetic.prose import paragraph
from sparsedoc.synthetic.style import Style
from sparsedoc.synthetic.table_styles import RULINGS, TableMetrics, table_code
from sparsedoc.synthetic.tables import column_widths, natural_width, place_table

# The numbers are weights: they say how often each entry is chosen.
_TEXT_BLOCKS = {"paragraph": 6, "heading": 1, "bullets": 1}
# A detector has least to go by where a large table has few rules, so those are commoner here.
_RULINGS = RULINGS | {"none": 4, "header": 3}
_CAPTION_LINES = 7  # The room that is left for a caption and notes.


class _Table(NamedTuple):
    code: str
    metrics: TableMetrics


def sideways_table(style: Style) -> str:
    """Returns an upright page with a table that is turned by a quarter, together with its caption."""
    chance = style.chance
    setup, body = set_up_page(style, "paper", chance.pick(UPRIGHT_PAPER_SIZES))
    has_text_beside = chance.happens(0.3)
    width = body.width * (0.55 if has_text_beside else 1)
    # The table's own width runs along the page's height.
    room = Area(body.height - 2, width - _CAPTION_LINES * style.line_height)
    block = _placed_table(style, room, chance.uniform(0.5, 1))
    angle = chance.pick({-90: 4, 90: 1})
    turned = f"rotate({angle}deg, reflow: true, block(width: {room.width:.0f}pt)[{block.markup}])"
    if not has_text_beside:
        return f"{setup}#place(center + horizon, {turned})"
    table_side, text_side = chance.sample(["left", "right"], 2)
    column = Area(0.4 * body.width, body.height)
    text = flow(style, column, {"paragraph": 6, "heading": 1}, 0.6 * body.height)
    beside = f"block(width: {column.width:.0f}pt, align(start)[{text}])"
    placed = {table_side: turned, text_side: beside}
    return setup + "\n".join(f"#place(top + {side}, {placed[side]})" for side in ("left", "right"))


def full_page_table(style: Style) -> str:
    """Returns a page that a table fills, like one page of a long list or of a printed spreadsheet."""
    chance = style.chance
    paper = chance.pick(PAPER_SIZES)
    if chance.happens(0.5):
        page = PageGeometry(paper, chance.uniform(0, 20), chance.uniform(0, 20))
    else:
        page = PageGeometry.choose(chance, paper, max_margin_share=0.09)
    setup = page_setup.page_size(page) + page_setup.header_and_footer(style, page, logo_probability=0.2)
    return f"{setup}#place(top + center)[{_fitted_table(style, page.body, 1).markup}]"


def wide_table(style: Style) -> str:
    """Returns a landscape page with a table from margin to margin, sometimes with text below it."""
    chance = style.chance
    paper = chance.pick(LANDSCAPE_PAPER_SIZES | {Area(1008, 612): 0.15})
    setup, body = set_up_page(style, "report", paper)
    room = Area(body.width, body.height - _CAPTION_LINES * style.line_height)
    height_share = chance.uniform(0.3, 1)
    markup = _placed_table(style, room, height_share).markup
    if height_share < 0.7 and chance.happens(0.5):
        markup += "\n\n" + flow(style, body, _TEXT_BLOCKS, 30)
    return setup + markup


def edge_table(style: Style) -> str:
    """Returns a page of text with a table that runs to the left edge, the right edge or both.

    The table may also start at the page's top, or run off its bottom as in a screenshot.
    """
    chance = style.chance
    page = PageGeometry.choose(chance, chance.pick(PAPER_SIZES))
    paper = page.paper
    margin = page.margin_x
    left, right = chance.pick({(0.0, 0.0): 2, (margin, 0.0): 1, (0.0, margin): 1})
    height = paper.height * chance.uniform(0.25, 0.6)
    table = _table(style, Area(paper.width - left - right, height), must_fill_width=True)
    table_markup = labelled_at_edge("table", table.code)
    # The negative padding takes the table out of the page's margins, and its frame off the paper.
    sides = f"left: {left - margin - FRAME_INSET:.1f}pt, right: {right - margin - FRAME_INSET:.1f}pt"

    def text(length: float) -> str:
        return flow(style, page.body, _TEXT_BLOCKS, length)

    position = chance.pick({"middle": 2, "top": 1, "bottom": 1})
    if position == "top":
        top = -page.margin_y - FRAME_INSET
        content = f"#pad({sides}, top: {top:.1f}pt)[{table_markup}]\n\n{text(0.25 * paper.height)}"
    elif position == "middle":
        above = paragraph(style, page.body.width, max_lines=5).markup  # A long list would leave no room.
        content = f"{above}\n\n#pad({sides})[{table_markup}]\n\n{text(40)}"
    else:
        overhang = page.margin_y + FRAME_INSET + chance.choice([0, chance.uniform(0, 30)])
        below = f"#place(bottom, float: true, pad({sides}, bottom: {-overhang:.1f}pt)[{table_markup}])"
        content = f"{below}\n{text(0.7 * (page.body.height - height))}"
    return page_setup.page_size(page) + content


def table_image(style: Style) -> str:
    """Returns a page that is nothing but a table of any shape, cropped closely or even inside its rules."""
    chance = style.chance
    size = Area(chance.log_uniform(200, 750), chance.log_uniform(70, 850))
    table = _table(style, size, must_fill_width=chance.happens(0.5))
    metrics = table.metrics
    # How far a crop can go into the outer cells without touching their text.
    spare_x = 0.3 * metrics.font_size
    spare_y = max(0, metrics.padding - 0.3) * metrics.font_size
    # A negative margin cuts into the table.
    crop = chance.pick({"at the rules": 2, "inside the rules": 1, "loose": 2})
    margins = []
    for side, spare in {"left": spare_x, "right": spare_x, "top": spare_y, "bottom": spare_y}.items():
        space = {"at the rules": 0.5, "inside the rules": -spare, "loose": chance.log_uniform(1, 14)}[crop]
        margins.append(f"{side}: {space - FRAME_INSET:.1f}pt")
    page = f"#set page(width: auto, height: auto, margin: ({', '.join(margins)}))"
    return f"{page}\n{labelled_at_edge('table', table.code)}"


def _placed_table(style: Style, room: Area, height_share: float) -> Block:
    return place_table(style, room.width, _fitted_table(style, room, height_share))


def _fitted_table(style: Style, room: Area, height_share: float) -> Block:
    """Returns a table as wide as the room and about this share of its height, shrunk if it is too high."""
    width = room.width - 2 * FRAME_INSET
    height = room.height - 2 * FRAME_INSET
    table = _table(style, Area(width, height_share * height), must_fill_width=True)
    markup = labelled("table", f"fit({table.code}, {width:.0f}pt, height: {height:.0f}pt)")
    return Block(markup, height_share * height)


def _table(style: Style, size: Area, must_fill_width: bool) -> _Table:
    """Returns a table with enough rows to be about as high as `size`, and at most as wide."""
    chance = style.chance
    metrics = TableMetrics.choose(style)._replace(padding=chance.log_uniform(0.3, 0.9))
    letters = size.width / metrics.letter_width
    lines = max(3, int(size.height / metrics.row_height) - 2)
    if chance.happens(0.8):
        # Wider tables have more columns, but some have few, with wide gaps between them.
        column_range = (max(2, letters / 28), max(4, letters / 9))
        cells = table_cells.numbers(style, letters, lines, column_range)
    else:
        cells = table_cells.descriptions(style, letters, lines)
    width = size.width if must_fill_width else min(size.width, natural_width(cells, metrics))
    code = table_code(style, cells, metrics, column_widths(cells, width), chance.pick(_RULINGS))
    return _Table(code, metrics)
