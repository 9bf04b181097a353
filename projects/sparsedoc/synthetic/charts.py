"""Charts. Each function fills a canvas."""

import itertools
import math
from typing import NamedTuple

from sparsedoc.synthetic.canvas import Canvas, Point, around


class _Plot(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def at(self, x: float, y: float) -> Point:
        """Both run from 0 to 1, and y upwards."""
        return self.left + x * self.width, self.top + (1 - min(max(y, 0), 1)) * self.height


def _axes(canvas: Canvas, colours: list[str], ticks: int, has_names_at_left: bool = False) -> _Plot:
    chance, words, unit = canvas.style.chance, canvas.style.words, canvas.letters
    has_title, has_labels = chance.happens(0.3), chance.happens(0.6)
    legend = chance.choice(["", "inside", "below", "right"]) if len(colours) > 1 else ""
    left, top = unit * ((6 if has_names_at_left else 2.6) + 1.5 * has_labels), unit * (0.6 + 1.8 * has_title)
    right, bottom = (
        unit * (0.8 + 5 * (legend == "right")),
        unit * (1.6 + 1.4 * has_labels + 1.6 * (legend == "below")),
    )
    plot = _Plot(left, top, max(canvas.width - left - right, 10), max(canvas.height - top - bottom, 10))
    if chance.happens(0.12):
        canvas.box(0, 0, canvas.width, canvas.height, chance.choice([None, canvas.style.tint()]), canvas.ink)
    frame = chance.pick({"box": 4, "corner": 4, "filled": 1, "base": 1.5})
    if frame in ("box", "filled"):
        canvas.box(*plot, canvas.style.tint() if frame == "filled" else None, canvas.ink)
    else:
        canvas.line([plot.at(0, frame == "corner"), plot.at(0, 0), plot.at(1, 0)])
    steps, step, grid, dashed = (
        chance.randint(3, 8),
        chance.choice([0.1, 0.5, 1, 5, 10, 20, 500]),
        chance.choice([0, 0, 1, 2]),
        chance.happens(0.4),
    )
    for index in range(steps + 1):
        x, y = plot.at(0, index / steps)
        canvas.text(x - 3, y, words.fitting(9) if has_names_at_left else f"{index * step:g}", "end")
        canvas.line([(x, y), (x + (plot.width if grid else 3), y)], "#999999", 0.6, dashed and grid > 0)
    first, stride = chance.choice([(0, 1), (0, 10), (chance.randint(1990, 2015), 1)])
    for index in range(0, ticks, math.ceil(ticks * 3 * unit / plot.width)):
        x, y = plot.at((index + 0.5) / ticks, 0)
        canvas.text(x, y + unit, str(first + index * stride))
        canvas.line(
            [(x, y), (x, y - (plot.height if grid == 2 else 3))], "#999999", 0.6, dashed and grid == 2
        )
    if has_title:
        canvas.text(left + plot.width / 2, unit, words.fitting(plot.width / unit), scale=1.15)
    if has_labels:
        middle = top + plot.height / 2
        canvas.text(
            left + plot.width / 2, top + plot.height + 2.3 * unit, words.fitting(chance.randint(5, 18))
        )
        canvas.text(
            0.7 * unit,
            middle,
            words.fitting(chance.randint(5, 14)),
            extra=f"transform='rotate(-90 {0.7 * unit:.1f} {middle:.1f})'",
        )
    for index, colour in enumerate(colours if legend else ()):
        x, y = (
            left + plot.width - (6 * unit if legend == "inside" else -0.5 * unit),
            top + unit * (1 + 1.2 * index),
        )
        if legend == "below":
            x, y = left + index * plot.width / len(colours), canvas.height - 0.8 * unit
        _key(canvas, x, y, colour)
    return plot


def _key(canvas: Canvas, x: float, y: float, colour: str) -> None:
    canvas.box(x, y - 0.3 * canvas.letters, canvas.letters, 0.6 * canvas.letters, colour)
    canvas.text(x + 1.3 * canvas.letters, y, canvas.style.words.fitting(6), "start")


def _series(canvas: Canvas, count: int) -> list[float]:
    chance = canvas.style.chance
    base, rise, rate, noise = (
        chance.uniform(0.05, 0.5),
        chance.uniform(0.1, 0.5),
        chance.skewed(1, 25),
        chance.choice([0, 0, 0.02, 0.07]),
    )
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


def lines(canvas: Canvas) -> None:
    chance = canvas.style.chance
    colours, count = canvas.style.palette(chance.randint(1, 5)), int(chance.skewed(5, 120))
    plot, weight, kind = (
        _axes(canvas, colours, chance.randint(4, 10)),
        chance.uniform(0.8, 2),
        chance.pick({"plain": 5, "marked": 4, "area": 1}),
    )
    for colour in colours:
        points = [plot.at(index / (count - 1), value) for index, value in enumerate(_series(canvas, count))]
        if kind == "area":
            canvas.polygon([plot.at(0, 0), *points, plot.at(1, 0)], colour)
        canvas.line(points, colour, weight, chance.happens(0.25))
        for x, y in points[:: 1 + count // 20] if kind == "marked" else ():
            canvas.oval(x, y, 1.7, 1.7, colour)


def bars(canvas: Canvas) -> None:
    chance = canvas.style.chance
    colours, count = canvas.style.palette(chance.pick({1: 4, 2: 3, 3: 2, 4: 1})), int(chance.skewed(3, 20))
    is_lying, is_stacked, has_values = (
        chance.happens(0.2),
        chance.happens(0.3),
        chance.happens(0.3) and count * len(colours) < 12,
    )
    plot, outline, fullness = (
        _axes(canvas, colours, count, is_lying),
        chance.choice([None, canvas.ink]),
        chance.uniform(0.5, 0.95),
    )
    thickness = fullness / count / (1 if is_stacked else len(colours))
    for group in range(count):
        start, low = (group + (1 - fullness) / 2) / count, 0.0
        for colour in colours:
            high = low + chance.uniform(0.1, 0.92) / (len(colours) if is_stacked else 1)
            corners = [(start, low), (start, high), (start + thickness, high), (start + thickness, low)]
            canvas.polygon(
                [plot.at(y, x) if is_lying else plot.at(x, y) for x, y in corners], colour, outline
            )
            if has_values and not is_lying:
                canvas.text(*plot.at(start + thickness / 2, high + 0.05), f"{100 * high:.0f}")
            start, low = (start, high) if is_stacked else (start + thickness, 0)


def scatter(canvas: Canvas) -> None:
    chance = canvas.style.chance
    colours, radius = canvas.style.palette(chance.randint(1, 3)), chance.uniform(0.6, 2.2)
    plot = _axes(canvas, colours, chance.randint(4, 9))
    for colour in colours:
        slope, spread, is_hollow = chance.uniform(-0.8, 0.8), chance.skewed(0.03, 0.2), chance.happens(0.3)
        for x in (chance.betavariate(2, 2) for _ in range(int(chance.skewed(10, 110)))):
            canvas.oval(
                *plot.at(x, 0.5 + slope * (x - 0.5) + chance.gauss(0, spread)),
                radius,
                radius,
                None if is_hollow else colour,
                colour,
            )


def pie(canvas: Canvas) -> None:
    chance = canvas.style.chance
    colours, radius = (
        canvas.style.palette(chance.randint(2, 7)),
        min(0.3 * canvas.width, canvas.height / 2 - canvas.letters),
    )
    centre, hole, has_key = (
        (0.4 * canvas.width, canvas.height / 2),
        chance.choice([0, 0, 0.55]),
        chance.happens(0.6),
    )
    cuts = [0, *sorted(chance.uniform(0, math.tau) for _ in colours[1:]), math.tau]
    for index, (colour, (start, end)) in enumerate(zip(colours, itertools.pairwise(cuts), strict=True)):
        angles = [start + (end - start) * step / 24 for step in range(25)]
        canvas.polygon(
            [
                *(around(centre, radius, one) for one in angles),
                *(around(centre, hole * radius, one) for one in angles[::-1]),
            ],
            colour,
            "#ffffff",
        )
        canvas.text(
            *around(centre, radius * (0.75 if has_key else 1.1), angles[12]),
            f"{(end - start) / math.tau:.0%}",
        )
        if has_key:
            _key(
                canvas,
                centre[0] + radius + canvas.letters,
                centre[1] + 1.4 * canvas.letters * (index - len(colours) / 2),
                colour,
            )


def heat_map(canvas: Canvas) -> None:
    chance, count = canvas.style.chance, canvas.style.chance.randint(5, 12)
    plot, hue = _axes(canvas, [], count), chance.random()
    for row, column in itertools.product(range(count), repeat=2):
        canvas.box(
            *plot.at(column / count, 1 - row / count),
            plot.width / count,
            plot.height / count,
            chance.colour((0.15, 0.95), hue, canvas.style.is_grey),
        )
