"""Flow charts, graphs and other drawings. Each public function fills a canvas."""

import itertools
import math

import cv2
import numpy as np

from sparsedoc.synthetic.canvas import Canvas, Point, point_on_circle


def flow_chart(canvas: Canvas) -> None:
    """Draws labelled shapes on a grid, with arrows between some of the neighbours."""
    chance = canvas.style.chance
    em = canvas.font_size
    columns = chance.randint(2, max(2, min(6, int(canvas.width / em / 7))))
    rows = chance.randint(2, max(2, min(6, int(canvas.height / em / 4))))
    cell_width = canvas.width / columns
    cell_height = canvas.height / rows
    half_width = cell_width * chance.uniform(0.28, 0.42)
    half_height = min(cell_height * chance.uniform(0.2, 0.36), 2.5 * em)
    # The diagonal is always taken, so that no chart is empty.
    cells = itertools.product(range(columns), range(rows))
    nodes = [(column, row) for column, row in cells if chance.happens(0.75) or column == row]
    fills: list[str | None] = [None]
    if not chance.happens(0.5):
        fills = [chance.colour((0.65, 0.92), grey=canvas.style.is_grey) for _ in range(3)]
    corner_radius = chance.choice([0, 0, 4])
    if chance.happens(0.3):
        group_width = cell_width * chance.randint(1, columns)
        group_height = cell_height * chance.randint(1, rows)
        canvas.rectangle(0, 0, group_width, group_height, None, canvas.ink, corner_radius)

    for column, row in nodes:
        x = (column + 0.5) * cell_width
        y = (row + 0.5) * cell_height
        _draw_flow_node(canvas, (x, y), half_width, half_height, chance.choice(fills), corner_radius)
        for step_x, step_y in ((1, 0), (0, 1), (chance.choice([-1, 1]), 1)):
            arrow_probability = 0.25 if step_x and step_y else 0.65
            if (column + step_x, row + step_y) in nodes and chance.happens(arrow_probability):
                # An arrow runs between the nodes' edges, not their centres.
                edge_x = 0 if step_y else half_width
                edge_y = half_height if step_y else 0
                end = (x + step_x * cell_width - edge_x, y + step_y * cell_height - edge_y)
                canvas.arrow((x + edge_x, y + edge_y), end)


def _draw_flow_node(
    canvas: Canvas,
    centre: Point,
    half_width: float,
    half_height: float,
    fill: str | None,
    corner_radius: float,
) -> None:
    chance = canvas.style.chance
    em = canvas.font_size
    x, y = centre
    left = x - half_width
    top = y - half_height
    shape = chance.pick({"rectangle": 7, "ellipse": 2, "diamond": 1, "none": 0.7})
    if shape == "rectangle":
        canvas.rectangle(left, top, 2 * half_width, 2 * half_height, fill, canvas.ink, corner_radius)
    elif shape == "ellipse":
        canvas.ellipse(centre, half_width, half_height, fill, canvas.ink)
    elif shape == "diamond":
        canvas.polygon([(left, y), (x, top), (x + half_width, y), (x, y + half_height)], fill, canvas.ink)
    has_two_lines = half_height > 1.3 * em and chance.happens(0.6)
    line_offsets = [-0.55, 0.55] if has_two_lines else [0]
    for offset in line_offsets:
        label = canvas.style.words.phrase_within(chance.uniform(1.5, 3) * half_width / em)
        canvas.text(x, y + offset * em, label)


