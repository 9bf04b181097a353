"""Figures of one or several panels. One box holds all of a caption's panels, but not the caption."""

from sparsedoc.synthetic import charts, diagrams
from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.captions import with_caption
from sparsedoc.synthetic.markup import Block, labelled
from sparsedoc.synthetic.photographs import photograph
from sparsedoc.synthetic.style import Style

# The numbers in these two tables are weights: they say how often each entry is chosen.
_PANEL_KINDS = {
    charts.line_chart: 5,
    charts.bar_chart: 4,
    charts.scatter_plot: 1.3,
    charts.pie_chart: 1.2,
    charts.heat_map: 0.4,
    diagrams.flow_chart: 4,
    diagrams.graph: 1.5,
    diagrams.line_drawing: 2,
    diagrams.waveforms: 0.8,
    diagrams.gel: 0.6,
    diagrams.screenshot: 0.8,
    photograph: 5,
}
_COLUMNS_AND_ROWS = {(1, 1): 14, (2, 1): 2.5, (1, 2): 1, (2, 2): 1.2, (3, 1): 0.7, (3, 2): 0.6, (2, 3): 0.4}


def uncaptioned_figure(style: Style, width: float, max_height: float = 480) -> Block:
    """Returns a grid of one to six panels, most of them of the same kind."""
    chance = style.chance
    columns, rows = chance.pick(_COLUMNS_AND_ROWS)
    gap = chance.uniform(2, 14)
    has_letters = columns * rows > 1 and chance.happens(0.6)

    least_share = 0.55 if columns == 1 and width > 300 else 0.8
    figure_width = (width - 6) * chance.uniform(least_share, 1)
    panel_width = (figure_width - gap * (columns - 1)) / columns
    letter_height = 2 * style.font_size if has_letters else 0
    max_panel_height = max_height / rows - gap - letter_height
    panel_height = max(20, min(panel_width * chance.log_uniform(0.4, 1.1), max_panel_height))

    usual_kind = chance.pick(_PANEL_KINDS)
    panels = []
    for letter in "abcdef"[: columns * rows]:
        canvas = Canvas(style, panel_width, panel_height)
        draw = chance.pick(_PANEL_KINDS) if chance.happens(0.15) else usual_kind
        draw(canvas)
        panel = canvas.to_typst()
        if has_letters:
            panel = f"stack(spacing: 4pt, {panel}, text(size: 0.8em)[({letter})])"
        panels.append(panel)

    code = f"grid(columns: {columns}, gutter: {gap:.0f}pt, align: center, {', '.join(panels)})"
    if chance.happens(0.08):
        code = f"block(stroke: 0.6pt, inset: 1pt, {code})"
    return Block(labelled("figure", code), rows * (panel_height + gap))


def figure(style: Style, width: float, max_height: float = 480) -> Block:
    """Returns a figure, usually with a caption."""
    chance = style.chance
    block = uncaptioned_figure(style, width, max_height)
    if chance.happens(0.15):
        return block._replace(markup=f"#align(center)[{block.markup}]")
    word = chance.choice(["Figure", "Fig.", style.words.phrase(1)])
    is_above = chance.happens(0.2)
    alignment = chance.pick({"center": 3, "start": 1})
    return with_caption(style, width, word, block, is_above, alignment)
