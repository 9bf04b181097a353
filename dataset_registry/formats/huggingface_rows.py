"""The rows of a Hugging Face dataset, which parquet files and image folders share.

A row describes one page. Its objects are in a column such as `objects`, either as a record of lists or
as a list of records, or they are in lists that are columns of the row itself.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import yaml

from dataset_registry.builtin import DOCLAYNET_CLASSES, PUBLAYNET_CLASSES, has_publaynet_names
from dataset_registry.draft import Draft
from dataset_registry.formats.coco import plain_id
from dataset_registry.problems import Kind
from sparsedoc.common.errors import some_of

Row = dict[str, Any]
ClassNames = dict[str, dict[int, str]]  # for each column that has them, the names of its class numbers

OBJECT_COLUMNS = ("objects", "annotations")
BOX_COLUMNS = ("bbox", "bboxes", "boxes", "bboxes_block")
CLASS_COLUMNS = (
    *("category", "categories", "category_name", "label", "labels", "class", "classes"),
    *("category_id", "category_ids", "class_id", "class_labels"),
)
_DOCUMENT_COLUMNS = ("doc_name", "original_filename", "document_id", "doc_id", "document")
_DOCLAYNET_COLUMNS = ("doc_category", "page_hash")
USED_COLUMNS = (
    *(OBJECT_COLUMNS + BOX_COLUMNS + CLASS_COLUMNS + _DOCUMENT_COLUMNS + _DOCLAYNET_COLUMNS),
    *("metadata", "iscrowd", "width", "height", "image_id", "id"),
)


class RowReader:
    """Adds the rows of one split to a draft."""

    def __init__(self, draft: Draft, files: Sequence[str], class_names: ClassNames) -> None:
        """
        Args:
            files: the image of each row.
            class_names: those that the data's own schema gives. The dataset card is read if there are none.
        """
        self._draft = draft
        self._files = files
        self._class_names = class_names or _names_in_card(draft)
        self._is_publaynet = "publaynet" in str(draft.source).lower() or has_publaynet_names(files)
        self._page_of_file: dict[str, int] = {}
        self._own_ids: list[Any] = []
        self._unnamed: set[int] = set()

    def read(self, rows: Iterable[tuple[str, Row]]) -> None:
        """Reads the rows, each given with its place in its file for messages."""
        for (place, row), file in zip(rows, self._files, strict=True):
            try:
                self._add_row(row, file)
            except ValueError as error:
                self._draft.report(Kind.UNREADABLE_ANNOTATION, f"{place}: {error}")
        ids = self._own_ids
        if all(isinstance(own, int | str) for own in ids) and len(set(map(plain_id, ids))) == len(ids):
            self._draft.page_ids = ids
        if self._unnamed:
            numbers = sorted(self._unnamed)
            advice = f"--rename {numbers[0]}=NAME gives one a name"
            message = f"{self._draft.source}: the classes are the numbers {some_of(numbers, 20)}; {advice}"
            self._draft.report(Kind.UNNAMED_CLASSES, message)

    def _add_row(self, row: Row, file: str) -> None:
        if isinstance(row.get("metadata"), dict):  # DocLayNet's facts about the page
            row = row["metadata"] | row
        if file not in self._page_of_file:  # A table may have a row for each box.
            width, height = _converted([row.get("width") or 0, row.get("height") or 0], list[float], "size")
            document = next(
                (row[key] for key in _DOCUMENT_COLUMNS if isinstance(row.get(key), str | int)), ""
            )
            self._page_of_file[file] = self._draft.add_page(file, (width, height), str(document))
            self._own_ids.append(row.get("image_id", row.get("id")))
        objects = _objects_of(row)
        box_column = next((key for key in BOX_COLUMNS if key in objects), None)
        if box_column is None and objects:
            raise ValueError(f"has no boxes, which would be under {some_of(BOX_COLUMNS, 4)}")
        if box_column is None or not objects[box_column]:
            return
        boxes = _converted(objects[box_column], list[tuple[float, float, float, float]], box_column)
        names = self._class_names_of(objects, row)
        crowds = _converted(objects.get("iscrowd") or [False] * len(boxes), list[bool | None], "iscrowd")
        if not len(boxes) == len(names) == len(crowds):
            raise ValueError(f"has {len(boxes)} boxes, but another number of classes or of iscrowd values")
        for (x, y, width, height), name, is_crowd in zip(boxes, names, crowds, strict=True):
            self._draft.add_box(self._page_of_file[file], name, (x, y, x + width, y + height), bool(is_crowd))

    def _class_names_of(self, objects: Row, row: Row) -> list[str]:
        columns = {}
        for key in CLASS_COLUMNS:
            if isinstance(objects.get(key), list):
                # Some copies of PubLayNet hold COCO's whole category record.
                values = [value.get("name") if isinstance(value, dict) else value for value in objects[key]]
                columns[key] = _converted(values, list[int | str], key)
        if not columns:
            raise ValueError(f"has boxes but no classes, which would be under {some_of(CLASS_COLUMNS, 5)}")
        for key, values in columns.items():
            if key in self._class_names:
                return self._named(values, self._class_names[key])
            if any(isinstance(plain_id(value), str) for value in values):
                return [str(value) for value in values]
        numbers = [int(value) for value in next(iter(columns.values()))]
        # The hub's copies of these two sets keep COCO's category ids, and nothing that names them.
        if "category_id" in columns and any(key in row for key in _DOCLAYNET_COLUMNS):
            return self._named(columns["category_id"], _DOCLAYNET_NAMES)
        if "category_id" in columns and self._is_publaynet:
            return self._named(columns["category_id"], _PUBLAYNET_NAMES)
        self._unnamed.update(numbers)
        return [str(value) for value in numbers]

    def _named(self, values: list[int | str], names: dict[int, str]) -> list[str]:
        if not self._draft.class_names:
            self._draft.class_names = list(names.values())
            self._draft.class_ids = list(names)
        named = []
        for value in map(plain_id, values):
            if isinstance(value, int) and value not in names:
                raise ValueError(f"class {value} is not among the {len(names)} named ones")
            named.append(names[value] if isinstance(value, int) else value)
        return named


_DOCLAYNET_NAMES = dict(enumerate(DOCLAYNET_CLASSES, 1))
_PUBLAYNET_NAMES = dict(enumerate(PUBLAYNET_CLASSES, 1))


def _objects_of(row: Row) -> Row:
    """Returns the row's objects as a record of lists, which is empty for a page without objects."""
    column = next((key for key in OBJECT_COLUMNS if key in row), None)
    objects = row if column is None else row[column]
    if not objects:
        return {}
    if isinstance(objects, list) and all(isinstance(item, dict) for item in objects):
        return {key: [item.get(key) for item in objects] for key in objects[0]}
    if not isinstance(objects, dict):
        raise ValueError(f"its {column} are neither a record of lists nor a list of records")
    box = objects.get("bbox")
    if isinstance(box, list) and box and not isinstance(box[0], list | tuple):  # a single object
        return {key: [value] for key, value in objects.items()}
    return objects


