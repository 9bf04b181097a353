"""Black line drawings of patents and manuals: machine parts with reference numbers."""

import math

from sparsedoc.synthetic.canvas import Canvas, Point, point_on_circle


def machine_part(canvas: Canvas) -> None:
    """Draws overlapping solids in outline, and numbers with lines that lead to them."""
    chance = canvas.style.chance
    paper = None if canvas.style.is_dark else "#ffffff"
    slant = chance.choice([0, 0.3, 0.5])
    anchors = []
    for index in range(chance.randint(4, 16)):
        share = 0.3 / (1 + 0.25 * index)
        half_width = canvas.width * share * chance.uniform(0.4, 1)
        half_height = canvas.height * share * chance.uniform(0.4, 1)
        x = canvas.width * (0.5 + chance.uniform(-1, 1) * (0.35 - share))
        y = canvas.height * (0.5 + chance.uniform(-1, 1) * (0.37 - share))
        anchors.append((x, y))
        if chance.happens(0.35):
            radius = min(half_width, half_height)
            for ring in range(chance.randint(1, 3)):
                ring_radius = radius * (1 - 0.25 * ring)
                canvas.ellipse((x, y), ring_radius * (1 - slant), ring_radius, paper, canvas.ink)
        else:
            _draw_cuboid(canvas, (x - half_width, y - half_height), 2 * half_width, 2 * half_height, slant)
    first_number = chance.choice([1, 10, 100, 200])
    for index, (x, y) in enumerate(anchors):
        angle = math.tau * (index + chance.random() / 2) / len(anchors)
        end_x = canvas.width * (0.5 + 0.41 * math.cos(angle))
        end_y = canvas.height * (0.5 + 0.4 * math.sin(angle))
        canvas.line([(x, y), (end_x, end_y)], weight=0.6)
        label_x, label_y = point_on_circle((end_x, end_y), canvas.font_size, angle)
        canvas.text(label_x, label_y, str(first_number + 2 * index))


def _draw_cuboid(canvas: Canvas, corner: Point, width: float, height: float, slant: float) -> None:
    chance = canvas.style.chance
    paper = None if canvas.style.is_dark else "#ffffff"
    left, top = corner
    right = left + width
    depth = slant * min(width, height)
    canvas.rectangle(left, top, width, height, paper, canvas.ink, 0 if slant else chance.choice([0, 4]))
    if slant:
        back = (right + depth, top - depth)
        canvas.polygon([corner, (left + depth, top - depth), back, (right, top)], paper, canvas.ink)
        side = [(right, top), back, (right + depth, top + height - depth), (right, top + height)]
        canvas.polygon(side, paper, canvas.ink)
    elif chance.happens(0.4):  # Hatching marks a section.
        for step in range(int(width / 5) - 1):
            canvas.line([(left + 5 * step, top + height), (left + 5 * step + 8, top)], weight=0.4)


def warning_sign(canvas: Canvas) -> None:
    """Draws a triangle with an exclamation mark in it."""
    corners = [(0, canvas.height), (canvas.width / 2, 0), (canvas.width, canvas.height)]
    canvas.polygon(corners, canvas.style.chance.choice([None, "#ffd21e"]), canvas.ink)
    scale = 0.65 * canvas.height / canvas.font_size
    canvas.text(canvas.width / 2, 0.62 * canvas.height, "!", scale=scale, attributes="font-weight='bold'")
