"""Showing a model a part of a page."""

from collections.abc import Sequence

import numpy as np

from sparsedoc.documents.geometry import transform_boxes, upright_matrix
from sparsedoc.documents.images import Picture, Size
from sparsedoc.documents.resizing import fitted_size, resize
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.analysis.ink import paper_shade
from sparsedoc.pipeline.state import Look
from sparsedoc.schema.result import PageObject


def detect_in(runtime: Runtime, picture: Picture, look: Look) -> Detections:
    """Returns the model's top detections in a look's window, in the page's coordinates."""
    whole = (0, 0, picture.width, picture.height)
    if look == Look(whole, whole):
        return runtime.detect(picture)
    upright = upright_matrix(look.rotation)
    ((left, top, right, bottom),) = transform_boxes(np.array([look.canvas]), upright)
    pixels = np.ascontiguousarray(np.rot90(_canvas_pixels(runtime, picture, look), look.rotation // 90))
    found = runtime.detect(Picture(pixels, right - left, bottom - top))
    boxes = transform_boxes(found.boxes + (left, top) * 2, upright.T)
    boxes = boxes.clip(look.window[:2] * 2, look.window[2:] * 2)
    return found._replace(boxes=boxes).take((boxes[:, 2:] > boxes[:, :2]).all(1))


def _canvas_pixels(runtime: Runtime, picture: Picture, look: Look) -> np.ndarray:
    """Returns the canvas at the size at which the model sees it, not yet turned."""
    page = np.array((picture.width, picture.height))
    canvas = np.reshape(look.canvas, (2, 2))
    window = np.reshape(look.window, (2, 2))
    proportions = Size(*np.ceil((canvas[1] - canvas[0]) / page * picture.proportions).astype(int).tolist())
    size = fitted_size(proportions, runtime.card.short_side, runtime.card.long_limit)
    source = picture.pixels[_slices(window / page, picture.pixels.shape)]
    pixels = np.empty((size.height, size.width, 3), np.uint8)
    pixels[:] = np.tile(paper_shade(source), (size.width, 1))
    target = pixels[_slices((window - canvas[0]) / (canvas[1] - canvas[0]), pixels.shape)]
    target[:] = resize(source, Size(target.shape[1], target.shape[0]))
    return pixels


def _slices(shares: np.ndarray, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """Returns the rows and columns, at least one each, between (2, 2) corners given as shares of an array."""
    sides = np.array(shape[1::-1])
    start = np.minimum((shares[0] * sides).round().astype(int), sides - 1)
    end = np.maximum((shares[1] * sides).round().astype(int), start + 1)
    return slice(start[1], end[1]), slice(start[0], end[0])


def as_objects(found: Detections, classes: Sequence[str], rotation: int) -> list[PageObject]:
    """Returns detections as records."""
    rows = zip(*(column.tolist() for column in found), strict=True)
    return [PageObject(classes[label], score, tuple(box), rotation) for box, score, label in rows]
