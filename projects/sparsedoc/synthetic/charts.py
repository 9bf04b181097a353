"""Charts. Each public function fills a canvas."""

import itertools
import math

from sparsedoc.synthetic.canvas import Canvas, point_on_circle
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.chart_axes import draw_axes, draw_legend_entry


def line_chart(canvas: Canvas) -> None:
    """Draws up to five curves, which may have markers or be filled below."""
    chance = canvas.style.chance
    colours = canvas.style.palette(chance.randint(1, 5))
    count = int(chance.log_uniform(5, 120))
    plot = draw_axes(canvas, colours, chance.randint(4, 10))
    weight = chance.uniform(0.8, 2)
    kind = chance.pick({"plain": 5, "marked": 4, "area": 1})
    for colour in colours:
        values = _curve_values(chance, count)
        points = [plot.point(index / (count - 1), value) for index, value in enumerate(values)]
        if kind == "area":
            canvas.polygon([plot.point(0, 0), *points, plot.point(1, 0)], colour)
        canvas.line(points, colour, weight, dashed=chance.happens(0.25))
        if kind == "marked":
            for point in points[:: 1 + count // 20]:
                canvas.ellipse(point, 1.7, 1.7, colour)


def _curve_values(chance: Chance, count: int) -> list[float]:
    """Returns the heights of a smooth or noisy curve, from about 0 to 1."""
    base = chance.uniform(0.05, 0.5)
    rise = chance.uniform(0.1, 0.5)
    rate = chance.log_uniform(1, 25)
    noise = chance.choice([0, 0, 0.02, 0.07])
    shape = chance.choice(
        [
            lambda x: x,
            lambda x: 1 - math.exp(-rate * x),
            lambda x: math.exp(-rate * x),
            lambda x: math.sin(rate * x) ** 2,
            lambda x: math.exp(-4 * rate * (x - 0.5) ** 2),
        ]
    )
    return [base + rise * shape(index / count) + chance.gauss(0, noise) for index in range(count)]


def bar_chart(canvas: Canvas) -> None:
    """Draws upright or horizontal bars, in groups or stacks."""
    chance = canvas.style.chance
    colours = canvas.style.palette(chance.pick({1: 4, 2: 3, 3: 2, 4: 1}))
    groups = int(chance.log_uniform(3, 20))
    is_horizontal = chance.happens(0.2)
    is_stacked = chance.happens(0.3)
    shows_values = chance.happens(0.3) and groups * len(colours) < 12 and not is_horizontal
    plot = draw_axes(canvas, colours, groups, has_names_at_left=is_horizontal)
    outline = chance.choice([None, canvas.ink])
    filled_share = chance.uniform(0.5, 0.95)

    bars_side_by_side = 1 if is_stacked else len(colours)
    bars_in_stack = len(colours) if is_stacked else 1
    thickness = filled_share / groups / bars_side_by_side
    for group in range(groups):
        start = (group + (1 - filled_share) / 2) / groups
        low = 0.0
        for colour in colours:
            high = low + chance.uniform(0.1, 0.92) / bars_in_stack
            corners = [(start, low), (start, high), (start + thickness, high), (start + thickness, low)]
            if is_horizontal:
                corners = [(y, x) for x, y in corners]
            canvas.polygon([plot.point(x, y) for x, y in corners], colour, outline)
            if shows_values:
                canvas.text(*plot.point(start + thickness / 2, high + 0.05), f"{100 * high:.0f}")
            if is_stacked:
                low = high
            else:
                start += thickness


def scatter_plot(canvas: Canvas) -> None:
    """Draws up to three clouds of points, each along a line."""
    chance = canvas.style.chance
    colours = canvas.style.palette(chance.randint(1, 3))
    radius = chance.uniform(0.6, 2.2)
    plot = draw_axes(canvas, colours, chance.randint(4, 9))
    for colour in colours:
        slope = chance.uniform(-0.8, 0.8)
        spread = chance.log_uniform(0.03, 0.2)
        fill = None if chance.happens(0.3) else colour
        for _ in range(int(chance.log_uniform(10, 110))):
            x = chance.betavariate(2, 2)
            y = 0.5 + slope * (x - 0.5) + chance.gauss(0, spread)
            canvas.ellipse(plot.point(x, y), radius, radius, fill, colour)


def pie_chart(canvas: Canvas) -> None:
    """Draws a pie or a ring, with each slice's percentage."""
    chance = canvas.style.chance
    em = canvas.font_size
    colours = canvas.style.palette(chance.randint(2, 7))
    centre = (0.4 * canvas.width, canvas.height / 2)
    radius = min(0.3 * canvas.width, canvas.height / 2 - em)
    hole_radius = chance.choice([0, 0, 0.55]) * radius
    has_legend = chance.happens(0.6)
    label_radius = radius * (0.75 if has_legend else 1.1)
    cuts = sorted(chance.uniform(0, math.tau) for _ in colours[1:])
    for index, (start, end) in enumerate(itertools.pairwise([0, *cuts, math.tau])):
        angles = [start + (end - start) * step / 24 for step in range(25)]
        outer_arc = [point_on_circle(centre, radius, angle) for angle in angles]
        inner_arc = [point_on_circle(centre, hole_radius, angle) for angle in reversed(angles)]
        canvas.polygon(outer_arc + inner_arc, colours[index], "#ffffff")
        middle_angle = angles[len(angles) // 2]
        canvas.text(*point_on_circle(centre, label_radius, middle_angle), f"{(end - start) / math.tau:.0%}")
        if has_legend:
            y = centre[1] + 1.4 * em * (index - len(colours) / 2)
            draw_legend_entry(canvas, centre[0] + radius + em, y, colours[index])


def heat_map(canvas: Canvas) -> None:
    """Draws a square grid of cells in shades of one hue."""
    chance = canvas.style.chance
    count = chance.randint(5, 12)
    plot = draw_axes(canvas, [], count)
    hue = chance.random()
    for row, column in itertools.product(range(count), repeat=2):
        left, top = plot.point(column / count, 1 - row / count)
        colour = chance.colour((0.15, 0.95), hue, canvas.style.is_grey)
        canvas.rectangle(left, top, plot.width / count, plot.height / count, colour)
