"""Flow charts, graphs and line drawings. Each function fills a canvas."""

import itertools
import math

import cv2
import numpy as np

from sparsedoc.synthetic.canvas import Canvas, Point, around


def flow_chart(canvas: Canvas) -> None:
    chance, unit = canvas.style.chance, canvas.letters
    columns, rows = (
        chance.randint(least, max(least, min(6, int(side / unit / need))))
        for least, side, need in ((2, canvas.width, 7), (2, canvas.height, 4))
    )
    across, down = canvas.width / columns, canvas.height / rows
    half = across * chance.uniform(0.28, 0.42), min(down * chance.uniform(0.2, 0.36), 2.5 * unit)
    places = [
        place
        for place in itertools.product(range(columns), range(rows))
        if chance.happens(0.75) or place[0] == place[1]
    ]
    fills = (
        [None]
        if chance.happens(0.5)
        else [chance.colour((0.65, 0.92), grey=canvas.style.is_grey) for _ in range(3)]
    )
    radius = chance.choice([0, 0, 4])
    if chance.happens(0.3):
        canvas.box(
            0,
            0,
            across * chance.randint(1, columns),
            down * chance.randint(1, rows),
            None,
            canvas.ink,
            radius,
        )
    for column, row in places:
        x, y, fill = (column + 0.5) * across, (row + 0.5) * down, chance.choice(fills)
        shape = chance.pick({"box": 7, "oval": 2, "diamond": 1, "none": 0.7})
        if shape == "box":
            canvas.box(x - half[0], y - half[1], 2 * half[0], 2 * half[1], fill, canvas.ink, radius)
        elif shape == "oval":
            canvas.oval(x, y, *half, fill, canvas.ink)
        elif shape == "diamond":
            canvas.polygon(
                [(x - half[0], y), (x, y - half[1]), (x + half[0], y), (x, y + half[1])], fill, canvas.ink
            )
        for offset in (-0.55, 0.55) if half[1] > 1.3 * unit and chance.happens(0.6) else (0,):
            canvas.text(
                x, y + offset * unit, canvas.style.words.fitting(chance.uniform(1.5, 3) * half[0] / unit)
            )
        for right, below in ((1, 0), (0, 1), (chance.choice([-1, 1]), 1)):
            if (column + right, row + below) in places and chance.happens(0.25 if right and below else 0.65):
                reach = (0, half[1]) if below else (half[0], 0)
                canvas.arrow(
                    (x + reach[0], y + reach[1]), (x + right * across - reach[0], y + below * down - reach[1])
                )


