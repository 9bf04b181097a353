"""A page with its objects' order and links drawn on."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sparsedoc.documents.drawing import class_colour
from sparsedoc.documents.geometry import box_centres
from sparsedoc.documents.images import Picture
from sparsedoc.documents.resizing import fitted
from sparsedoc.schema.result import PageObject

_PATH_COLOUR = "#00000050"


def draw_layout(
    picture: Picture, objects: Sequence[PageObject], classes: Sequence[str], side: int
) -> Image.Image:
    """Returns the page `side` pixels long, with a path through its objects' ids and a line for each link.

    The classes are named once, in a key, because a name on each box would hide the text.
    """
    drawing = Image.fromarray(fitted(picture, side, side))
    boxes = np.array([item.box for item in objects]) * (
        (drawing.width / picture.width, drawing.height / picture.height) * 2
    )
    colours = [class_colour(classes.index(item.label)) for item in objects]
    size = max(10, side // 90)
    pen = ImageDraw.Draw(drawing, "RGBA")
    badges = (boxes[:, :2] + (-size, size / 2)).clip(size)
    pen.line(badges.ravel().tolist(), _PATH_COLOUR, 2)
    box_of = {item.id: box for item, box in zip(objects, boxes, strict=True)}
    for item, box, colour in zip(objects, boxes, colours, strict=True):
        pen.rectangle(box.tolist(), outline=colour, width=max(size // 6, 1))
        for target in (box_of[link.target] for link in item.links if link.target in box_of):
            _draw_link(pen, box, target, colour, size)
    font = ImageFont.load_default(size)
    for item, badge, colour in zip(objects, badges.tolist(), colours, strict=True):
        _draw_tag(pen, badge, str(item.id), colour, font, "mm")
    _draw_key(pen, dict(zip((item.label for item in objects), colours, strict=True)), drawing.width, size)
    return drawing


def _draw_link(
    pen: ImageDraw.ImageDraw, source: np.ndarray, target: np.ndarray, colour: str, size: int
) -> None:
    """Draws a line from the edge of one box to a dot just inside the other."""
    source_centre, target_centre = box_centres(np.array([source, target]))
    end = source_centre.clip(
        np.minimum(target[:2] + size, target_centre), np.maximum(target[2:] - size, target_centre)
    )
    start = end.clip(source[:2], source[2:])
    pen.line([*start, *end], colour, max(size // 4, 1))
    pen.circle(end.tolist(), size / 2.5, colour)


def _draw_key(pen: ImageDraw.ImageDraw, colours: dict[str, str], width: int, size: int) -> None:
    font = ImageFont.load_default(size)
    left = top = size / 2
    for label, colour in colours.items():
        length = font.getlength(label)
        if left + length > width:
            left = size / 2
            top += 1.6 * size
        _draw_tag(pen, (left, top), label, colour, font, "la")
        left += length + size


def _draw_tag(
    pen: ImageDraw.ImageDraw,
    point: Sequence[float],
    text: str,
    colour: str,
    font: ImageFont.FreeTypeFont | ImageFont.ImageFont,
    anchor: str,
) -> None:
    x, y = point
    left, top, right, bottom = pen.textbbox((x, y), text, font, anchor)
    pen.rectangle((left - 2, top - 2, right + 2, bottom + 2), colour)
    pen.text((x, y), text, "white", font, anchor)
