"""Reading a page's characters and rules from PDFium into arrays."""

import ctypes
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from sparsedoc.documents.geometry import box_centres, transform_boxes
from sparsedoc.documents.text_layer import Characters, TextLayer

_BOLD_NAME = re.compile(r"bold|black|heavy|demi|^(\w{6}\+)?(cm|sf)bx|-medi(ital)?$", re.IGNORECASE)
_FORCE_BOLD_FLAG = 1 << 18
_LINE_END_HYPHEN = 2  # PDFium's code for it.
_WHITE_SPACE = np.array([0x9, 0xA, 0xD, 0x20, 0xA0, *range(0x2000, 0x200C), 0x202F, 0x3000, 0xFEFF])
_FIRST_LETTER_BEYOND_LATIN = 0x370  # PDFium has fonts of its own for Latin.
_THICKEST_RULE = 2.5
_SHORTEST_RULE = 4.0
_SMALLEST_FRAME = 12.0  # Smaller paths are letters in outline, bullets and marks on plots.
_MOST_SEGMENTS = 10_000  # A page with more is a map or a plot, and the rest are passed over.
_DEEPEST_FORM = 8
_STRIDE = 6
_USUAL_EXTENT = (0.75, 0.22)  # A font's ascent and descent, as shares of its size.
# PDFium gives those of its own stand-ins for the standard fonts, so these are from Adobe's metrics.
_STANDARD_EXTENTS = {"Helvetica": (0.718, 0.207), "Times": (0.683, 0.217), "Courier": (0.629, 0.157)}


def address_of(handle: Any) -> int:
    """Returns a PDFium handle as a plain number."""
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


def unchecked(function: Any, result: Any, *arguments: Any) -> Any:
    """Returns a PDFium function that takes addresses as plain numbers, which is several times faster."""
    return ctypes.PYFUNCTYPE(result, *arguments)(address_of(function))


_INT = ctypes.c_int
_POINTER = ctypes.c_size_t
_char_code = unchecked(raw.FPDFText_GetUnicode, ctypes.c_uint, _POINTER, _INT)
_char_box = unchecked(raw.FPDFText_GetCharBox, _INT, _POINTER, _INT, *[_POINTER] * 4)
_char_object = unchecked(raw.FPDFText_GetTextObject, _POINTER, _POINTER, _INT)
_char_matrix = unchecked(raw.FPDFText_GetMatrix, _INT, _POINTER, _INT, _POINTER)
_char_size = unchecked(raw.FPDFText_GetFontSize, ctypes.c_double, _POINTER, _INT)
_object_font = unchecked(raw.FPDFTextObj_GetFont, _POINTER, _POINTER)
_object_type = unchecked(raw.FPDFPageObj_GetType, _INT, _POINTER)
_object_bounds = unchecked(raw.FPDFPageObj_GetBounds, _INT, *[_POINTER] * 5)
_page_object = unchecked(raw.FPDFPage_GetObject, _POINTER, _POINTER, _INT)
_form_object = unchecked(raw.FPDFFormObj_GetObject, _POINTER, _POINTER, ctypes.c_ulong)
_segment_count = unchecked(raw.FPDFPath_CountSegments, _INT, _POINTER)
_segment = unchecked(raw.FPDFPath_GetPathSegment, _POINTER, _POINTER, _INT)
_segment_point = unchecked(raw.FPDFPathSegment_GetPoint, _INT, *[_POINTER] * 3)
_segment_type = unchecked(raw.FPDFPathSegment_GetType, _INT, _POINTER)


def read_text_layer(page: pdfium.PdfPage, to_display: np.ndarray) -> TextLayer:
    """Returns the page's text layer, given the (3, 3) matrix from PDF space to the page as displayed."""
    with closing(page.get_textpage()) as text_page:
        characters, missing_fonts, _ = read_characters(text_page, to_display)
    count = raw.FPDFPage_CountObjects(page)
    objects = list(map(_page_object, repeat(address_of(page.raw)), range(count)))
    rules = np.vstack([np.empty((0, 4)), *_rules(objects, to_display, _DEEPEST_FORM)])
    return TextLayer(characters, rules, missing_fonts)


def fill_rows(function: Any, table: np.ndarray, columns: Iterable[int], *inputs: Iterable[int]) -> None:
    """Calls `function` for each row of `table`, with `inputs` and then the addresses of these columns."""
    start = table.ctypes.data
    step = table.shape[1] * table.itemsize
    outputs = (range(start + column * table.itemsize, start + table.nbytes, step) for column in columns)
    list(map(function, *inputs, *outputs))


