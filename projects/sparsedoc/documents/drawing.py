"""Pages with their boxes drawn on, for people to look at."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sparsedoc.documents.images import Size
from sparsedoc.documents.resizing import fitted_size, resize
from sparsedoc.errors import InputError
from sparsedoc.files import atomic_file

_COLOURS = ("#d1495b", "#00798c", "#b97a00", "#30638e", "#6a4c93", "#2e7d32", "#c2185b", "#5d4037")
_CELL = 560
_GAP = 8


def draw_boxes(
    pixels: np.ndarray, page: Size, boxes: Iterable[tuple[Sequence[float], int, str]]
) -> Image.Image:
    """A thumbnail with each (xyxy box in the units of `page`, class index, caption) drawn on it."""
    size = fitted_size(page, _CELL, _CELL)
    thumbnail = Image.fromarray(resize(pixels, size))
    pen, font = ImageDraw.Draw(thumbnail), ImageFont.load_default(12)
    for box, label, caption in boxes:
        corners = [edge * size.width / page.width for edge in box]
        colour, anchor = _COLOURS[label % len(_COLOURS)], (corners[0] + 2, max(corners[1] - 14, 0))
        pen.rectangle(corners, outline=colour, width=2)
        pen.rectangle(pen.textbbox(anchor, caption, font), fill=colour, outline=colour, width=2)
        pen.text(anchor, caption, fill="white", font=font)
    return thumbnail


def sheet_format(path: Path) -> str:
    kind = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(path.suffix.lower())
    if kind is None:
        raise InputError(f"{path}: a contact sheet's name must end in .png or .jpg")
    return kind


def save_contact_sheet(thumbnails: Sequence[Image.Image], path: Path, columns: int = 4) -> None:
    columns = min(columns, len(thumbnails))
    width, height = (max(sides) + _GAP for sides in zip(*(page.size for page in thumbnails), strict=True))
    rows = math.ceil(len(thumbnails) / columns)
    sheet = Image.new("RGB", (columns * width + _GAP, rows * height + _GAP), "#666666")
    for index, thumbnail in enumerate(thumbnails):
        sheet.paste(thumbnail, (_GAP + index % columns * width, _GAP + index // columns * height))
    with atomic_file(path) as file:
        sheet.save(file, sheet_format(path))