def graph(canvas: Canvas) -> None:
    """Draws a tree, or fully connected layers of nodes."""
    style = canvas.style
    chance = style.chance
    em = canvas.font_size
    depth = chance.randint(3, 5)
    is_tree = chance.happens(0.6)
    is_horizontal = chance.happens(0.3)
    radius = em * chance.choice([0.25, 0.9, 1.1])
    fill = chance.choice([None, style.tint(), style.accent()])
    has_labels_inside = radius > 0.5 * em

    previous: list[Point] = []
    for level in range(depth):
        if not is_tree:
            count = chance.randint(1, 5)
        elif previous:
            count = min(9, len(previous) + chance.randint(1, 3))
        else:
            count = 1
        nodes = _layer_of_nodes(canvas, count, (level + 0.3) / (depth - 0.4), is_horizontal)
        for index, node in enumerate(nodes):
            x, y = node
            canvas.ellipse(node, radius, radius, fill, canvas.ink)
            if has_labels_inside:
                canvas.text(x, y, style.words.phrase_within(2))
            else:
                canvas.text(x, y + em, style.words.phrase_within(6))
            parents = [previous[index * len(previous) // count]] if is_tree and previous else previous
            for parent in parents:
                angle = math.atan2(y - parent[1], x - parent[0])
                canvas.line([point_on_circle(parent, radius, angle), point_on_circle(node, -radius, angle)])
        previous = nodes


def _layer_of_nodes(canvas: Canvas, count: int, depth_share: float, is_horizontal: bool) -> list[Point]:
    """Returns the centres of a layer's nodes, which are spread a little unevenly across the canvas."""
    shares = [(index + 0.5 + canvas.style.chance.uniform(-0.2, 0.2)) / count for index in range(count)]
    if is_horizontal:
        return [(canvas.width * depth_share, canvas.height * share) for share in shares]
    return [(canvas.width * share, canvas.height * depth_share) for share in shares]


def line_drawing(canvas: Canvas) -> None:
    """Draws outlines with labels, as in a map, a circuit or a sketch of apparatus."""
    chance = canvas.style.chance
    fills: list[str | None] = [None, None]
    if chance.happens(0.5):
        fills += canvas.style.palette(3)
    kinds = chance.sample(["blob", "wire", "rectangle", "ellipse", "arrow"], chance.randint(2, 4))

    def random_point() -> Point:
        return canvas.width * chance.uniform(0.1, 0.9), canvas.height * chance.uniform(0.1, 0.9)

    for _ in range(int(chance.log_uniform(6, 40))):
        start = random_point()
        end = random_point()
        kind = chance.choice(kinds)
        x, y = start
        radius = min(x, y, canvas.width - x, canvas.height - y) * chance.uniform(0.3, 1)
        if kind == "blob":
            canvas.polygon(_blob_outline(canvas, start, radius), chance.choice(fills), canvas.ink)
        elif kind == "wire":
            canvas.line([start, (end[0], y), end], dashed=chance.happens(0.2))
        elif kind == "rectangle":
            canvas.rectangle(x - radius, y - radius / 2, 2 * radius, radius, chance.choice(fills), canvas.ink)
        elif kind == "ellipse":
            canvas.ellipse(start, radius, radius * chance.choice([1, 0.4]), chance.choice(fills), canvas.ink)
        else:
            canvas.arrow(start, end)
        if chance.happens(0.5):
            canvas.text(x, y, canvas.style.words.phrase_within(chance.randint(1, 9)))


def _blob_outline(canvas: Canvas, centre: Point, max_radius: float) -> list[Point]:
    """Returns a ragged outline, like a coast, whose distance from the centre is a random walk."""
    steps = [canvas.style.chance.gauss(0, 0.07) for _ in range(40)]
    shares = list(itertools.accumulate(steps, initial=0.8))
    return [
        point_on_circle(centre, max_radius * min(1, abs(share)), index * math.tau / len(shares))
        for index, share in enumerate(shares)
    ]


def waveforms(canvas: Canvas) -> None:
    """Draws up to four signals, one below another, with no frame or axes."""
    chance = canvas.style.chance
    count = chance.randint(1, 4)
    label_width = chance.choice([0, 5 * canvas.font_size])
    is_square = chance.happens(0.3)
    amplitude = 0.45 * canvas.height / count
    for row in range(count):
        middle = canvas.height * (row + 0.5) / count
        periods = chance.log_uniform(2, 25)
        noise = chance.choice([0, 0.1, 0.4])
        decay = chance.choice([0, 0, 3])
        points = []
        for step in range(201):
            time = step / 200
            value = math.sin(math.tau * periods * time)
            value = math.copysign(0.6, value) if is_square else value + chance.gauss(0, noise)
            value = max(-1, min(1, value * math.exp(-decay * time)))
            points.append((label_width + time * (canvas.width - label_width), middle + amplitude * value))
        canvas.line(points)
        if label_width:
            canvas.text(0, middle, canvas.style.words.phrase_within(6), "start")


def gel(canvas: Canvas) -> None:
    """Draws strips of blurred bands in lanes, as in a western blot."""
    chance = canvas.style.chance
    words = canvas.style.words
    em = canvas.font_size
    lanes = chance.randint(3, 10)
    strips = chance.randint(1, 5)
    background = chance.choice([20, 200, 235])
    width = 0.75 * canvas.width
    strip_spacing = (canvas.height - 2 * em) / strips
    bands_per_lane = 1 + 4 // strips**2
    for lane in range(lanes):
        canvas.text(width * (lane + 0.5) / lanes, 0.7 * em, words.phrase_within(2))
    for strip in range(strips):
        pixels = np.full((60 // strips, 12 * lanes, 3), background, np.uint8)
        for row in chance.sample(range(2, len(pixels) - 3), bands_per_lane):
            for lane in range(lanes):
                shade = chance.uniform(background, 255 - background)
                pixels[row : row + 3, 12 * lane + 2 : 12 * lane + 10] = shade
        top = 2 * em + strip * strip_spacing
        canvas.image(0, top, width, 0.8 * strip_spacing, cv2.GaussianBlur(pixels, (3, 3), 0))
        canvas.text(width + em, top + 0.4 * strip_spacing, words.phrase_within(6), "start")


def screenshot(canvas: Canvas) -> None:
    """Draws a program's window, with a title bar, a toolbar, a side bar and lines of text."""
    style = canvas.style
    chance = style.chance
    em = canvas.font_size
    width = canvas.width
    height = canvas.height
    canvas.ink = "#000000"  # The window is light even on a dark page.
    side_bar = width * chance.uniform(0.15, 0.4)
    canvas.rectangle(0, 0, width, height, chance.colour((0.72, 0.95), grey=True), "#555555")
    canvas.rectangle(0, 0, width, 1.5 * em, style.accent())
    canvas.rectangle(side_bar, 3.4 * em, width - side_bar - em, height - 4.5 * em, "#ffffff", "#777777")
    for icon in range(chance.randint(3, 9)):
        canvas.rectangle(em * (0.5 + 1.4 * icon), 1.9 * em, em, em, chance.colour(grey=style.is_grey))
    panes = [(em, side_bar - em), (side_bar + em, width - side_bar - 3 * em)]
    for row in range(4, int(height / em / 1.3) - 1):
        for left, pane_width in panes:
            if chance.happens(0.6):
                text = style.words.phrase_within(chance.uniform(0.5, 2) * pane_width / em)
                canvas.text(left, 1.3 * em * row, text, "start", scale=0.8)
