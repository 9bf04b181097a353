"""Telling a table's separator, its first row of boxes and the meaning of its columns."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dataset_registry.file_names import is_image_name

_HEADINGS = {
    "file": "filename file image imagename imagepath imagefile filepath path img imageid pdf document",
    "class": "class label classname labelname category categoryname type name",
    "left": "xmin x0 left minx x bboxx",
    "top": "ymin y0 top miny y bboxy",
    "right": "xmax x2 right maxx",
    "bottom": "ymax y2 bottom maxy",
    "width": "bboxwidth boxwidth bboxw w width",
    "height": "bboxheight boxheight bboxh h height",
    "page width": "imagewidth imgwidth pagewidth",
    "page height": "imageheight imgheight pageheight",
    "page": "page pagenumber pageno pagenum pagenr pageindex pageidx frame",
    "rotation": "rotation angle",
}
_CORNER = r"\d+|tl|tr|br|bl|topleft|topright|bottomright|bottomleft"
_POINT_HEADINGS = (
    re.compile(rf"(?P<axis>[xy])(?P<point>{_CORNER})"),
    re.compile(rf"(?:p|pt|point|corner)?(?P<point>{_CORNER})(?P<axis>[xy])"),
)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_ROWS_BEFORE_THE_TABLE = 30


class Columns(NamedTuple):
    """Where a table's columns are."""

    named: dict[str, int]  # "file" and "class", and any other key of `_HEADINGS` that the table has
    coordinates: list[int]  # two opposite corners, a corner and a size, or the points of a polygon
    gives_size: bool = False


class Layout(NamedTuple):
    """How a table is laid out."""

    separator: str
    first_row: int  # the index of the first row of boxes
    columns: Columns


def csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    """Yields the cells of each row, without the space around them."""
    for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def find_layout(text: str) -> Layout | None:
    """Returns the layout, passing over titles above the table. None if the columns cannot be told."""
    for separator in ";\t|,":  # The comma is last, since it may be a decimal one.
        rows = list(islice(csv_rows(text, separator), _ROWS_BEFORE_THE_TABLE))
        for index, row in enumerate(rows):
            if columns := _from_header(row):
                return Layout(separator, index + 1, columns)
            if columns := _from_values(row):
                if any(map(_may_be_header, rows[:index])):
                    break  # The header is not understood, and guessing the order could be wrong.
                first_row = next(position for position, above in enumerate(rows) if _names_page(above))
                return Layout(separator, first_row, columns)
    return None


def _from_header(row: Sequence[str]) -> Columns | None:
    names = [re.sub(r"[^a-z0-9]|\(.*?\)", "", cell.lower()) for cell in row]
    named = {}
    for column, headings in _HEADINGS.items():
        if heading := next((heading for heading in headings.split() if heading in names), None):
            named[column] = names.index(heading)
    if not {"file", "class"} <= named.keys():
        return None
    if points := _polygon_columns(names):
        return Columns(_with_page_size(named, min(points)), points)
    # x1 is the left edge beside x2, and the right edge beside x0.
    for heading, near, far in (("x1", "left", "right"), ("y1", "top", "bottom")):
        if heading in names:
            named.setdefault(far if near in named else near, names.index(heading))
    corners = ("left", "top", "right", "bottom")
    if named.keys() >= set(corners):
        return Columns(_with_page_size(named, named["left"]), [named[edge] for edge in corners])
    corner_and_size = ("left", "top", "width", "height")
    if named.keys() >= set(corner_and_size) and "right" not in named:
        return Columns(named, [named[edge] for edge in corner_and_size], gives_size=True)
    return None


def _polygon_columns(names: Sequence[str]) -> list[int]:
    """Returns the x and y columns of three or more points, such as x1, y1 to x4, y4."""
    points: dict[str, dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(names):
        for pattern in _POINT_HEADINGS:
            if found := pattern.fullmatch(name):
                points[found["point"]][found["axis"]] = index
    columns = [axes[axis] for axes in points.values() if len(axes) == 2 for axis in "xy"]
    return columns if len(columns) >= 6 else []


def _with_page_size(named: dict[str, int], first_coordinate: int) -> dict[str, int]:
    """Beside corners, a width and a height are the page's if they come first."""
    sides = [side for side in ("width", "height") if named.get(side, first_coordinate) < first_coordinate]
    return {f"page {side}": named[side] for side in sides} | named


def _from_values(row: Sequence[str]) -> Columns | None:
    """Reads a row without a header: a file name, a class, and xmin, ymin, xmax, ymax."""
    files = [index for index, cell in enumerate(row) if is_image_name(cell)]
    numbers = [index for index, cell in enumerate(row) if _NUMBER.fullmatch(cell)]
    others = [index for index, cell in enumerate(row) if cell and index not in files + numbers]
    if len(files) == 1 and len(others) == 1 and len(numbers) == 4:
        return Columns({"file": files[0], "class": others[0]}, numbers)
    return None


def _names_page(row: Sequence[str]) -> bool:
    return len(row) > 1 and any(map(is_image_name, row))


def _may_be_header(row: Sequence[str]) -> bool:
    return sum(map(bool, row)) >= 5 and not _names_page(row)
