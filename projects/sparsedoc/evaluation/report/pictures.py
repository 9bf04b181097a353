"""Pages as embedded thumbnails, for the template to draw boxes over."""

import base64
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from dataset_registry import Dataset
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Size
from sparsedoc.documents.labelled import read_labelled_page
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
    """Returns a page's name, size and image. The image is empty where the file cannot be read."""
    reference = dataset.pages.files[page]
    size = Size(*dataset.pages.sizes[page].tolist())
    image = ""
    with suppress(InputError):  # Detections can be scored without images.
        if size.width:
            image = _data_url(read_labelled_page(reference, size, _SIDE // 2).pixels, size)
    return {
        "name": Path(reference).name,
        "width": max(size.width, 1),
        "height": max(size.height, 1),
        "image": image,
    }


def _data_url(pixels: np.ndarray, size: Size) -> str:
    small = resize(pixels, fitted_size(size, _SIDE, _SIDE))
    _, content = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 65])
    return "data:image/jpeg;base64," + base64.b64encode(content.tobytes()).decode()
