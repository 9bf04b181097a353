"""What sparsedoc finds on a page. This is the one definition of a line of `detections.jsonl`."""

import json
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Any

import msgspec

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, from the top left of the page as displayed."""

CAPTION_OF = "caption_of"
"""The kind of the link from a caption to its table or figure."""


@dataclass(frozen=True)
class Link:
    """A relation to another object on the same page, such as a caption's to its table."""

    kind: str
    target: int  # the other object's `id`


@dataclass(frozen=True)
class Cell:
    """A cell of a table. Rows and columns count from 0."""

    row: int
    column: int
    row_span: int
    column_span: int
    box: Box
    header: bool
    text: str | None


@dataclass(frozen=True)
class PageObject:
    """A table, figure or other object. A field that has its default is left out of the JSON."""

    label: str
    score: float
    box: Box
    rotation: int = 0  # degrees clockwise from upright: 0, 90, 180 or 270
    id: int | None = None
    links: tuple[Link, ...] = ()
    text: str | None = None
    cells: tuple[Cell, ...] = ()


@dataclass(frozen=True)
class PageResult:
    """A page and its objects. A field that has its default is left out of the JSON."""

    source: str
    page: int  # from 1
    width: float
    height: float
    unit: str  # "pt" for a PDF, "px" for an image
    objects: tuple[PageObject, ...]  # In reading order if they have ids, and otherwise the best first.
    image_file: str = ""  # A picture of the page that was saved with the results; "image" in the JSON.
    warnings: tuple[str, ...] = ()

    @property
    def has_reading_order(self) -> bool:
        """Whether there are objects, and they are listed as they are read."""
        return bool(self.objects) and all(item.id is not None for item in self.objects)

    def to_dict(self) -> dict[str, Any]:
        """Returns this page's line of `detections.jsonl`."""
        return _fields_as_json(self, PageResult)


_JSON_NAMES = {"image_file": "image"}
# Other tools' lines need only `source` and `objects`. A size of 0 means that none is given.
_OPTIONAL_ELSEWHERE = {"page": 1, "width": 0, "height": 0, "unit": "px"}


def parse_page(line: bytes) -> PageResult:
    """Reads a line that sparsedoc wrote. Raises `ValueError` if it is none."""
    content = _json_object(line)
    content["image_file"] = content.pop("image", "")
    return msgspec.convert(content, PageResult)


def parse_outside_page(line: bytes) -> PageResult:
    """Reads a line that any tool wrote, taking only what scoring needs. Raises `ValueError`."""
    content = _json_object(line)
    needed: dict[str, Any] = {name: content[name] for name in ("source", "objects") if name in content}
    needed |= {name: content[name] for name in ("width", "height") if content.get(name) is not None}
    needed["image_file"] = content.get("image", "")
    if str(content.get("page")).isdecimal():
        needed["page"] = content["page"]
    if isinstance(needed.get("objects"), list):
        needed["objects"] = list(map(_scored_fields, needed["objects"]))
    return msgspec.convert(_OPTIONAL_ELSEWHERE | needed, PageResult, strict=False)


def _scored_fields(item: object) -> object:
    if not isinstance(item, dict):
        return item
    return {name: item[name] for name in ("label", "score", "box") if name in item}


def _json_object(line: bytes) -> dict[str, Any]:
    try:
        # Not msgspec's parser, which refuses file names that are not valid Unicode. NaN fails in `int`.
        content = json.loads(line, parse_constant=int)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    if not isinstance(content, dict):
        raise ValueError("it is not a JSON object")
    return content


def _fields_as_json(record: Any, kind: Any) -> dict[str, Any]:
    values = ((field, getattr(record, field.name)) for field in fields(kind))
    return {
        _JSON_NAMES.get(field.name, field.name): _as_json(value)
        for field, value in values
        if field.default is MISSING or value != field.default
    }


def _as_json(value: Any) -> Any:
    if is_dataclass(value):
        return _fields_as_json(value, type(value))
    if isinstance(value, tuple):
        return list(map(_as_json, value))
    return value
