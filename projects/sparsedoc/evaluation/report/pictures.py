"""Pages as embedded thumbnails, for the template to draw boxes over."""

import base64
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from dataset_registry import Dataset
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Size, read_image
from sparsedoc.documents.resizing import fitted_size, resize

_SIDE = 640


class Refinement(NamedTuple):
    """Sparse R-CNN's proposals on one page."""

    dataset: str
    page: int
    boxes: np.ndarray  # (1 + stages, proposals, 4) xyxy in the page's pixels; the starting boxes first
    is_detection: np.ndarray  # (proposals,) whether it ends above its class's threshold
    drawn: int  # The first so many are drawn from the page, and the rest are learned.


def thumbnail(dataset: Dataset, page: int) -> dict[str, Any]:
    """Its `image` is empty where the file cannot be read: detections can be scored without images."""
    path, size = Path(dataset.pages.files[page]), Size(*dataset.pages.sizes[page].tolist())
    picture = {"name": path.name, "width": max(size.width, 1), "height": max(size.height, 1), "image": ""}
    try:
        pixels = (
            resize(read_image(path, size, _SIDE // 2).pixels, fitted_size(size, _SIDE, _SIDE))
            if size.width
            else None
        )
    except InputError:
        pixels = None
    if pixels is not None:
        _, content = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 65])
        picture["image"] = "data:image/jpeg;base64," + base64.b64encode(content.tobytes()).decode()
    return picture
