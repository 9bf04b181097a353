"""Pages with their boxes drawn on, for people to look at."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from sparsedoc.common.errors import InputError
from sparsedoc.common.files import atomic_file
from sparsedoc.documents.images import Picture
from sparsedoc.documents.resizing import fitted

# Dark enough for white lettering, and far enough apart to tell on a thin line.
_COLOURS = (
    *("#d1495b", "#00798c", "#b97a00", "#2e9e32", "#8e24aa", "#6d3b1f"),
    *("#111111", "#858585", "#1f4fe0", "#f02fc2", "#ff5a00", "#1a237e"),
)
_THUMBNAIL_SIDE = 560
_GAP = 8
_SHEET_MARK = "Contact sheet drawn by sparsedoc"
_SHEET_BACKGROUND = "#666666"


def class_colour(index: int) -> str:
    """Returns the colour in which a class is drawn."""
    return _COLOURS[index % len(_COLOURS)]


def draw_boxes(
    picture: Picture, boxes: Iterable[tuple[Sequence[float], int, str]], side: int = _THUMBNAIL_SIDE
) -> Image.Image:
    """Returns the page `side` pixels long, with each (xyxy box, class index, caption) drawn on it."""
    drawing = Image.fromarray(fitted(picture, side, side))
    scale = (drawing.width / picture.width, drawing.height / picture.height) * 2
    font_size = max(12, side // 70)
    font = ImageFont.load_default(font_size)
    pen = ImageDraw.Draw(drawing)
    for box, label, caption in boxes:
        corners = [edge * factor for edge, factor in zip(box, scale, strict=True)]
        colour = class_colour(label)
        anchor = (corners[0] + 2, max(corners[1] - font_size - 2, 0))
        pen.rectangle(corners, outline=colour, width=font_size // 5)
        left, top, right, bottom = pen.textbbox(anchor, caption, font)
        pen.rectangle((left - 2, top - 2, right + 2, bottom + 2), fill=colour)
        pen.text(anchor, caption, fill="white", font=font)
    return drawing


def sheet_format(path: Path) -> str:
    """Returns Pillow's name for the format that a contact sheet's file name asks for."""
    kind = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(path.suffix.lower())
    if kind is None:
        raise InputError(f"{path}: a contact sheet's name must end in .png or .jpg")
    return kind


def save_contact_sheet(thumbnails: Sequence[Image.Image], path: Path, columns: int = 4) -> None:
    """Writes the thumbnails as a grid. The caller has checked that `path` may be replaced."""
    with atomic_file(path) as file:
        write_contact_sheet(thumbnails, file, sheet_format(path), columns)


def write_contact_sheet(thumbnails: Sequence[Image.Image], file: BinaryIO, kind: str, columns: int) -> None:
    """Writes the thumbnails as a grid to an open file, in the format PNG or JPEG."""
    columns = min(columns, len(thumbnails))
    rows = math.ceil(len(thumbnails) / columns)
    width = max(thumbnail.width for thumbnail in thumbnails) + _GAP
    height = max(thumbnail.height for thumbnail in thumbnails) + _GAP
    sheet = Image.new("RGB", (columns * width + _GAP, rows * height + _GAP), _SHEET_BACKGROUND)
    for index, thumbnail in enumerate(thumbnails):
        row, column = divmod(index, columns)
        sheet.paste(thumbnail, (_GAP + column * width, _GAP + row * height))
    text = PngInfo()
    text.add_text("comment", _SHEET_MARK)
    sheet.save(file, kind, pnginfo=text, comment=_SHEET_MARK)


def is_contact_sheet(path: Path) -> bool:
    """Whether a file has the comment that every contact sheet is saved with."""
    with path.open("rb") as file:
        return _SHEET_MARK.encode() in file.read(256)
