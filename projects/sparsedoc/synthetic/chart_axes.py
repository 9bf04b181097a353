"""The frame, ticks, titles and legend that charts share."""

import math
from typing import NamedTuple

from sparsedoc.synthetic.canvas import Canvas, Point

_GRID_COLOUR = "#999999"


class PlotArea(NamedTuple):
    """The part of a canvas that lies between a chart's axes, in points."""

    left: float
    top: float
    width: float
    height: float

    def point(self, x: float, y: float) -> Point:
        """Returns a position on the canvas. Both `x` and `y` run from 0 to 1, and `y` runs upwards."""
        clipped_y = min(max(y, 0), 1)
        return self.left + x * self.width, self.top + (1 - clipped_y) * self.height


def draw_axes(canvas: Canvas, colours: list[str], x_ticks: int, has_names_at_left: bool = False) -> PlotArea:
    """Draws all of a chart but its data, and returns the area that is left for the data.

    `colours` are those of the series, for the legend.
    """
    chance = canvas.style.chance
    em = canvas.font_size
    has_title = chance.happens(0.3)
    has_axis_titles = chance.happens(0.6)
    legend_position = chance.choice([None, "inside", "below", "right"]) if len(colours) > 1 else None

    left = em * ((6 if has_names_at_left else 2.6) + 1.5 * has_axis_titles)
    top = em * (0.6 + 1.8 * has_title)
    right = em * (0.8 + 5 * (legend_position == "right"))
    bottom = em * (1.6 + 1.4 * has_axis_titles + 1.6 * (legend_position == "below"))
    plot = PlotArea(left, top, max(canvas.width - left - right, 10), max(canvas.height - top - bottom, 10))

    _draw_frame(canvas, plot)
    _draw_ticks(canvas, plot, x_ticks, has_names_at_left)
    if has_title:
        canvas.text(left + plot.width / 2, em, canvas.style.words.phrase_within(plot.width / em), scale=1.15)
    if has_axis_titles:
        _draw_axis_titles(canvas, plot)
    if legend_position is not None:
        _draw_legend(canvas, plot, colours, legend_position)
    return plot


def draw_legend_entry(canvas: Canvas, x: float, y: float, colour: str) -> None:
    """Draws a patch of colour and a name, starting at `x` and centred on `y`."""
    em = canvas.font_size
    canvas.rectangle(x, y - 0.3 * em, em, 0.6 * em, colour)
    canvas.text(x + 1.3 * em, y, canvas.style.words.phrase_within(6), "start")


def _draw_frame(canvas: Canvas, plot: PlotArea) -> None:
    chance = canvas.style.chance
    if chance.happens(0.12):
        background = chance.choice([None, canvas.style.tint()])
        canvas.rectangle(0, 0, canvas.width, canvas.height, background, canvas.ink)
    frame = chance.pick({"box": 4, "both axes": 4, "filled box": 1, "x axis": 1.5})
    if frame == "box":
        canvas.rectangle(*plot, None, canvas.ink)
    elif frame == "filled box":
        canvas.rectangle(*plot, canvas.style.tint(), canvas.ink)
    else:
        y_axis_height = 1 if frame == "both axes" else 0
        canvas.line([plot.point(0, y_axis_height), plot.point(0, 0), plot.point(1, 0)])


def _draw_ticks(canvas: Canvas, plot: PlotArea, x_ticks: int, has_names_at_left: bool) -> None:
    """Draws the ticks and their labels. A grid is made of ticks that cross the whole plot."""
    chance = canvas.style.chance
    em = canvas.font_size
    y_steps = chance.randint(3, 8)
    y_step = chance.choice([0.1, 0.5, 1, 5, 10, 20, 500])
    grid = chance.choice(["none", "none", "horizontal", "both"])
    is_dashed = chance.happens(0.4)

    has_lines = grid != "none"
    length = plot.width if has_lines else 3
    for index in range(y_steps + 1):
        x, y = plot.point(0, index / y_steps)
        label = canvas.style.words.phrase_within(9) if has_names_at_left else f"{index * y_step:g}"
        canvas.text(x - 3, y, label, "end")
        canvas.line([(x, y), (x + length, y)], _GRID_COLOUR, 0.6, is_dashed and has_lines)

    has_lines = grid == "both"
    length = plot.height if has_lines else 3
    x_start, x_step = chance.choice([(0, 1), (0, 10), (chance.randint(1990, 2015), 1)])
    ticks_per_label = math.ceil(x_ticks * 3 * em / plot.width)
    for index in range(0, x_ticks, ticks_per_label):
        x, y = plot.point((index + 0.5) / x_ticks, 0)
        canvas.text(x, y + em, str(x_start + index * x_step))
        canvas.line([(x, y), (x, y - length)], _GRID_COLOUR, 0.6, is_dashed and has_lines)


def _draw_axis_titles(canvas: Canvas, plot: PlotArea) -> None:
    chance = canvas.style.chance
    em = canvas.font_size
    x_title = canvas.style.words.phrase_within(chance.randint(5, 18))
    canvas.text(plot.left + plot.width / 2, plot.top + plot.height + 2.3 * em, x_title)
    y_title = canvas.style.words.phrase_within(chance.randint(5, 14))
    x = 0.7 * em
    y = plot.top + plot.height / 2
    canvas.text(x, y, y_title, attributes=f"transform='rotate(-90 {x:.1f} {y:.1f})'")


def _draw_legend(canvas: Canvas, plot: PlotArea, colours: list[str], position: str) -> None:
    em = canvas.font_size
    for index, colour in enumerate(colours):
        if position == "below":
            x = plot.left + index * plot.width / len(colours)
            y = canvas.height - 0.8 * em
        else:
            offset = -6 * em if position == "inside" else 0.5 * em
            x = plot.left + plot.width + offset
            y = plot.top + em * (1 + 1.2 * index)
        draw_legend_entry(canvas, x, y, colour)
