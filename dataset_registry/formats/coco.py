"""COCO JSON, parsed straight into typed records so that a file of gigabytes stays affordable."""

import codecs
import mmap
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from dataset_registry.draft import Draft
from dataset_registry.image_search import ImageSearch
from dataset_registry.problems import Kind
from dataset_registry.strings import Strings
from sparsedoc.common.class_names import class_key
from sparsedoc.common.errors import InputError

Id = int | str
Parsed = TypeVar("Parsed")
_CHUNK = 2000
_NO_BOX = (np.nan,) * 4


class Category(msgspec.Struct):
    id: Id
    name: str | int
    supercategory: str | None = None


class Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str
    width: float | None = None
    height: float | None = None
    doc_name: str | None = None


class Attributes(msgspec.Struct, gc=False):
    rotation: Any = 0  # CVAT's, in degrees


class Annotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[float, ...] | None = None
    area: float | None = None
    iscrowd: bool | None = False
    attributes: Attributes | list | str | None = None
    segmentation: msgspec.Raw = msgspec.Raw()  # Polygons are not parsed here.


class CocoFile(msgspec.Struct):
    images: list[Image]
    categories: list[Category]
    annotations: list[msgspec.Raw]  # Parsed a chunk at a time: all at once would take gigabytes.


def read_coco(draft: Draft, search: ImageSearch, outlines: bool) -> None:
    path = draft.source
    content = _parse(path, _mapped(path), CocoFile)
    draft.class_names = [str(category.name) for category in content.categories]
    draft.class_ids = [category.id for category in content.categories]
    folder, stem = path.parent, path.stem
    for image in content.images:
        file = search.find([image.file_name], folder, stem)
        draft.files.append(file)
        draft.sizes.append(draft.page_size(file, (image.width or 0, image.height or 0)))
    draft.page_ids = [image.id for image in content.images]
    draft.documents = [image.doc_name for image in content.images]

    page_of, label_of = (
        _Positions(path, "image", draft.page_ids),
        _Positions(path, "category", draft.class_ids),
    )
    count, shapes = len(content.annotations), []
    pages, labels, crowds = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, bool)
    boxes, areas = np.empty(4 * count), np.empty(count)
    for start in range(0, count, _CHUNK):
        chunk = _parse(
            path, b"[%b]" % b",".join(content.annotations[start : start + _CHUNK]), list[Annotation], start
        )
        end = start + len(chunk)
        pages[start:end] = [page_of[annotation.image_id] for annotation in chunk]
        labels[start:end] = [label_of[annotation.category_id] for annotation in chunk]
        boxes[4 * start : 4 * end] = list(chain.from_iterable(_boxes(draft, chunk)))
        areas[start:end] = [annotation.area for annotation in chunk]
        crowds[start:end] = [bool(annotation.iscrowd) for annotation in chunk]
        if outlines:
            shapes += [bytes(annotation.segmentation) for annotation in chunk]
    draft.pages, draft.labels, draft.boxes, draft.areas, draft.crowds = pages, labels, boxes, areas, crowds
    draft.outlines = Strings.of_bytes(shapes) if outlines else None
    _drop_unused_parents(draft, content.categories)


def _mapped(path: Path) -> memoryview:
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return content[3 * (content[:3] == codecs.BOM_UTF8) :]


def _parse(path: Path, content: bytes | memoryview, kind: type[Parsed], first_annotation: int = 0) -> Parsed:
    try:
        # Not strict, so that "12" and 12.0 both count as 12.
        return msgspec.json.decode(content, type=kind, strict=False)
    except msgspec.ValidationError as error:
        cause = re.sub(
            r"\$\[(\d+)", lambda found: f"$.annotations[{first_annotation + int(found[1])}", str(error)
        )
        raise InputError(f"{path}: not a COCO annotation file ({cause})") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON in UTF-8 ({error})") from error


def plain_id(value: Id) -> Id:
    """Ids are the same whether they are quoted or not."""
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


class _Positions(dict[Id, int]):
    """The index of each image's or category's id."""

    def __init__(self, path: Path, kind: str, ids: Sequence[Id]) -> None:
        self.path, self.kind = path, kind
        for index, known in enumerate(ids):
            if self.setdefault(plain_id(known), index) != index:
                raise InputError(f"{path}: two {kind} entries have the id {known!r}")

    def __missing__(self, key: Id) -> int:
        if plain_id(key) not in self:
            raise InputError(
                f"{self.path}: an annotation has the {self.kind}_id {key!r}, which the file does not define"
            )
        return self[plain_id(key)]


def _boxes(draft: Draft, annotations: Sequence[Annotation]) -> Iterator[Sequence[float]]:
    for annotation in annotations:
        box = annotation.bbox or _box_around(annotation.segmentation)
        if box is None or len(box) != 4:
            cause = (
                f"an annotation on image {annotation.image_id!r} has neither a bbox "
                "of four numbers nor a polygon"
            )
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{draft.source}: {cause}")
            box = _NO_BOX
        if isinstance(annotation.attributes, Attributes) and annotation.attributes.rotation not in (
            0,
            "0",
            None,
        ):
            draft.report(
                Kind.ROTATED_BOX, f"{draft.source}: box {list(box)} on image {annotation.image_id!r}"
            )
        yield box


def _box_around(segmentation: msgspec.Raw) -> tuple[float, ...] | None:
    try:
        points = np.concatenate(
            msgspec.json.decode(segmentation, type=list[list[float]], strict=False)
        ).reshape(-1, 2)
        return (*points.min(0), *np.ptp(points, axis=0))
    except (msgspec.DecodeError, ValueError):
        return None


def _drop_unused_parents(draft: Draft, categories: Sequence[Category]) -> None:
    """Roboflow lists the project itself as a category that all others name as their parent."""
    used = set(np.unique(draft.labels).tolist())
    parents = {class_key(c.supercategory) for c in categories if c.supercategory}
    kept = [
        index
        for index, category in enumerate(categories)
        if index in used or category.supercategory != "none" or class_key(str(category.name)) not in parents
    ]
    draft.labels = np.searchsorted(kept, draft.labels)
    draft.class_names = [draft.class_names[index] for index in kept]
    draft.class_ids = [draft.class_ids[index] for index in kept]
