"""Writing COCO JSON, an entry at a time so that millions of boxes need little memory."""

import json
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import BinaryIO

import msgspec

from sparsedoc.common.errors import InputError

Id = int | str | msgspec.Raw
_BATCH = 20_000


class CocoCategory(msgspec.Struct):
    """An entry of `categories`."""

    id: Id
    name: str


class CocoImage(msgspec.Struct, omit_defaults=True, gc=False):
    """An entry of `images`."""

    id: Id
    file_name: str
    width: int
    height: int
    doc_name: str | None = None
    page: int | None = None  # within a PDF or TIFF, from 1


class CocoAnnotation(msgspec.Struct, omit_defaults=True, gc=False):
    """An entry of `annotations`."""

    id: int
    image_id: Id
    category_id: Id
    bbox: Sequence[float]  # x, y, width, height
    area: float
    iscrowd: int
    score: float | None = None
    segmentation: msgspec.Raw | None = None


def numbered_categories(names: Iterable[str]) -> list[CocoCategory]:
    """Returns a category for each name, with ids from 1."""
    return [CocoCategory(number, name) for number, name in enumerate(names, 1)]


def dump_coco(
    file: BinaryIO,
    description: str,
    categories: Iterable[CocoCategory],
    images: Iterable[CocoImage],
    annotations: Iterable[CocoAnnotation],
) -> None:
    """Writes a whole COCO file. It starts with `description`, by which it can be recognised later."""
    file.write(b'{"info":{"description":%b},"licenses":[]' % json.dumps(description).encode())
    try:
        _write_list(file, "categories", categories)
        _write_list(file, "images", images)
        _write_list(file, "annotations", annotations)
    except UnicodeEncodeError as error:
        cause = "this name is not valid Unicode, so COCO cannot hold it"
        raise InputError(f"{error.object!r}: {cause}") from error
    file.write(b"}\n")


def _write_list(file: BinaryIO, name: str, entries: Iterable[msgspec.Struct]) -> None:
    file.write(f',\n"{name}":['.encode())
    separator = b""
    for batch in batched(entries, _BATCH):
        content = msgspec.json.encode(batch)
        if not content.isascii():  # pycocotools opens files in the locale's encoding.
            content = json.dumps(json.loads(content)).encode()
        file.write(separator + content[1:-1])
        separator = b","
    file.write(b"]")
