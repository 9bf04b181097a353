"""Hugging Face's imagefolder: images beside a metadata file that has a row for each."""

import ast
import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dataset_registry.draft import Draft
from dataset_registry.formats.huggingface_rows import (
    BOX_COLUMNS,
    OBJECT_COLUMNS,
    USED_COLUMNS,
    Row,
    RowReader,
)
from dataset_registry.formats.json_file import parse_json
from dataset_registry.formats.parquet import column_names, parquet_rows, schema_class_names
from dataset_registry.formats.text import NOT_UTF8, first_line_of
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.source import Source, Splits, split_named_in, splits_within
from sparsedoc.common.errors import InputError

METADATA_FILES = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
_NAME_COLUMNS = ("file_name", "image_file_name")


def is_metadata_file(path: Path) -> bool:
    """Tells whether a JSON Lines, CSV or parquet file names images and has a column of their objects."""
    if path.suffix.lower() == ".parquet":
        columns = set(column_names(path))
        if path.name.lower() not in METADATA_FILES or "image" in columns:
            return False
    else:
        columns = set(re.findall(r"\w+", first_line_of(path)))
    return not columns.isdisjoint(_NAME_COLUMNS) and not columns.isdisjoint(OBJECT_COLUMNS + BOX_COLUMNS)


def imagefolder_splits(path: Path) -> Splits:
    """Divides the rows into splits if every image is in a folder that is named after one."""
    subsets = set()
    for place, row in _rows(path):
        subsets.add(_split_of(_image_name(place, row)))
        if "" in subsets:
            return {"": Source("imagefolder", path)}
    return splits_within(Source("imagefolder", path), subsets)


def read_imagefolder(draft: Draft, search: ImageSearch, source: Source) -> None:
    """Reads a metadata file. Boxes are x, y, width and height in pixels, as in COCO."""
    path = source.path

    def own_rows() -> Iterator[tuple[str, Row]]:
        for place, row in _rows(path):
            if not source.subset or source.subset == _split_of(_image_name(place, row)):
                yield place, row

    # The file is read twice, so that its rows need not be held in memory.
    requests = [ImageRequest([_image_name(place, row)], path.parent, path.stem) for place, row in own_rows()]
    class_names = schema_class_names(path) if path.suffix.lower() == ".parquet" else {}
    RowReader(draft, search.find_all(requests), class_names).read(own_rows())


def _split_of(image: str) -> str:
    return split_named_in(image.replace("\\", "/").rpartition("/")[0])


def _image_name(place: str, row: Row) -> str:
    for column in _NAME_COLUMNS:
        if row.get(column) and isinstance(row[column], str):
            return row[column]
    raise InputError(f"{place}: has no file_name")


def _rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Yields each row with its place in the file, for messages."""
    try:
        match path.suffix.lower():
            case ".parquet":
                yield from parquet_rows(path, USED_COLUMNS + _NAME_COLUMNS)
            case ".csv":
                yield from _csv_rows(path)
            case _:
                yield from _json_rows(path)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: {NOT_UTF8}") from error
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV ({error})") from error


def _json_rows(path: Path) -> Iterator[tuple[str, Row]]:
    with path.open(encoding="utf-8-sig") as file:
        for line, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                row = parse_json(text, dict, "a JSON object")
            except ValueError as error:
                raise InputError(f"{path}, line {line}: {error}") from error
            yield f"{path}, line {line}", row


def _csv_rows(path: Path) -> Iterator[tuple[str, Row]]:
    header = first_line_of(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=max(",;\t|", key=header.count), skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader if any(row))
        columns = next(rows, [])
        for cells in rows:
            place = f"{path}, line {reader.line_num}"
            row: Row = dict.fromkeys(columns) | dict(zip(columns, cells, strict=False))
            for column in row.keys() & USED_COLUMNS:
                row[column] = _cell_value(place, column, row[column] or "")
            yield place, row


def _cell_value(place: str, column: str, cell: str) -> Any:
    """Reads a cell that holds a list or a record, as JSON or as pandas writes it."""
    if not cell.startswith(("[", "{")):
        return cell or None
    try:
        return parse_json(cell, Any, "JSON")
    except ValueError:
        try:
            return ast.literal_eval(cell)  # This reads only literals, and runs no code.
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError) as error:
            raise InputError(f"{place}: the {column} cell is not a list or a record") from error
