"""Pages with their boxes drawn on, for people to look at."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from sparsedoc.common.errors import InputError
from sparsedoc.common.files import atomic_file
from sparsedoc.documents.images import Picture
from sparsedoc.documents.resizing import fitted

_COLOURS = ("#d1495b", "#00798c", "#b97a00", "#30638e", "#6a4c93", "#2e7d32", "#c2185b", "#5d4037")
_CELL = 560
_GAP = 8


def draw_boxes(
    picture: Picture, boxes: Iterable[tuple[Sequence[float], int, str]], side: int = _CELL
) -> Image.Image:
    """The page at most `side` pixels long, with each (xyxy box, class index, caption) drawn on it."""
    drawing = Image.fromarray(fitted(picture, side, side))
    scale = (drawing.width / picture.width, drawing.height / picture.height) * 2
    letters = max(12, side // 70)
    pen, font = ImageDraw.Draw(drawing), ImageFont.load_default(letters)
    for box, label, caption in boxes:
        corners = [edge * factor for edge, factor in zip(box, scale, strict=True)]
        colour, anchor = _COLOURS[label % len(_COLOURS)], (corners[0] + 2, max(corners[1] - letters - 2, 0))
        pen.rectangle(corners, outline=colour, width=letters // 5)
        left, top, right, bottom = pen.textbbox(anchor, caption, font)
        pen.rectangle((left - 2, top - 2, right + 2, bottom + 2), fill=colour)
        pen.text(anchor, caption, fill="white", font=font)
    return drawing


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