def graph(canvas: Canvas) -> None:
    """A tree, or layers of nodes."""
    chance, unit = canvas.style.chance, canvas.letters
    depth, is_tree, is_lying = chance.randint(3, 5), chance.happens(0.6), chance.happens(0.3)
    radius, fill = (
        unit * chance.choice([0.25, 0.9, 1.1]),
        chance.choice([None, canvas.style.tint(), canvas.style.accent()]),
    )
    above: list[Point] = []
    for level in range(depth):
        count = min(9, len(above) + chance.randint(1, 3) if above else 1) if is_tree else chance.randint(1, 5)
        shares = [
            ((index + 0.5 + chance.uniform(-0.2, 0.2)) / count, (level + 0.3) / (depth - 0.4))
            for index in range(count)
        ]
        nodes = [
            (canvas.width * (y if is_lying else x), canvas.height * (x if is_lying else y)) for x, y in shares
        ]
        for index, node in enumerate(nodes):
            canvas.oval(*node, radius, radius, fill, canvas.ink)
            canvas.text(
                node[0],
                node[1] + (0 if radius > 0.5 * unit else unit),
                canvas.style.words.fitting(2 if radius > 0.5 * unit else 6),
            )
            for parent in [above[index * len(above) // count]] if is_tree and above else above:
                angle = math.atan2(node[1] - parent[1], node[0] - parent[0])
                canvas.line([around(parent, radius, angle), around(node, -radius, angle)])
        above = nodes


def drawing(canvas: Canvas) -> None:
    """Outlines with labels, as in a map, a circuit or a sketch of apparatus."""
    chance, width, height = canvas.style.chance, canvas.width, canvas.height
    fills = [None, None, *(canvas.style.palette(3) if chance.happens(0.5) else [])]
    kinds = chance.sample(["blob", "wire", "box", "circle", "arrow"], chance.randint(2, 4))

    def place() -> Point:
        return width * chance.uniform(0.1, 0.9), height * chance.uniform(0.1, 0.9)

    for _ in range(int(chance.skewed(6, 40))):
        (x, y), end, kind = place(), place(), chance.choice(kinds)
        reach = min(x, y, width - x, height - y) * chance.uniform(0.3, 1)
        if kind == "blob":
            radii = itertools.accumulate((chance.gauss(0, 0.07) for _ in range(40)), initial=0.8)
            canvas.polygon(
                [
                    around((x, y), reach * min(1, abs(radius)), step * math.tau / 41)
                    for step, radius in enumerate(radii)
                ],
                chance.choice(fills),
                canvas.ink,
            )
        elif kind == "wire":
            canvas.line([(x, y), (end[0], y), end], dashed=chance.happens(0.2))
        elif kind == "box":
            canvas.box(x - reach, y - reach / 2, 2 * reach, reach, chance.choice(fills), canvas.ink)
        elif kind == "circle":
            canvas.oval(x, y, reach, reach * chance.choice([1, 0.4]), chance.choice(fills), canvas.ink)
        else:
            canvas.arrow((x, y), end)
        if chance.happens(0.5):
            canvas.text(x, y, canvas.style.words.fitting(chance.randint(1, 9)))


def traces(canvas: Canvas) -> None:
    """Waveforms with no frame or axes."""
    chance, count = canvas.style.chance, canvas.style.chance.randint(1, 4)
    start, is_square = chance.choice([0, 5 * canvas.letters]), chance.happens(0.3)
    for row in range(count):
        middle, reach = canvas.height * (row + 0.5) / count, 0.45 * canvas.height / count
        turns, noise, decay = chance.skewed(2, 25), chance.choice([0, 0.1, 0.4]), chance.choice([0, 0, 3])
        points = []
        for share in (step / 200 for step in range(201)):
            wave = math.sin(math.tau * turns * share)
            wave = math.copysign(0.6, wave) if is_square else wave + chance.gauss(0, noise)
            rise = reach * max(-1, min(1, wave * math.exp(-decay * share)))
            points.append((start + share * (canvas.width - start), middle + rise))
        canvas.line(points)
        if start:
            canvas.text(0, middle, canvas.style.words.fitting(6), "start")


def gel(canvas: Canvas) -> None:
    """Strips of bands in lanes, as in a blot."""
    chance, unit = canvas.style.chance, canvas.letters
    lanes, strips, backing = chance.randint(3, 10), chance.randint(1, 5), chance.choice([20, 200, 235])
    width, pitch = 0.75 * canvas.width, (canvas.height - 2 * unit) / strips
    for lane in range(lanes):
        canvas.text(width * (lane + 0.5) / lanes, 0.7 * unit, canvas.style.words.fitting(2))
    for strip in range(strips):
        pixels, top = np.full((60 // strips, 12 * lanes, 3), backing, np.uint8), 2 * unit + strip * pitch
        for row in chance.sample(range(2, len(pixels) - 3), 1 + 4 // strips**2):
            for lane in range(lanes):
                pixels[row : row + 3, 12 * lane + 2 : 12 * lane + 10] = chance.uniform(backing, 255 - backing)
        canvas.pixels(0, top, width, 0.8 * pitch, cv2.GaussianBlur(pixels, (3, 3), 0))
        canvas.text(width + unit, top + 0.4 * pitch, canvas.style.words.fitting(6), "start")


def screenshot(canvas: Canvas) -> None:
    chance, unit, width, height = canvas.style.chance, canvas.letters, canvas.width, canvas.height
    canvas.ink, side = "#000000", width * chance.uniform(0.15, 0.4)
    canvas.box(0, 0, width, height, chance.colour((0.72, 0.95), grey=True), "#555555")
    canvas.box(0, 0, width, 1.5 * unit, canvas.style.accent())
    canvas.box(side, 3.4 * unit, width - side - unit, height - 4.5 * unit, "#ffffff", "#777777")
    for index in range(chance.randint(3, 9)):
        canvas.box(
            unit * (0.5 + 1.4 * index), 1.9 * unit, unit, unit, chance.colour(grey=canvas.style.is_grey)
        )
    for row in range(4, int(height / unit / 1.3) - 1):
        for left, room in ((unit, side - unit), (side + unit, width - side - 3 * unit)):
            if chance.happens(0.6):
                canvas.text(
                    left,
                    1.3 * unit * row,
                    canvas.style.words.fitting(chance.uniform(0.5, 2) * room / unit),
                    "start",
                    0.8,
                )
