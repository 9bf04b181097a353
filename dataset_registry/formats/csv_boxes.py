"""A table with a row for each box, as scripts and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from dataset_registry.draft import Draft
from dataset_registry.formats.text import NOT_UTF8, number
from dataset_registry.image_search import ImageSearch
from dataset_registry.problems import Kind
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import IMAGE_SUFFIXES

Columns = dict[str, int]
_HEADINGS = {
    "file": "filename file image imagename imagepath imagefile filepath path img imageid",
    "class": "class label classname labelname category categoryname type name",
    "left": "xmin x0 left minx x bboxx",
    "top": "ymin y0 top miny y bboxy",
    "right": "xmax x2 right maxx",
    "bottom": "ymax y2 bottom maxy",
    "width": "bboxwidth boxwidth bboxw w width",
    "height": "bboxheight boxheight bboxh h height",
    "page width": "imagewidth imgwidth pagewidth",
    "page height": "imageheight imgheight pageheight",
}
_ROWS_BEFORE_THE_TABLE = 30
_GROUPED_DIGITS = re.compile(r"[1-9]\d?[.,]\d{3}")


def read_csv(draft: Draft, search: ImageSearch) -> None:
    path = draft.source
    try:
        text = path.read_text(encoding="utf-8-sig")
        separator, first_row, columns = _layout(path, text)
        rows = [
            (line, row)
            for line, row in islice(enumerate(_rows(text, separator), 1), first_row, None)
            if any(row)
        ]
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: {NOT_UTF8}") from error
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV ({error})") from error
    edges = ("left", "top", "right", "bottom") if "right" in columns else ("left", "top", "width", "height")
    _refuse_ambiguous_numbers(path, rows, [columns[edge] for edge in edges])
    pages: dict[str, int] = {}
    for line, row in rows:
        cells = {name: row[index] if index < len(row) else "" for name, index in columns.items()}
        try:
            if any("\n" in cell for cell in cells.values()):
                raise ValueError("a quote is not closed")
            if not cells["file"]:
                raise ValueError("the file name is empty")
            # Converted first, so that a faulty row is reported once and not as a missing image too.
            box = (
                [number(cells[edge]) for edge in edges]
                if any(cells[key] for key in (*edges, "class"))
                else None
            )
            if box and not cells["class"]:
                raise ValueError("the class is empty")
            if cells["file"] not in pages:
                width, height = (number(cells.get(side) or "0") for side in ("page width", "page height"))
                file = search.find([cells["file"]], path.parent, path.stem)
                if file not in pages:  # Rows may spell one file's name in several ways.
                    pages[file] = draft.add_page(file, draft.page_size(file, (width, height)))
                pages[cells["file"]] = pages[file]
            if box:  # A row with only a file name is a page without objects.
                corners = box if "right" in columns else (*box[:2], box[0] + box[2], box[1] + box[3])
                draft.add_box(pages[cells["file"]], cells["class"], corners)
        except ValueError as error:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{path}, line {line}: {error}")


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ([cell.strip() for cell in row] for row in reader)


def _layout(path: Path, text: str) -> tuple[str, int, Columns]:
    """The separator, the index of the first row of boxes, and the columns. Titles above are passed over."""
    for separator in ";\t|,":  # The comma last, since it may be a decimal one.
        rows = list(islice(_rows(text, separator), _ROWS_BEFORE_THE_TABLE))
        for index, row in enumerate(rows):
            if columns := _from_header(row):
                return separator, index + 1, columns
            if columns := _from_values(row):
                if any(sum(map(bool, above)) >= 5 and not _names_image(above) for above in rows[:index]):
                    break  # A header that is not understood: guessing the order could be wrong.
                return separator, next(n for n, above in enumerate(rows) if _names_image(above)), columns
    raise InputError(
        f"{path}: cannot tell its columns. Give it a header with filename, xmin, ymin, xmax, ymax and class "
        "(or x, y, width, height), in any order"
    )


def _from_header(row: Sequence[str]) -> Columns | None:
    names = [re.sub(r"[^a-z0-9]|\(.*?\)", "", cell.lower()) for cell in row]
    columns = {}
    for column, headings in _HEADINGS.items():
        if heading := next((heading for heading in headings.split() if heading in names), None):
            columns[column] = names.index(heading)
    # x1 is the left edge beside x2, and the right edge beside x0.
    for heading, near, far in (("x1", "left", "right"), ("y1", "top", "bottom")):
        if heading in names:
            columns.setdefault(far if near in columns else near, names.index(heading))
    if {"right", "bottom"} <= columns.keys():
        for side in ("width", "height"):  # Beside corners, these are the page's if they come first.
            if columns.get(side, len(row)) < columns.get("left", 0):
                columns.setdefault(f"page {side}", columns[side])
    elif "right" in columns or not {"width", "height"} <= columns.keys():
        return None
    return columns if {"file", "class", "left", "top"} <= columns.keys() else None


def _names_image(row: Sequence[str]) -> bool:
    return len(row) > 1 and any(cell.lower().endswith(IMAGE_SUFFIXES) for cell in row)


def _from_values(row: Sequence[str]) -> Columns | None:
    """Without a header: a file name, a class, and four numbers that are xmin, ymin, xmax, ymax."""
    files = [index for index, cell in enumerate(row) if cell.lower().endswith(IMAGE_SUFFIXES)]
    numbers = [
        index for index, cell in enumerate(row) if re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell, re.I)
    ]
    others = [index for index, cell in enumerate(row) if cell and index not in files + numbers]
    if (len(files), len(numbers), len(others)) != (1, 4, 1):
        return None
    return dict(
        zip(("file", "class", "left", "top", "right", "bottom"), files + others + numbers, strict=True)
    )


def _refuse_ambiguous_numbers(
    path: Path, rows: Sequence[tuple[int, list[str]]], columns: Sequence[int]
) -> None:
    """1,234 is taken for a decimal only where another number shows that its mark is the decimal one."""
    cells = [(line, row[index]) for line, row in rows for index in columns if index < len(row)]
    decimal_marks = {
        mark for _, cell in cells for mark in ".," if mark in cell and not _GROUPED_DIGITS.fullmatch(cell)
    }
    doubtful = (
        (line, cell)
        for line, cell in cells
        if _GROUPED_DIGITS.fullmatch(cell) and cell[-4] not in decimal_marks
    )
    for line, cell in doubtful:
        raise InputError(
            f"{path}, line {line}: {cell!r} may be thousands or a decimal; save it without digit grouping"
        )
