"""Writing a dataset as COCO JSON."""

import functools
import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from dataset_registry.dataset import Dataset, clipped
from sparsedoc.common.errors import InputError
from sparsedoc.common.files import atomic_file

_BATCH = 20_000


def write_coco(dataset: Dataset, path: Path) -> None:
    """Keeps the source's own ids. Images stay where they are, and are named relative to the file."""
    categories = [
        {"id": own, "name": name} for own, name in zip(dataset.class_ids, dataset.classes, strict=True)
    ]
    sections = {
        "categories": categories,
        "images": _images(dataset, path.parent.resolve()),
        "annotations": _annotations(dataset),
    }
    try:
        with atomic_file(path) as file:
            file.write(b'{"info":{"description":"Written by sparsedoc"},"licenses":[]')
            for name, entries in sections.items():
                _write_list(file, name, entries)
            file.write(b"}\n")
    except UnicodeEncodeError as error:
        raise InputError(
            f"{error.object!r}: this name is not valid Unicode, so COCO cannot hold it"
        ) from error


def _write_list(file: BinaryIO, name: str, entries: Iterable[Any]) -> None:
    file.write(f',\n"{name}":['.encode())
    entries, separator = iter(entries), b""
    while batch := list(islice(entries, _BATCH)):
        content = msgspec.json.encode(batch)[1:-1]
        # pycocotools opens files in the locale's encoding, so only ASCII is safe.
        file.write(
            separator
            + (content if content.isascii() else json.dumps(json.loads(b"[%b]" % content))[1:-1].encode())
        )
        separator = b","
    file.write(b"]")


def _images(dataset: Dataset, folder: Path) -> Iterator[dict[str, Any]]:
    relative = functools.cache(lambda parent: Path(os.path.relpath(parent, folder)).as_posix())
    pages = dataset.pages
    for own, file, document, (width, height) in zip(
        pages.ids, pages.files, pages.documents, pages.sizes.tolist(), strict=True
    ):
        parent, _, name = file.rpartition(os.sep)
        name = f"{relative(parent)}/{name}".removeprefix("./")
        yield {
            "id": msgspec.Raw(own),
            "file_name": name,
            "width": width,
            "height": height,
            "doc_name": document,
        }


def _annotations(dataset: Dataset) -> Iterator[dict[str, Any]]:
    all_pages, all_rows = dataset.object_index()
    ids, objects = [msgspec.Raw(own) for own in dataset.pages.ids], dataset.objects
    for start in range(0, len(all_rows), _BATCH):
        pages, rows = all_pages[start : start + _BATCH], all_rows[start : start + _BATCH]
        boxes = clipped(objects.boxes[rows], dataset.pages.sizes[pages]).round(4)
        columns = (
            pages,
            objects.labels[rows],
            boxes,
            objects.areas[rows].round(4),
            objects.crowds[rows].astype(int),
        )
        outlines = objects.outlines.take(rows) if len(objects.outlines) else [""] * len(rows)
        for number, (page, label, box, area, crowd, outline) in enumerate(
            zip(*(column.tolist() for column in columns), outlines, strict=True), start + 1
        ):
            entry = {
                "id": number,
                "image_id": ids[page],
                "category_id": dataset.class_ids[label],
                "bbox": box,
                "area": area,
                "iscrowd": crowd,
            }
            yield entry if outline in ("", "null", "[]") else entry | {"segmentation": msgspec.Raw(outline)}
