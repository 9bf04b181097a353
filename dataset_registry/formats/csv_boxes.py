"""A table with a row for each box, as scripts and spreadsheets save it."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dataset_registry.draft import Draft
from dataset_registry.formats.csv_columns import Columns, csv_rows, find_layout
from dataset_registry.formats.page_numbers import page_references
from dataset_registry.formats.shapes import Corners, Region, box_around
from dataset_registry.formats.text import NOT_UTF8, number
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.problems import Kind
from sparsedoc.common.errors import InputError

NumberedRow = tuple[int, list[str]]
_GROUPED_DIGITS = re.compile(r"[1-9]\d?[.,]\d{3}")


class _PageName(NamedTuple):
    file: str
    number: str  # empty where the table has no page column


class _Page(NamedTuple):
    size: tuple[float, float]
    regions: list[Region]


def read_csv(draft: Draft, search: ImageSearch) -> None:
    """Reads a table of boxes. A row with only a file name is a page without objects."""
    path = draft.source
    rows, columns = _read_table(path)
    _refuse_ambiguous_numbers(path, rows, columns.coordinates)
    pages: dict[_PageName, _Page] = {}
    for line, row in rows:
        try:
            _read_row(draft, line, row, columns, pages)
        except ValueError as error:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{path}, line {line}: {error}")
    requests = [ImageRequest([name.file], path.parent, path.stem) for name in pages]
    files = search.find_all(requests, spellings_vary=True)
    references = page_references(draft, files, [name.number for name in pages])
    indices: dict[str, int] = {}
    for reference, page in zip(references, pages.values(), strict=True):
        if reference not in indices:  # Rows may spell one file's name in several ways.
            indices[reference] = draft.add_page(reference, page.size)
        for name, corners in page.regions:
            draft.add_box(indices[reference], name, corners)


def _read_table(path: Path) -> tuple[list[NumberedRow], Columns]:
    """Returns the rows that are not empty, with short ones filled up, and the meaning of the columns."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        layout = find_layout(text)
        if layout is None:
            raise InputError(
                f"{path}: cannot tell its columns. Give it a header with filename, xmin, ymin, xmax, ymax "
                "and class (or x, y, width, height, or four corners from x1, y1 to x4, y4), in any order"
            )
        rows = islice(enumerate(csv_rows(text, layout.separator), 1), layout.first_row, None)
        width = 1 + max(*layout.columns.named.values(), *layout.columns.coordinates)
        return [(line, row + [""] * (width - len(row))) for line, row in rows if any(row)], layout.columns
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: {NOT_UTF8}") from error
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV ({error})") from error


def _read_row(
    draft: Draft, line: int, row: list[str], columns: Columns, pages: dict[_PageName, _Page]
) -> None:
    cells = {name: row[index] for name, index in columns.named.items()}
    coordinates = [row[index] for index in columns.coordinates]
    if "\n" in "".join((*cells.values(), *coordinates)):
        raise ValueError("a quote is not closed")
    if not cells["file"]:
        raise ValueError("the file name is empty")
    # The box is read first, so that a faulty row is reported once and not as a missing image too.
    regions = []
    if cells["class"] or any(coordinates):
        regions.append(Region(cells["class"], _corners(list(map(number, coordinates)), columns)))
        if not cells["class"]:
            raise ValueError("the class is empty")
        # Tools turn boxes about different points, and a table does not say which tool wrote it.
        if "rotation" in cells and re.search("[1-9]", cells["rotation"]):
            draft.report(Kind.ROTATED_BOX, f"{draft.source}, line {line}: give four corners instead")
    name = _PageName(cells["file"], cells.get("page", ""))
    if name not in pages:
        size = (number(cells.get("page width") or "0"), number(cells.get("page height") or "0"))
        pages[name] = _Page(size, [])
    pages[name].regions.extend(regions)


def _corners(values: list[float], columns: Columns) -> Corners:
    if len(values) > 4:
        return box_around(values)
    if columns.gives_size:
        x, y, width, height = values
        return x, y, x + width, y + height
    left, top, right, bottom = values
    return left, top, right, bottom


def _refuse_ambiguous_numbers(path: Path, rows: Sequence[NumberedRow], columns: Sequence[int]) -> None:
    """Takes 1,234 for a decimal only where another number shows that its mark is the decimal one."""
    decimal_marks: set[str] = set()
    doubtful = []
    for line, row in rows:
        for index in columns:
            cell = row[index]
            if cell.isdecimal():
                continue
            if _GROUPED_DIGITS.fullmatch(cell):
                doubtful.append((line, cell))
            else:
                decimal_marks.update(mark for mark in ".," if mark in cell)
    for line, cell in doubtful:
        if cell[-4] not in decimal_marks:
            raise InputError(
                f"{path}, line {line}: {cell!r} may be thousands or a decimal; save it without digit grouping"
            )
