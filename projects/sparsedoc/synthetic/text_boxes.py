"""The boxes of running text, from the links around it and the PDF's own runs of glyphs.

As in DocLayNet, such a box has the height of its font rather than of its ink. No pixels are read, so the
background does not matter.
"""

import ctypes
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium

Box = tuple[float, float, float, float]  # xyxy, in points from the page's top left corner.

# In ems from the baseline. DocLayNet's boxes start from 0.7 to 1.05 above it, depending on the font.
_ASCENT = 0.85
_DESCENT = 0.25
_SIDE_BEARING = 0.05


class _Run(NamedTuple):
    """Glyphs of one font on one line."""

    box: Box
    centre: tuple[float, float]
    size: float  # Of the font, in points.
    is_upright: bool


class TextPiece(NamedTuple):
    """The part of a text object that stands in one column."""

    link: int  # The index of its first link.
    box: Box


def text_pieces(page: pdfium.PdfPage, frames: Sequence[Box], targets: Sequence[str]) -> list[TextPiece]:
    """Returns the boxes of the text under a page's links.

    Typst writes a link for each line or block, and those of one object have the same target.
    """
    runs = list(_runs(page))
    if not runs or not frames:
        return []
    pieces: list[TextPiece] = []
    latest: dict[str, tuple[int, int, _Run]] = {}  # Each object's last piece, link and run.
    for run, link in zip(runs, _enclosing_frames(runs, frames), strict=True):
        if link < 0:
            continue
        index, last_link, last_run = latest.get(targets[link], (-1, -1, run))
        if index < 0 or (link != last_link and _starts_column(run, last_run, pieces[index].box)):
            index = len(pieces)
            pieces.append(TextPiece(link, run.box))
        else:
            pieces[index] = pieces[index]._replace(box=_union(pieces[index].box, run.box))
        latest[targets[link]] = (index, link, run)
    return pieces


def _enclosing_frames(runs: list[_Run], frames: Sequence[Box]) -> list[int]:
    """Returns for each run the index of the smallest frame around its centre, or -1.

    Where text is printed over other text, a frame that is as wide as the run goes before the others.
    """
    centres = np.array([run.centre for run in runs])[:, None]
    corners = np.array(frames)
    is_inside = ((centres >= corners[:, :2]) & (centres <= corners[:, 2:])).all(2)
    areas = (corners[:, 2:] - corners[:, :2]).prod(1)
    spans = np.array([(run.box[0] + run.size / 2, run.box[2] - run.size / 2) for run in runs])
    is_too_narrow = (spans[:, :1] < corners[:, 0]) | (spans[:, 1:] > corners[:, 2])
    smallest = np.where(is_inside, areas + is_too_narrow * areas.max(), np.inf).argmin(1)
    return np.where(is_inside.any(1), smallest, -1).tolist()


def _starts_column(run: _Run, previous: _Run, piece: Box) -> bool:
    """Tells whether the text has jumped up and aside, further than a superscript or a fraction would."""
    is_aside = run.box[0] > piece[2] or run.box[2] < piece[0]
    rise = previous.centre[1] - run.centre[1]
    return run.is_upright and is_aside and rise > 2 * max(run.size, previous.size)


def _union(first: Box, second: Box) -> Box:
    return (
        min(first[0], second[0]),
        min(first[1], second[1]),
        max(first[2], second[2]),
        max(first[3], second[3]),
    )


def _runs(page: pdfium.PdfPage) -> Iterator[_Run]:
    """Yields the page's visible runs in the order in which they are drawn."""
    raw = pdfium.raw
    height = page.get_height()
    sides = [ctypes.c_float() for _ in range(4)]
    font_size = ctypes.c_float()
    matrix = raw.FS_MATRIX()
    for index in range(raw.FPDFPage_CountObjects(page)):
        item = raw.FPDFPage_GetObject(page, index)
        if raw.FPDFPageObj_GetType(item) != raw.FPDF_PAGEOBJ_TEXT:
            continue
        raw.FPDFPageObj_GetBounds(item, *sides)
        left, bottom, right, top = (side.value for side in sides)
        if min(right - left, top - bottom) < 0.01:  # It is only spaces.
            continue
        raw.FPDFPageObj_GetMatrix(item, matrix)
        raw.FPDFTextObj_GetFontSize(item, font_size)
        size = font_size.value * math.hypot(matrix.c, matrix.d)
        is_upright = abs(matrix.d) > abs(matrix.c)
        if is_upright:
            bottom, y, top = _across_line(matrix.f, math.copysign(size, matrix.d), bottom, top)
            left, x, right = _along_line(size, left, right)
        else:
            left, x, right = _across_line(matrix.e, math.copysign(size, matrix.c), left, right)
            bottom, y, top = _along_line(size, bottom, top)
        yield _Run((left, height - top, right, height - bottom), (x, height - y), size, is_upright)


def _across_line(baseline: float, em: float, low: float, high: float) -> tuple[float, float, float]:
    """Returns the start, middle and end of a line's height. `em` is signed, and points to its top."""
    edges = (low, high, baseline + _ASCENT * em, baseline - _DESCENT * em)
    return min(edges), baseline + 0.25 * em, max(edges)


def _along_line(em: float, low: float, high: float) -> tuple[float, float, float]:
    """Returns the start, middle and end of a run's length, given those of its ink."""
    return low - _SIDE_BEARING * em, (low + high) / 2, high + _SIDE_BEARING * em
