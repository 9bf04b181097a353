"""Photographs, logos and signatures."""

import math

import cv2
import numpy as np

from sparsedoc.synthetic.canvas import Canvas, around
from sparsedoc.synthetic.materials import photographs
from sparsedoc.synthetic.style import Block, Style, labelled


def photograph(canvas: Canvas) -> None:
    """A piece of a real one, in changed colours, often with a second one blended into it."""
    chance, scale = canvas.style.chance, min(1.2, 320 / max(canvas.width, canvas.height))
    size = max(4, round(canvas.width * scale)), max(4, round(canvas.height * scale))

    def piece() -> np.ndarray:
        whole = chance.choice(photographs())
        zoom = min(whole.shape[1] / size[0], whole.shape[0] / size[1]) * chance.uniform(0.4, 1)
        rows, columns = max(1, int(size[1] * zoom)), max(1, int(size[0] * zoom))
        top, left = chance.randint(0, whole.shape[0] - rows), chance.randint(0, whole.shape[1] - columns)
        pixels = cv2.resize(whole[top : top + rows, left : left + columns], size)[
            :, :: chance.choice([1, -1])
        ]
        pixels = pixels[..., chance.sample(range(3), 3)] if chance.happens(0.4) else pixels
        return (pixels.astype(np.float32) / 255) ** chance.skewed(0.4, 1.4)

    pixels = piece()
    if chance.happens(0.5):
        patches = np.array([[chance.uniform(-3, 4) for _ in range(4)] for _ in range(4)], np.float32)
        share = cv2.resize(patches, size, interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]
        pixels = pixels * share + piece() * (1 - share)
    if canvas.style.is_grey:
        pixels = pixels.mean(2, keepdims=True).repeat(3, 2)
    canvas.pixels(0, 0, canvas.width, canvas.height, (255 * pixels).astype(np.uint8))


def logo(style: Style, height: float) -> Block:
    chance = style.chance
    name, colours = (
        style.words.fitting(chance.randint(3, 9)).upper() if chance.happens(0.8) else "",
        style.palette(3),
    )
    canvas, centre = (
        Canvas(style, height * (1.2 + 0.5 * len(name) * (2 if style.words.script == "han" else 1)), height),
        (height / 2, height / 2),
    )
    for index, colour in enumerate(colours[: chance.randint(1, 3)]):
        corners, spike, turn = (
            chance.choice([3, 4, 6, 10, 30, 30]),
            chance.choice([1, 1, 0.5]),
            chance.choice([0, 0.5, 0.25]) * math.pi,
        )
        radius = height / 2 * (1 - 0.28 * index)
        canvas.polygon(
            [
                around(centre, radius * (spike if step % 2 else 1), turn + step * math.tau / corners)
                for step in range(corners)
            ],
            colour,
        )
    canvas.text(
        1.15 * height,
        height / 2,
        name,
        "start",
        0.55 * height / canvas.letters,
        chance.choice([colours[0], style.ink]),
        "font-weight='bold'",
    )
    return Block(labelled("logo", canvas.code()), height)


def signature(style: Style, width: float) -> Block:
    chance = style.chance
    canvas = Canvas(style, min(0.9 * width, chance.uniform(70, 160)), chance.uniform(24, 50))
    count, slant = chance.randint(14, 34), chance.uniform(0, 0.5)
    ink = chance.choice([style.ink, style.ink, "#1a3399"])
    knots = []
    for index in range(count):
        rise = (-1) ** index * (
            chance.uniform(0.5, 1) if index < 3 or chance.happens(0.2) else chance.uniform(0, 0.3)
        )
        along = 0.1 + 0.75 * (index + chance.uniform(-1.8, 1.8)) / count
        knots.append(
            (canvas.width * along + slant * rise * canvas.height / 2, canvas.height * (0.5 - 0.42 * rise))
        )
    points = cv2.resize(np.array([knots], np.float32), (8 * count, 1), interpolation=cv2.INTER_CUBIC)[
        0
    ].tolist()
    canvas.line(points, ink, chance.uniform(0.7, 1.3) / canvas.weight)
    if chance.happens(0.4):
        canvas.line([points[-1], (canvas.width * chance.uniform(0.1, 0.4), canvas.height * 0.85)], ink)
    rule = "#line(length: 10em, stroke: 0.5pt)" if chance.happens(0.4) else ""
    words = style.words
    body = (
        f"#set block(spacing: 0.3em)\n#block[{words.phrase(2, 3)},]\n"
        f"{labelled('signature', canvas.code())}{rule}#block[{words.title(2, 3)} \\ {words.phrase(1, 3)}]"
    )
    return Block(
        f"#align({chance.choice(['left', 'left', 'right'])}, block(breakable: false)[{body}])",
        canvas.height + 4 * style.line,
    )
