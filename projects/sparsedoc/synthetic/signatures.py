"""Signatures, with the printed lines that stand around them in a letter."""

import cv2
import numpy as np

from sparsedoc.synthetic.canvas import Canvas
from sparsedoc.synthetic.markup import Block, labelled, labelled_text
from sparsedoc.synthetic.style import Style


def signature(style: Style, width: float) -> Block:
    """Returns a closing phrase, a signature and a printed name. Only the signature is in the box."""
    chance = style.chance
    words = style.words
    canvas = Canvas(style, min(0.9 * width, chance.uniform(70, 160)), chance.uniform(24, 50))
    _draw_scribble(canvas)
    rule = "#line(length: 10em, stroke: 0.5pt)" if chance.happens(0.4) else ""
    closing = labelled_text("text", f"{words.phrase(2, 3)},")
    name = labelled_text("caption", f"{words.title(2, 3)} \\ {words.phrase(1, 3)}")
    scribble = labelled("signature", canvas.to_typst())
    body = f"#set block(spacing: 0.3em)\n#block[{closing}]\n{scribble}{rule}#block[{name}]"
    alignment = chance.choice(["left", "left", "right"])
    markup = f"#align({alignment}, block(breakable: false)[{body}])"
    return Block(markup, canvas.height + 4 * style.line_height)


def _draw_scribble(canvas: Canvas) -> None:
    """Draws a smooth line that swings up and down from left to right, and is tallest at its start."""
    chance = canvas.style.chance
    count = chance.randint(14, 34)
    slant = chance.uniform(0, 0.5)
    ink = chance.choice([canvas.ink, canvas.ink, "#1a3399"])
    knots = []
    for index in range(count):
        is_tall = index < 3 or chance.happens(0.2)
        swing = chance.uniform(0.5, 1) if is_tall else chance.uniform(0, 0.3)
        rise = -swing if index % 2 else swing
        progress = 0.1 + 0.75 * (index + chance.uniform(-1.8, 1.8)) / count
        x = canvas.width * progress + slant * rise * canvas.height / 2
        y = canvas.height * (0.5 - 0.42 * rise)
        knots.append((x, y))
    # Enlarging the knots as an image of one row interpolates a cubic curve through them.
    curve = cv2.resize(np.array([knots], np.float32), (8 * count, 1), interpolation=cv2.INTER_CUBIC)
    points = curve[0].tolist()
    canvas.line(points, ink, chance.uniform(0.7, 1.3) / canvas.stroke_width)
    if chance.happens(0.4):
        flourish_end = (canvas.width * chance.uniform(0.1, 0.4), canvas.height * 0.85)
        canvas.line([points[-1], flourish_end], ink)