def read_characters(
    text_page: pdfium.PdfTextPage, to_display: np.ndarray
) -> tuple[Characters, tuple[str, ...], np.ndarray]:
    """Returns the characters, the missing fonts, and the address of each character's text object."""
    handle = repeat(address_of(text_page.raw))
    codes = np.fromiter(map(_char_code, handle, range(max(text_page.count_chars(), 0))), np.uint32)
    codes[codes == _LINE_END_HYPHEN] = ord("-")
    codes[codes > 0x10FFFF] = ord("\N{REPLACEMENT CHARACTER}")
    is_space = np.isin(codes, _WHITE_SPACE)
    starts_word = np.r_[True, is_space][:-1]
    # PDFium gives a character beyond 16 bits as two halves with one box.
    pairs = np.flatnonzero((codes[:-1] >> 10 == 0x36) & (codes[1:] >> 10 == 0x37))
    codes[pairs] = 0x10000 + ((codes[pairs] & 0x3FF) << 10) + (codes[pairs + 1] & 0x3FF)
    is_space[pairs + 1] = True
    indices = np.flatnonzero(~is_space)
    codes = codes[indices]

    boxes = np.zeros((len(indices), 4))
    fill_rows(_char_box, boxes, (0, 2, 1, 3), handle, indices.tolist())

    # Characters that are drawn together share their font and matrix, so only the first is asked.
    objects, firsts, object_of = np.unique(_owners(handle, indices), return_index=True, return_inverse=True)
    matrices = np.zeros((len(objects), 6), np.float32)
    fill_rows(_char_matrix, matrices, (0,), handle, indices[firsts].tolist())
    sizes = np.fromiter(map(_char_size, handle, indices[firsts].tolist()), float)
    along = matrices[:, 0:2] @ to_display[:2, :2].T * np.sign(sizes)[:, None]
    upwards = matrices[:, 2:4] @ to_display[:2, :2].T
    degrees = np.nan_to_num(np.degrees(np.arctan2(along[:, 1], along[:, 0])))
    addresses, font_of = np.unique(
        np.fromiter(map(_object_font, objects.tolist()), np.uint64), return_inverse=True
    )
    fonts = [ctypes.cast(address, raw.FPDF_FONT) for address in addresses.tolist()]
    font_of = font_of[object_of]

    boxes = transform_boxes(boxes, to_display)
    origins = matrices[:, 4:6] @ to_display[:2, :2].T + to_display[:2, 2]
    normals = np.column_stack([np.sin(np.radians(degrees)), -np.cos(np.radians(degrees))])
    # Italics are often made by shearing, so a letter's own upright need not be square to its baseline.
    ups = normals * (upwards * sizes[:, None] * normals).sum(1, keepdims=True)
    extents = np.array([_extent(font) for font in fonts]).reshape(-1, 2)[font_of]

    characters = Characters(
        codes=codes,
        boxes=boxes,
        sizes=np.abs(sizes * np.hypot(*upwards.T))[object_of],
        weights=np.array([_weight(font) for font in fonts], np.int16)[font_of],
        directions=(degrees.round() % 360).astype(np.int16)[object_of],
        starts_word=starts_word[indices],
        clearances=_clearances(boxes, origins[object_of], ups[object_of], extents),
    )
    return characters, _missing_fonts(fonts, font_of, codes), objects[object_of]


def _extent(font: Any) -> tuple[float, float]:
    """Returns how far a font reaches above and below its baseline, as shares of its size."""
    family = font_name(font).partition("-")[0]
    if family in _STANDARD_EXTENTS and not raw.FPDFFont_GetIsEmbedded(font):
        return _STANDARD_EXTENTS[family]
    ascent = ctypes.c_float()
    descent = ctypes.c_float()
    raw.FPDFFont_GetAscent(font, 1, ascent)
    raw.FPDFFont_GetDescent(font, 1, descent)
    return (
        ascent.value if 0.5 < ascent.value < 1.25 else _USUAL_EXTENT[0],
        -descent.value if 0.1 < -descent.value < 0.5 else _USUAL_EXTENT[1],
    )


