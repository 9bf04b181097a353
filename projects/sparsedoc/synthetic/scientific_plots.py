"""Plots and images of the kinds that fill scientific papers. Each public function fills a canvas."""

import itertools
import math

import cv2
import numpy as np

from sparsedoc.synthetic.canvas import Canvas, Point, point_on_circle
from sparsedoc.synthetic.chart_axes import draw_axes

_COLOUR_MAPS = (cv2.COLORMAP_JET, cv2.COLORMAP_VIRIDIS, cv2.COLORMAP_HOT, cv2.COLORMAP_TWILIGHT_SHIFTED)
_STAINS = ((0, 255, 0), (255, 30, 20), (40, 60, 255), (255, 255, 255), (255, 0, 255))


def box_plot(canvas: Canvas) -> None:
    """Draws boxes with whiskers, bars with errors, or swarms of points."""
    chance = canvas.style.chance
    colours = canvas.style.palette(chance.randint(1, 3))
    count = int(chance.log_uniform(2, 14))
    plot = draw_axes(canvas, colours, count)
    kind = chance.pick({"boxes": 3, "bars": 4, "swarms": 1.5})
    half = chance.uniform(0.2, 0.38) / count
    is_filled = chance.happens(0.7)
    for index in range(count):
        x = (index + 0.5) / count
        middle = chance.uniform(0.25, 0.75)
        spread = chance.uniform(0.04, 0.12)
        colour = colours[index % len(colours)]
        ends = (middle - 2 * spread, middle + 2 * spread)
        canvas.line([plot.point(x, end) for end in ends])
        for end in ends:
            canvas.line([plot.point(x - half / 2, end), plot.point(x + half / 2, end)])
        if kind == "swarms":
            for _ in range(12):
                point = plot.point(x + chance.uniform(-half, half), chance.gauss(middle, 1.5 * spread))
                canvas.ellipse(point, 1.1, 1.1, colour)
        else:
            low, high = (0, middle) if kind == "bars" else (middle - spread, middle + spread)
            corners = [(x - half, low), (x - half, high), (x + half, high), (x + half, low)]
            canvas.polygon(itertools.starmap(plot.point, corners), colour if is_filled else None, canvas.ink)
        canvas.line([plot.point(x - half, middle), plot.point(x + half, middle)])
        if chance.happens(0.25):
            canvas.text(*plot.point(x, ends[1] + 0.04), "*" * chance.randint(1, 3))


def step_plot(canvas: Canvas) -> None:
    """Draws survival curves, histograms or spectra."""
    chance = canvas.style.chance
    colours = canvas.style.palette(chance.randint(1, 3))
    plot = draw_axes(canvas, colours, chance.randint(4, 9))
    kind = chance.choice(["survival", "histogram", "spectrum"])
    count = 120 if kind == "spectrum" else chance.randint(12, 40)
    for colour in colours:
        if kind == "survival":
            drops = [chance.expovariate(1.5 * count) for _ in range(count - 1)]
            values = [1 - fall for fall in itertools.accumulate(drops, initial=0.0)]
        elif kind == "histogram":
            peak = chance.uniform(0.2, 0.7)
            values = [chance.uniform(0.7, 1) * math.exp(-25 * (i / count - peak) ** 2) for i in range(count)]
        else:
            values = [chance.random() ** 14 for _ in range(count)]
        points = [plot.point((i + side) / count, value) for i, value in enumerate(values) for side in (0, 1)]
        if kind == "histogram":
            canvas.polygon([plot.point(0, 0), *points, plot.point(1, 0)], colour, canvas.ink)
        else:
            canvas.line(points[::2] if kind == "spectrum" else points, colour)


def colour_field(canvas: Canvas) -> None:
    """Draws a smooth field or a large matrix in false colours, with a colour bar."""
    chance = canvas.style.chance
    random = np.random.default_rng(chance.getrandbits(32))
    plot = draw_axes(canvas, [], chance.randint(3, 7))
    is_smooth = chance.happens(0.55)
    cells = random.integers(3, 9, 2) if is_smooth else random.integers(8, 40, 2)
    coarse = random.normal(128, 60, cells).clip(0, 255).astype(np.uint8)
    values = cv2.resize(coarse, (160, 160), interpolation=cv2.INTER_CUBIC if is_smooth else cv2.INTER_NEAREST)
    bar = np.repeat(np.arange(255, -1, -4, dtype=np.uint8)[:, None], 4, 1)
    colour_map = chance.choice(_COLOUR_MAPS)
    for pixels, left, share in ((values, 0, 0.9), (bar, 0.95, 0.05)):
        coloured = cv2.applyColorMap(pixels, colour_map)[..., ::-1]
        _draw_image(
            canvas, (plot.left + left * plot.width, plot.top, share * plot.width, plot.height), coloured
        )


