"""Levelling a skewed scan for the other stages, and putting their boxes back afterwards."""

from dataclasses import replace

import cv2
import numpy as np

from sparsedoc.documents.geometry import transform_boxes
from sparsedoc.documents.images import Picture
from sparsedoc.documents.resizing import resize
from sparsedoc.documents.text_layer import TextLayer
from sparsedoc.pipeline.analysis.ink import paper_shade
from sparsedoc.pipeline.analysis.skew import skew_angle
from sparsedoc.pipeline.state import PageState

_LEAST_SKEW = 0.6  # degrees
_SPARE_MARGINS = 0.06  # The share of the short side that may swing out of sight.


def straighten(page: PageState) -> PageState:
    """Turns a page whose lines slope until they are level. `orient` has told which way they run."""
    if page.text is not None and len(page.text.rules) and not page.text.characters.directions.any():
        return page  # It was drawn level, not scanned.
    is_sideways = page.looks[0].rotation % 180 == 90
    angle = skew_angle(
        cv2.rotate(page.grey.pixels, cv2.ROTATE_90_CLOCKWISE) if is_sideways else page.grey.pixels
    )
    if abs(angle) < _LEAST_SKEW:
        return page
    picture = page.picture
    matrix = _turning(picture, angle, picture.width, picture.height)
    level = PageState.from_picture(_turned(picture, angle))
    read_larger = page.read_larger
    return replace(
        page,
        picture=level.picture,
        grey=level.grey,
        text=page.text and _moved(page.text, matrix),
        samples=page.samples._replace(points=page.samples.points @ matrix[:2, :2].T + matrix[:2, 2]),
        to_given=np.linalg.inv(matrix),
        read_larger=read_larger and (lambda factor: _turned(read_larger(factor), angle)),
    )


def restore(page: PageState) -> PageState:
    """Gives each object the upright box around it on the page as given."""
    if page.to_given is None or not page.objects:
        return page
    boxes = transform_boxes(np.array([item.box for item in page.objects]), page.to_given)
    boxes = boxes.clip(0, page.box[2:] * 2)
    objects = (replace(item, box=tuple(box)) for item, box in zip(page.objects, boxes.tolist(), strict=True))
    return replace(page, objects=tuple(objects), to_given=None)


def _turning(picture: Picture, angle: float, width: float, height: float) -> np.ndarray:
    """Returns the (3, 3) matrix that levels a picture, in units that make it `width` by `height`.

    The page also shrinks where more than its margins would swing out of that size.
    """
    size = picture.proportions
    swing = abs(np.sin(np.radians(angle))) * max(size) / min(size)
    shrink = 1 / (1 + max(swing - _SPARE_MARGINS, 0))
    turning = np.vstack(
        [cv2.getRotationMatrix2D((size.width / 2, size.height / 2), angle, shrink), (0, 0, 1)]
    )
    to_units = np.diag([width / size.width, height / size.height, 1])
    return to_units @ turning @ np.linalg.inv(to_units)


def _turned(picture: Picture, angle: float) -> Picture:
    """Returns the picture levelled, with paper in the corners that swing into sight."""
    size = picture.proportions
    pixels = cv2.warpAffine(
        resize(picture.pixels, size),
        _turning(picture, angle, *size)[:2],
        size,
        borderValue=paper_shade(picture.pixels).tolist(),
    )
    return Picture(pixels, picture.width, picture.height)


def _moved(text: TextLayer, matrix: np.ndarray) -> TextLayer:
    characters = text.characters._replace(boxes=transform_boxes(text.characters.boxes, matrix))
    return text._replace(characters=characters, rules=transform_boxes(text.rules, matrix))