def _clearances(boxes: np.ndarray, origins: np.ndarray, ups: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """Returns `Characters.clearances`.

    Args:
        origins: for each character, a point on its baseline.
        ups: for each character, the vector that points to its top and is as long as its font's size.
    """
    sizes = np.hypot(*ups.T)[:, None]
    units = ups / sizes.clip(min=1e-9)
    middles = ((box_centres(boxes) - origins) * units).sum(1)
    halves = ((boxes[:, 2:] - boxes[:, :2]) * np.abs(units)).sum(1) / 2
    clearances = extents * sizes - np.column_stack([middles + halves, halves - middles])
    # In vertical writing the origin is that of the column's first character, and says nothing of the others.
    is_on_baseline = (clearances > -sizes).all(1, keepdims=True)
    return np.where(is_on_baseline, clearances.clip(min=0), 0)


def _owners(handle: Iterable[int], indices: np.ndarray) -> np.ndarray:
    """Returns the address of each character's text object. An object's characters follow one another."""
    positions = np.arange(len(indices))
    samples = np.minimum(np.arange(0, len(indices) + _STRIDE, _STRIDE), len(indices) - 1)[: 2 * len(indices)]
    sampled = np.fromiter(map(_char_object, handle, indices[samples].tolist()), np.uint64)
    owners = sampled[positions // _STRIDE]
    is_unsure = (owners != sampled[positions // _STRIDE + 1]) & (positions % _STRIDE > 0)
    owners[is_unsure] = np.fromiter(map(_char_object, handle, indices[is_unsure].tolist()), np.uint64)
    return owners


def font_name(font: Any) -> str:
    """Returns a font's PostScript name."""
    name = ctypes.create_string_buffer(256)
    raw.FPDFFont_GetBaseFontName(font, name, len(name))
    return name.value.decode(errors="replace")


def _weight(font: Any) -> int:
    # PDFium's own weight comes from the width of stems, which most files state wrongly.
    is_bold = _BOLD_NAME.search(font_name(font)) or max(raw.FPDFFont_GetFlags(font), 0) & _FORCE_BOLD_FLAG
    return 700 if is_bold else 400


def _missing_fonts(fonts: list[Any], font_of: np.ndarray, codes: np.ndarray) -> tuple[str, ...]:
    """Returns the names of the fonts that are not embedded, and whose stand-in lacks their letters."""
    missing = []
    for index, font in enumerate(fonts):
        if raw.FPDFFont_GetIsEmbedded(font) != 0:
            continue
        used = np.unique(codes[(font_of == index) & (codes >= _FIRST_LETTER_BEYOND_LATIN)]).tolist()
        letters = [code for code in used if chr(code).isalpha()][:20]
        undrawn = [code for code in letters if not raw.FPDFFont_GetGlyphPath(font, code, 10)]
        if len(undrawn) > len(letters) / 4:
            missing.append(font_name(font))
    return tuple(sorted(set(missing)))


def _rules(objects: list[int], to_display: np.ndarray, depth: int) -> Iterator[np.ndarray]:
    """Yields (rules, 4) arrays for the paths among these page objects, and in the forms among them."""
    addresses = np.array(objects, np.uint64)
    kinds = np.fromiter(map(_object_type, objects), int)
    paths = addresses[kinds == raw.FPDF_PAGEOBJ_PATH]
    bounds = np.zeros((len(paths), 4), np.float32)
    fill_rows(_object_bounds, bounds, range(4), paths.tolist())
    boxes = transform_boxes(bounds, to_display)
    sides = boxes[:, 2:] - boxes[:, :2]
    is_long = sides.max(1) >= _SHORTEST_RULE
    is_thin = sides.min(1) <= _THICKEST_RULE
    yield boxes[is_long & is_thin]
    yield _straight_segments(paths[(sides.max(1) >= _SMALLEST_FRAME) & ~is_thin], to_display)
    for address in addresses[kinds == raw.FPDF_PAGEOBJ_FORM].tolist() if depth else ():
        count = raw.FPDFFormObj_CountObjects(ctypes.cast(address, raw.FPDF_PAGEOBJECT))
        inner = list(map(_form_object, repeat(address), range(count)))
        yield from _rules(inner, to_display @ object_matrix(address), depth - 1)


def object_matrix(address: int) -> np.ndarray:
    """Returns the (3, 3) matrix from a page object's own space to that of its page or form."""
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(ctypes.cast(address, raw.FPDF_PAGEOBJECT), matrix)
    return np.array([(matrix.a, matrix.c, matrix.e), (matrix.b, matrix.d, matrix.f), (0, 0, 1)])


def _straight_segments(paths: np.ndarray, to_display: np.ndarray) -> np.ndarray:
    """Returns the horizontal and vertical segments of paths that are more than one line, such as frames."""
    counts = np.fromiter(map(_segment_count, paths.tolist()), int).clip(0)
    affordable = counts.cumsum() <= _MOST_SEGMENTS
    shown = [address for address in paths[affordable].tolist() if leaves_ink(address)]
    if not shown:
        return np.empty((0, 4))
    counts = np.fromiter(map(_segment_count, shown), int).clip(0)
    segments = [
        _segment(path, index) for path, count in zip(shown, counts, strict=True) for index in range(count)
    ]
    points = np.ones((len(segments), 3), np.float32)
    fill_rows(_segment_point, points, (0, 1), segments)
    matrices = (to_display @ np.array([object_matrix(address) for address in shown])).repeat(counts, axis=0)
    ends = np.einsum("nij,nj->ni", matrices[:, :2], points)
    lines = np.hstack([np.minimum(ends[:-1], ends[1:]), np.maximum(ends[:-1], ends[1:])])
    sides = lines[:, 2:] - lines[:, :2]
    is_line = np.fromiter(map(_segment_type, segments[1:]), int) == raw.FPDF_SEGMENT_LINETO
    return lines[is_line & (sides.min(1) < 0.5) & (sides.max(1) >= _SHORTEST_RULE)]


def leaves_ink(address: int) -> bool:
    """Whether a path is drawn in a colour other than white. Word processors put white boxes behind text."""
    path = ctypes.cast(address, raw.FPDF_PAGEOBJECT)
    fill_mode = ctypes.c_int()
    is_stroked = ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, is_stroked)
    read_colour = raw.FPDFPageObj_GetStrokeColor if is_stroked else raw.FPDFPageObj_GetFillColor
    *channels, alpha = (ctypes.c_uint() for _ in range(4))
    read_colour(path, *channels, alpha)
    return alpha.value > 0 and min(channel.value for channel in channels) < 250
