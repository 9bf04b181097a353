"""Figures of one or several panels. One box holds all of a caption's panels, but not the caption."""

from collections.abc import Callable
from dataclasses import replace

from sparsedoc.synthetic import charts, diagrams, scientific_plots
from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.captions import caption, caption_word, with_caption
from sparsedoc.synthetic.markup import Block, labelled, rgb
from sparsedoc.synthetic.photographs import photograph
from sparsedoc.synthetic.style import Style

# The numbers in these tables are weights: they say how often each entry is chosen.
_PANEL_KINDS: dict[Callable[[Canvas], None], float] = {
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
_LAYOUT_PANEL_KINDS = _PANEL_KINDS | {
    scientific_plots.box_plot: 3,
    scientific_plots.step_plot: 2,
    scientific_plots.colour_field: 2,
    scientific_plots.micrograph: 3,
    scientific_plots.molecules: 1,
}
_LETTER_FORMS = {"{}": 5, "({})": 2, "{})": 1}
_COLUMNS_AND_ROWS = {(1, 1): 14, (2, 1): 2.5, (1, 2): 1, (2, 2): 1.2, (3, 1): 0.7, (3, 2): 0.6, (2, 3): 0.4}


def uncaptioned_figure(style: Style, width: float, max_height: float = 480) -> Block:
    """Returns a grid of one to six panels, most of them of the same kind, or a composite figure."""
    chance = style.chance
    if style.options.layout and min(width, max_height) > 170 and chance.happens(0.38):
        return _composite_figure(style, width, max_height)
    kinds = _LAYOUT_PANEL_KINDS if style.options.layout else _PANEL_KINDS
    columns, rows = chance.pick(_COLUMNS_AND_ROWS)
    gap = chance.uniform(2, 14)
    has_letters = columns * rows > 1 and chance.happens(0.6)

    least_share = 0.55 if columns == 1 and width > 300 else 0.8
    figure_width = (width - 6) * chance.uniform(least_share, 1)
    panel_width = (figure_width - gap * (columns - 1)) / columns
    letter_height = 2 * style.font_size if has_letters else 0
    max_panel_height = max_height / rows - gap - letter_height
    panel_height = max(20, min(panel_width * chance.log_uniform(0.4, 1.1), max_panel_height))

    usual_kind = chance.pick(kinds)
    panels = []
    for letter in "abcdef"[: columns * rows]:
        canvas = Canvas(style, panel_width, panel_height)
        draw = chance.pick(kinds) if chance.happens(0.15) else usual_kind
        draw(canvas)
        panel = canvas.to_typst()
        if has_letters:
            panel = f"stack(spacing: 4pt, {panel}, text(size: 0.8em)[({letter})])"
        panels.append(panel)

    code = f"grid(columns: {columns}, gutter: {gap:.0f}pt, align: center, {', '.join(panels)})"
    if chance.happens(0.08):
        code = f"block(stroke: 0.6pt, inset: 1pt, {code})"
    return Block(labelled("figure", code), rows * (panel_height + gap))


def _composite_figure(style: Style, width: float, max_height: float) -> Block:
    """Returns rows of lettered panels, of mixed kinds and sizes or all alike, as journals print them."""
    chance = style.chance
    if chance.happens(0.5):  # Journals whose text is all black still have figures in colour.
        style = replace(style, is_grey=False)
    width = (width - 6) * chance.uniform(0.75, 1)
    height = min(max_height, width * chance.uniform(0.45, 1.4))
    is_regular = chance.happens(0.4)
    gap = chance.uniform(1.5, 8) if is_regular else chance.uniform(6, 22)
    row_count = chance.randint(1 + (height > 170), max(2, min(4, int(height / 80))))
    most_columns = max(2, min(5, int(width / 90)))
    usual_columns = chance.randint(2, most_columns)
    usual_kind = chance.pick(_LAYOUT_PANEL_KINDS | {scientific_plots.micrograph: 12, charts.line_chart: 10})
    letters = iter(chance.choice([str.upper, str.lower])("abcdefghijklmnopqrst"))
    form = chance.pick(_LETTER_FORMS)
    lettering = (
        f'font: "{chance.pick(style.typefaces.sans)}", size: {chance.uniform(8, 13):.0f}pt, weight: 700'
    )
    letter_room = 0 if is_regular and chance.happens(0.6) else 11

    rows = []
    for row_height in _shares(style, height, row_count, gap, is_regular):
        count = usual_columns if is_regular else chance.randint(1, most_columns)
        panels = []
        for panel_width in _shares(style, width, count, gap, is_regular):
            shrink = 1 if is_regular else chance.uniform(0.8, 1)
            drawn_width = min(panel_width * shrink, 3 * row_height)
            canvas = Canvas(style, max(20, drawn_width), max(20, row_height * shrink - letter_room))
            draw = usual_kind if is_regular or chance.happens(0.35) else chance.pick(_LAYOUT_PANEL_KINDS)
            draw(canvas)
            panel = canvas.to_typst()
            if letter_room:
                panel = f'stack(spacing: 2pt, text({lettering}, "{form.format(next(letters))}"), {panel})'
            panels.append(panel)
        rows.append(f"grid(columns: {count}, gutter: {gap:.0f}pt, align: left + top, {', '.join(panels)})")
    code = f"pad(top: 1pt, stack(spacing: {gap:.0f}pt, {', '.join(rows)}))"
    return Block(labelled("figure", code), height)


def _shares(style: Style, length: float, count: int, gap: float, are_equal: bool) -> list[float]:
    """Divides a length into `count` parts that have gaps between them."""
    weights = [1 if are_equal else style.chance.uniform(1, 2) for _ in range(count)]
    return [(length - gap * (count - 1)) * weight / sum(weights) for weight in weights]


def figure(style: Style, width: float, max_height: float = 480) -> Block:
    """Returns a figure, usually with a caption below, above or beside it."""
    chance = style.chance
    word = caption_word(style, {"Figure": 6, "Fig.": 4, "FIG.": 1, "Chart": 0.4, "Exhibit": 0.3})
    arrangement = chance.pick({"bare": 3, "below": 13, "above": 3, "beside": 1.5, "framed": 1})
    if arrangement == "beside" and width > 32 * style.font_size:
        return _figure_beside_caption(style, width, max_height, word)
    if arrangement == "framed":  # The frame holds the caption too, so it is not part of the figure.
        block = uncaptioned_figure(style, width - 16, max_height)
        block = with_caption(style, width - 16, word, block, is_above=False)
        frame = f"inset: 7pt, stroke: 0.6pt + {rgb(style.accent())}, radius: {chance.choice([0, 4])}pt"
        return Block(f"#block({frame}, breakable: false)[{block.markup}]", block.height + 14)
    block = uncaptioned_figure(style, width, max_height)
    if arrangement == "bare":
        return block._replace(markup=f"#align(center)[{block.markup}]")
    alignment = chance.pick({"center": 3, "start": 1})
    return with_caption(style, width, word, block, arrangement == "above", alignment)


def _figure_beside_caption(style: Style, width: float, max_height: float, word: str) -> Block:
    chance = style.chance
    caption_width = chance.uniform(0.22, 0.36) * width
    block = uncaptioned_figure(style, width - caption_width - 14, max_height)
    text = caption(style, caption_width, word, chance.uniform(2, 9))
    cells = [f"block(width: {caption_width:.0f}pt)[{text}]", f"[{block.markup}]"]
    chance.shuffle(cells)
    layout = f"columns: 2, gutter: 12pt, align: start + {chance.choice(['top', 'bottom'])}"
    return block._replace(markup=f"#block(breakable: false, grid({layout}, {', '.join(cells)}))")
