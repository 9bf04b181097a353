"""Figures of one or several panels. One box holds all of a caption's panels, but not the caption."""

from sparsedoc.synthetic import charts, diagrams, pictures
from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.prose import captioned
from sparsedoc.synthetic.style import Block, Style, labelled

_KINDS = {
    charts.lines: 5,
    charts.bars: 4,
    charts.scatter: 1.3,
    charts.pie: 1.2,
    charts.heat_map: 0.4,
    diagrams.flow_chart: 4,
    diagrams.graph: 1.5,
    diagrams.drawing: 2,
    diagrams.traces: 0.8,
    diagrams.gel: 0.6,
    diagrams.screenshot: 0.8,
    pictures.photograph: 5,
}


def bare_figure(style: Style, width: float, tallest: float = 480) -> Block:
    chance = style.chance
    columns, rows = chance.pick(
        {(1, 1): 14, (2, 1): 2.5, (1, 2): 1, (2, 2): 1.2, (3, 1): 0.7, (3, 2): 0.6, (2, 3): 0.4}
    )
    gap, has_letters = chance.uniform(2, 14), columns * rows > 1 and chance.happens(0.6)
    panel_width = (
        (width - 6) * chance.uniform(0.55 if columns == 1 and width > 300 else 0.8, 1) - gap * (columns - 1)
    ) / columns
    panel_height = max(
        20, min(panel_width * chance.skewed(0.4, 1.1), tallest / rows - gap - 2 * style.size * has_letters)
    )
    draw, panels = chance.pick(_KINDS), []
    for letter in "abcdef"[: columns * rows]:
        canvas = Canvas(style, panel_width, panel_height)
        (chance.pick(_KINDS) if chance.happens(0.15) else draw)(canvas)
        panels.append(
            f"stack(spacing: 4pt, {canvas.code()}, text(size: 0.8em)[({letter})])"
            if has_letters
            else canvas.code()
        )
    body = f"grid(columns: {columns}, gutter: {gap:.0f}pt, align: center, {', '.join(panels)})"
    if chance.happens(0.08):
        body = f"block(stroke: 0.6pt, inset: 1pt, {body})"
    return Block(labelled("figure", body), rows * (panel_height + gap))


def figure(style: Style, width: float, tallest: float = 480) -> Block:
    chance, block = style.chance, bare_figure(style, width, tallest)
    if chance.happens(0.15):
        return block._replace(markup=f"#align(center)[{block.markup}]")
    word = chance.choice(["Figure", "Fig.", style.words.phrase(1)])
    return captioned(style, width, word, block, chance.happens(0.2), chance.pick({"center": 3, "start": 1}))
