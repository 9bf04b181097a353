"""Reading a page's structure tree from PDFium, and finding the page objects that each element holds."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from sparsedoc.documents import pdfium_pages
from sparsedoc.documents.geometry import transform_boxes
from sparsedoc.documents.pdfium_text import (
    address_of,
    fill_rows,
    font_name,
    leaves_ink,
    object_matrix,
    read_characters,
    unchecked,
)
from sparsedoc.documents.tagged_page import UNTAGGED, Element, Graphics, Marks, TaggedPage

_DEEPEST_ELEMENT = 64
_DEEPEST_FORM = 8
_THICKEST_RULE = 2.5
_SEGMENTS_ASKED = 12  # of each path, which is enough to tell a frame from a shape
_ITALIC_NAME = re.compile(r"ital|oblique|-\w*it$", re.IGNORECASE)

_INT = ctypes.c_int
_POINTER = ctypes.c_size_t
_child_count = unchecked(raw.FPDF_StructElement_CountChildren, _INT, _POINTER)
_child = unchecked(raw.FPDF_StructElement_GetChildAtIndex, _POINTER, _POINTER, _INT)
_child_id = unchecked(raw.FPDF_StructElement_GetChildMarkedContentID, _INT, _POINTER, _INT)
_role = unchecked(raw.FPDF_StructElement_GetType, ctypes.c_ulong, _POINTER, ctypes.c_void_p, ctypes.c_ulong)
_name = unchecked(
    raw.FPDF_StructElement_GetRawType, ctypes.c_ulong, _POINTER, ctypes.c_void_p, ctypes.c_ulong
)
_content_id = unchecked(raw.FPDFPageObj_GetMarkedContentID, _INT, _POINTER)
_kind = unchecked(raw.FPDFPageObj_GetType, _INT, _POINTER)
_bounds = unchecked(raw.FPDFPageObj_GetBounds, _INT, *[_POINTER] * 5)
_matrix = unchecked(raw.FPDFPageObj_GetMatrix, _INT, _POINTER, _POINTER)
_colour = unchecked(raw.FPDFPageObj_GetFillColor, _INT, *[_POINTER] * 5)
_font = unchecked(raw.FPDFTextObj_GetFont, _POINTER, _POINTER)
_render_mode = unchecked(raw.FPDFTextObj_GetTextRenderMode, _INT, _POINTER)
_page_object = unchecked(raw.FPDFPage_GetObject, _POINTER, _POINTER, _INT)
_form_object = unchecked(raw.FPDFFormObj_GetObject, _POINTER, _POINTER, ctypes.c_ulong)
_Batch = tuple[np.ndarray, np.ndarray, np.ndarray]  # objects' addresses, their ids, and their display matrix


def read_tagged_page(
    page: pdfium.PdfPage, to_display: np.ndarray, width: float, height: float
) -> TaggedPage | None:
    """Returns the page, or None if no element holds anything on it."""
    elements, holders = _read_tree(page)
    if not holders:
        return None
    objects = list(map(_page_object, repeat(address_of(page.raw)), range(raw.FPDFPage_CountObjects(page))))
    batches = list(_batches(objects, UNTAGGED, to_display, _DEEPEST_FORM))
    with closing(page.get_textpage()) as text_page:
        characters, _, owners = read_characters(text_page, to_display)
    ids, baselines, italics, colours = _text_styles(batches, owners)
    boxes, is_image, is_shape, graphic_ids = map(np.concatenate, zip(*map(_graphics, batches), strict=True))
    graphics = Graphics(boxes, is_image, is_shape, _marks(graphic_ids, holders))
    own_width, own_height = page.get_size()
    pixels = pdfium_pages.render(page, (0, 0, own_width, own_height), lambda *sides: width / own_width)
    grey = np.minimum(np.minimum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    marks = _marks(ids, holders)
    return TaggedPage(width, height, elements, characters, marks, baselines, italics, colours, graphics, grey)


def _read_tree(page: pdfium.PdfPage) -> tuple[list[Element], dict[int, tuple[int, int]]]:
    """Returns the page's elements, and for each marked-content id its element and its place in the order."""
    elements: list[Element] = []
    holders: dict[int, tuple[int, int]] = {}
    seen = set()

    def visit(address: int, parent: int, depth: int) -> None:
        if not address or address in seen or depth > _DEEPEST_ELEMENT:
            return
        seen.add(address)
        index = len(elements)
        elements.append(Element(_text(_role, address), _text(_name, address), parent))
        for position in range(_child_count(address)):
            if child := _child(address, position):
                visit(child, index, depth + 1)
            elif (content_id := _child_id(address, position)) >= 0:
                holders.setdefault(content_id, (index, len(holders)))

    if tree := raw.FPDF_StructTree_GetForPage(page):
        try:
            for position in range(raw.FPDF_StructTree_CountChildren(tree)):
                visit(address_of(raw.FPDF_StructTree_GetChildAtIndex(tree, position)), -1, 0)
        finally:
            raw.FPDF_StructTree_Close(tree)
    return elements, holders


def _text(function: Any, address: int) -> str:
    buffer = ctypes.create_string_buffer(256)
    length = function(address, buffer, len(buffer))
    return buffer.raw[:length].decode("utf-16-le", errors="replace").rstrip("\0")