def micrograph(canvas: Canvas) -> None:
    """Draws glowing cells or a medical scan on black, or stained tissue, with a scale bar."""
    # One figure's panels are usually of one kind.
    kind = canvas.style.habit("micrographs").choice(["glowing", "glowing", "tissue", "scan"])
    chance = canvas.style.chance
    random = np.random.default_rng(chance.getrandbits(32))
    size = (160, int(np.clip(160 * canvas.height / canvas.width, 16, 320)))

    def noise(cells: int) -> np.ndarray:
        coarse = random.standard_normal((max(2, cells * size[1] // size[0]), cells), np.float32)
        return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)[..., None]

    texture = noise(chance.randint(10, 50)) + 0.6 * noise(5) + 0.3 * noise(80)
    if kind == "glowing":
        pixels = (texture - chance.uniform(0.3, 1.8)).clip(0, 1) * chance.choice(_STAINS)
    elif kind == "tissue":
        stain = chance.choice([(70, 150, 60), (90, 130, 170), (150, 150, 150)])
        pixels = 245 - (0.5 + 0.3 * texture).clip(0, 1.4) * stain
    else:
        rows, columns = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
        radius = np.hypot(rows, columns)[..., None] + 0.05 * noise(4)
        pixels = (radius < 0.85) * (110 + 35 * texture + 110 * (radius > 0.77)) * np.ones(3)
    _draw_image(canvas, (0, 0, canvas.width, canvas.height), pixels.clip(0, 255).astype(np.uint8))
    if chance.happens(0.6):
        y = 0.93 * canvas.height
        canvas.line([(0.75 * canvas.width, y), (0.93 * canvas.width, y)], "#ffffff", 2)


def _draw_image(canvas: Canvas, place: tuple[float, float, float, float], pixels: np.ndarray) -> None:
    if canvas.style.is_grey:
        pixels = pixels.mean(2, keepdims=True).astype(np.uint8).repeat(3, 2)
    canvas.image(*place, np.ascontiguousarray(pixels))


def molecules(canvas: Canvas) -> None:
    """Draws structural formulas: chains of rings with side groups."""
    chance = canvas.style.chance
    bond = min(chance.uniform(8, 13), canvas.height / 6, canvas.width / 9)
    rows = max(1, int(canvas.height / bond / 6))
    for row in range(rows):
        x = 3 * bond
        y = (row + 0.5) * canvas.height / rows
        while x < canvas.width - 3 * bond:
            _draw_ring(canvas, (x, y), bond)
            step = chance.choice([3, 3, 7]) * bond
            if x + step < canvas.width - 3 * bond:
                if step > 3 * bond:
                    canvas.arrow((x + 2.5 * bond, y), (x + 4.5 * bond, y))
                else:
                    canvas.line([(x + bond, y), (x + 2 * bond, y)])
            x += step


def _draw_ring(canvas: Canvas, centre: Point, bond: float) -> None:
    chance = canvas.style.chance
    angles = [corner * math.tau / 6 for corner in range(6)]
    canvas.polygon([point_on_circle(centre, bond, angle) for angle in angles], None, canvas.ink)
    if chance.happens(0.7):
        for start in (0, 2, 4):
            canvas.line([point_on_circle(centre, 0.78 * bond, angle) for angle in angles[start : start + 2]])
    for angle in chance.sample([angles[1], angles[2], angles[4], angles[5]], chance.randint(0, 2)):
        canvas.line([point_on_circle(centre, share * bond, angle) for share in (1, 1.8)])
        group = chance.choice(["OH", "O", "N", "CH3", "Cl", "NH2", "R"])
        canvas.text(*point_on_circle(centre, 2.3 * bond, angle), group, scale=0.7 * bond / canvas.font_size)
