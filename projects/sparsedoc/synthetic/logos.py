"""Logos: an emblem of nested shapes, usually with a name beside it."""

import math

from sparsedoc.synthetic.canvas import Canvas, point_on_circle
from sparsedoc.synthetic.markup import Block, labelled
from sparsedoc.synthetic.style import Style


def logo(style: Style, height: float) -> Block:
    """Returns a logo of this height. Its box holds both the emblem and the name."""
    chance = style.chance
    name = style.words.phrase_within(chance.randint(3, 9)).upper() if chance.happens(0.8) else ""
    colours = style.palette(3)
    name_letters = len(name) * (2 if style.words.script == "han" else 1)
    canvas = Canvas(style, height * (1.2 + 0.5 * name_letters), height)
    for index, colour in enumerate(colours[: chance.randint(1, 3)]):
        _draw_polygon_or_star(canvas, height / 2 * (1 - 0.28 * index), colour)
    canvas.text(
        1.15 * height,
        height / 2,
        name,
        anchor="start",
        scale=0.55 * height / canvas.font_size,
        fill=chance.choice([colours[0], style.ink]),
        attributes="font-weight='bold'",
    )
    return Block(labelled("logo", canvas.to_typst()), height)


def _draw_polygon_or_star(canvas: Canvas, radius: float, colour: str) -> None:
    chance = canvas.style.chance
    centre = (canvas.height / 2, canvas.height / 2)
    corners = chance.choice([3, 4, 6, 10, 30, 30])
    inner_radius = radius * chance.choice([1, 1, 0.5])
    rotation = chance.choice([0, 0.5, 0.25]) * math.pi
    points = []
    for corner in range(corners):
        distance = inner_radius if corner % 2 else radius
        points.append(point_on_circle(centre, distance, rotation + corner * math.tau / corners))
    canvas.polygon(points, colour)