def _marks(ids: np.ndarray, holders: dict[int, tuple[int, int]]) -> Marks:
    distinct, inverse = np.unique(ids, return_inverse=True)
    found = [holders.get(content_id, (UNTAGGED, UNTAGGED)) for content_id in distinct.tolist()]
    return Marks(*np.array(found, np.int32).reshape(-1, 2)[inverse].T)


def _batches(objects: list[int], outer_id: int, to_display: np.ndarray, depth: int) -> Iterator[_Batch]:
    """Yields these page objects, and then those of each form among them, which take the form's id."""
    ids = np.fromiter(map(_content_id, objects) if outer_id < 0 else repeat(outer_id, len(objects)), int)
    yield np.array(objects, np.uint64), ids, to_display
    for address, content_id in zip(objects, ids.tolist(), strict=True):
        if depth and _kind(address) == raw.FPDF_PAGEOBJ_FORM:
            count = raw.FPDFFormObj_CountObjects(ctypes.cast(address, raw.FPDF_PAGEOBJECT))
            inner = list(map(_form_object, repeat(address), range(count)))
            yield from _batches(inner, content_id, to_display @ object_matrix(address), depth - 1)


def _text_styles(batches: list[_Batch], owners: np.ndarray) -> tuple[np.ndarray, ...]:
    """Returns the id, baseline, slant and colour of each character, given its text object."""
    distinct, object_of = np.unique(owners, return_inverse=True)
    addresses = distinct.tolist()
    matrices = np.zeros((len(addresses), 6), np.float32)
    fill_rows(_matrix, matrices, (0,), addresses)
    ids = np.full(len(addresses), UNTAGGED)
    baselines = np.zeros(len(addresses), np.float32)
    for objects, batch_ids, to_display in batches:
        _, ours, theirs = np.intersect1d(distinct, objects, return_indices=True)
        ids[ours] = batch_ids[theirs]
        baselines[ours] = matrices[ours, 4:] @ to_display[1, :2] + to_display[1, 2]
    channels = np.zeros((len(addresses), 4), np.uint32)
    fill_rows(_colour, channels, range(4), addresses)
    colours = (channels[:, :3] @ (1 << 16, 1 << 8, 1)).astype(np.int32)
    is_hidden = np.fromiter(map(_render_mode, addresses), int) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
    colours[is_hidden | (channels[:, 3] == 0)] = -1
    fonts = list(map(_font, addresses))
    names = {font: font_name(ctypes.cast(font, raw.FPDF_FONT)) for font in set(fonts)}
    slanted = {font for font, name in names.items() if _ITALIC_NAME.search(name)}
    italics = np.array([font in slanted for font in fonts], bool)
    return ids[object_of], baselines[object_of], italics[object_of], colours[object_of]


def _graphics(batch: _Batch) -> tuple[np.ndarray, ...]:
    """Returns the boxes of a batch's graphics, whether each is an image, whether a shape, and its id."""
    objects, ids, to_display = batch
    kinds = np.fromiter(map(_kind, objects.tolist()), int)
    is_path = kinds == raw.FPDF_PAGEOBJ_PATH
    is_drawn = np.isin(kinds, (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING))
    is_drawn[is_path] = list(map(leaves_ink, objects[is_path].tolist()))
    addresses = objects[is_drawn].tolist()
    bounds = np.zeros((len(addresses), 4), np.float32)
    fill_rows(_bounds, bounds, range(4), addresses)
    is_shape = np.zeros(len(addresses), bool)
    is_path = is_path[is_drawn]
    for row in np.flatnonzero((bounds[:, 2:] - bounds[:, :2]).min(1) > _THICKEST_RULE):
        handle = ctypes.cast(addresses[row], raw.FPDF_PAGEOBJECT)
        is_shape[row] = is_path[row] and _is_shape(handle)
        if not is_path[row] or is_shape[row]:
            _clip(handle, bounds[row])
    is_seen = (bounds[:, 2:] >= bounds[:, :2]).all(1)
    columns = (transform_boxes(bounds, to_display), kinds[is_drawn] == raw.FPDF_PAGEOBJ_IMAGE, is_shape)
    return tuple(column[is_seen] for column in (*columns, ids[is_drawn]))


def _point(segment: Any) -> tuple[float, float]:
    x, y = ctypes.c_float(), ctypes.c_float()
    raw.FPDFPathSegment_GetPoint(segment, x, y)
    return x.value, y.value


def _is_shape(path: Any) -> bool:
    last_x = last_y = 0.0
    for index in range(min(raw.FPDFPath_CountSegments(path), _SEGMENTS_ASKED)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        x, y = _point(segment)
        is_slanted = kind == raw.FPDF_SEGMENT_LINETO and min(abs(x - last_x), abs(y - last_y)) > 1
        if is_slanted or kind == raw.FPDF_SEGMENT_BEZIERTO:
            return True
        last_x, last_y = x, y
    return False


def _clip(handle: Any, bounds: np.ndarray) -> None:
    """Cuts an object's bounds, in place, to its clipping paths. A cropped photograph is drawn whole."""
    clip = raw.FPDFPageObj_GetClipPath(handle)
    for path in range(raw.FPDFClipPath_CountPaths(clip) if clip else 0):
        count = raw.FPDFClipPath_CountPathSegments(clip, path)
        if 0 < count <= 4 * _SEGMENTS_ASKED:
            points = [_point(raw.FPDFClipPath_GetPathSegment(clip, path, index)) for index in range(count)]
            bounds[:2] = np.maximum(bounds[:2], np.min(points, 0))
            bounds[2:] = np.minimum(bounds[2:], np.max(points, 0))