def _converted(values: Any, wanted_type: Any, column: str) -> Any:
    try:
        return msgspec.convert(values, wanted_type, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"its {column} cannot be read ({error})") from error


def class_names_in(features: Any) -> ClassNames:
    """Returns the names of each ClassLabel, from a parquet schema's features or a dataset card's."""
    return dict(_class_labels(features, column=""))


def _class_labels(feature: Any, column: str) -> Iterator[tuple[str, dict[int, str]]]:
    """Walks nested features. The schema keys them by name, and a card lists them with a `name` field."""
    if isinstance(feature, list):
        for item in feature:
            yield from _class_labels(item, column)
    if not isinstance(feature, dict):
        return
    if feature.get("name") in CLASS_COLUMNS:
        column = feature["name"]
    names = feature.get("names")
    if column and isinstance(names, list | dict):
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        yield column, {int(key): str(name) for key, name in pairs if str(key).isdecimal()}
        return
    # The objects come last, so that their classes win over a label of the whole page.
    for key in sorted(feature, key=lambda key: key in OBJECT_COLUMNS):
        yield from _class_labels(feature[key], key if key in CLASS_COLUMNS else column)


def _names_in_card(draft: Draft) -> ClassNames:
    """Reads class names from the YAML at the top of the nearest README.md."""
    cards = (folder / "README.md" for folder in draft.source.parents[:3])
    card: Path | None = next((path for path in cards if path.is_file()), None)
    if card is None:
        return {}
    draft.inputs.append(str(card))
    header = re.match(r"---\s*\n(.*?)\n---", card.read_text("utf-8-sig", errors="replace"), re.DOTALL)
    # Cards use no aliases, with which a few lines could describe billions of features.
    try:
        if header is None or any(isinstance(token, yaml.AliasToken) for token in yaml.scan(header[1])):
            return {}
        return class_names_in(yaml.load(header[1], yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}
