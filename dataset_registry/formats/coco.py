"""COCO JSON, parsed straight into typed records so that a file of gigabytes stays affordable."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from dataset_registry.draft import Draft
from dataset_registry.formats.json_file import map_json, parse_json
from dataset_registry.formats.page_numbers import page_references
from dataset_registry.formats.shapes import box_around, box_around_rotated
from dataset_registry.formats.text import number
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.problems import Kind
from dataset_registry.strings import Strings
from sparsedoc.common.class_names import class_key
from sparsedoc.common.errors import InputError

Id = int | str
_CHUNK = 2000
_NO_BOX = (np.nan,) * 4
_DESCRIPTION = "a COCO annotation file"


class Category(msgspec.Struct):
    """An entry of `categories`."""

    id: Id
    name: str | int
    supercategory: str | None = None


class Image(msgspec.Struct, gc=False):
    """An entry of `images`."""

    id: Id
    file_name: str
    width: float | None = None
    height: float | None = None
    doc_name: str | None = None
    page: Any = None  # of a PDF or a TIFF


class _Attributes(msgspec.Struct, gc=False):
    rotation: Any = 0  # CVAT's, in degrees clockwise about the box's centre


class _Annotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[float, ...] | None = None
    area: float | None = None
    iscrowd: bool | None = False
    attributes: _Attributes | list | str | None = None
    segmentation: msgspec.Raw = msgspec.Raw()  # Polygons are not parsed here.


class _CocoFile(msgspec.Struct):
    images: list[Image]
    categories: list[Category]
    annotations: list[msgspec.Raw]  # Parsed a chunk at a time: all at once would take gigabytes.


class _Positions(dict[Id, int]):
    """The index of each image's or category's id."""

    def __init__(self, path: Path, kind: str, ids: Sequence[Id]) -> None:
        self.path = path
        self.kind = kind
        for index, known in enumerate(ids):
            if self.setdefault(plain_id(known), index) != index:
                raise InputError(f"{path}: two {kind} entries have the id {known!r}")

    def __missing__(self, key: Id) -> int:
        if plain_id(key) not in self:
            raise InputError(
                f"{self.path}: an annotation has the {self.kind}_id {key!r}, which the file does not define"
            )
        return self[plain_id(key)]


def plain_id(value: Id) -> Id:
    """Returns an id as a number if it is one, since ids are the same whether they are quoted or not."""
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def read_coco(draft: Draft, search: ImageSearch, outlines: bool) -> None:
    """Reads the draft's source as COCO. With `outlines`, the polygons are kept too."""
    try:
        content = parse_json(map_json(draft.source), _CocoFile, _DESCRIPTION)
    except ValueError as error:
        raise InputError(f"{draft.source}: {error}") from error
    draft.class_names = [str(category.name) for category in content.categories]
    draft.class_ids = [category.id for category in content.categories]
    _read_images(draft, search, content.images)
    _read_annotations(draft, content.annotations, outlines)
    _drop_unused_parents(draft, content.categories)


def _read_images(draft: Draft, search: ImageSearch, images: Sequence[Image]) -> None:
    folder = draft.source.parent
    stem = draft.source.stem
    files = search.find_all([ImageRequest((image.file_name,), folder, stem) for image in images])
    draft.files = page_references(draft, files, [image.page for image in images])
    for image, reference in zip(images, draft.files, strict=True):
        draft.sizes.append(draft.page_size(reference, (image.width or 0, image.height or 0)))
    draft.page_ids = [image.id for image in images]
    draft.documents = [image.doc_name or "" for image in images]


def _read_annotations(draft: Draft, annotations: Sequence[msgspec.Raw], outlines: bool) -> None:
    page_of = _Positions(draft.source, "image", draft.page_ids)
    label_of = _Positions(draft.source, "category", draft.class_ids)
    count = len(annotations)
    draft.pages = np.empty(count, np.int32)
    draft.labels = np.empty(count, np.int32)
    draft.crowds = np.empty(count, bool)
    draft.boxes = np.empty(4 * count)
    draft.areas = np.empty(count)
    polygons = []
    for start in range(0, count, _CHUNK):
        chunk = _parse_chunk(draft.source, annotations, start)
        end = start + len(chunk)
        draft.pages[start:end] = [page_of[annotation.image_id] for annotation in chunk]
        draft.labels[start:end] = [label_of[annotation.category_id] for annotation in chunk]
        draft.boxes[4 * start : 4 * end] = list(chain.from_iterable(_boxes(draft, chunk)))
        draft.areas[start:end] = [annotation.area for annotation in chunk]
        draft.crowds[start:end] = [bool(annotation.iscrowd) for annotation in chunk]
        if outlines:
            polygons += [bytes(annotation.segmentation) for annotation in chunk]
    draft.outlines = Strings.of_bytes(polygons) if outlines else None


def _parse_chunk(path: Path, annotations: Sequence[msgspec.Raw], start: int) -> list[_Annotation]:
    content = b"[%b]" % b",".join(annotations[start : start + _CHUNK])
    try:
        return parse_json(content, list[_Annotation], _DESCRIPTION)
    except ValueError as error:
        # The message counts from the start of the chunk.
        cause = re.sub(r"\$\[(\d+)", lambda found: f"$.annotations[{start + int(found[1])}", str(error))
        raise InputError(f"{path}: {cause}") from error


def _boxes(draft: Draft, annotations: Sequence[_Annotation]) -> Iterator[Sequence[float]]:
    """Yields each annotation's upright box as x, y, width and height."""
    for annotation in annotations:
        box = annotation.bbox
        try:
            if not box or len(box) != 4:
                box = _box_around_polygons(annotation)
            elif isinstance(annotation.attributes, _Attributes) and annotation.attributes.rotation:
                x, y, width, height = box
                degrees = number(str(annotation.attributes.rotation))
                box = _with_size(box_around_rotated((x, y, x + width, y + height), degrees))
        except ValueError as error:
            message = f"{draft.source}: an annotation on image {annotation.image_id!r}: {error}"
            draft.report(Kind.UNREADABLE_ANNOTATION, message)
            box = _NO_BOX
        yield box


def _box_around_polygons(annotation: _Annotation) -> tuple[float, ...]:
    cause = "it has neither a bbox of four numbers nor a polygon"
    if annotation.bbox:
        raise ValueError(cause)
    try:
        polygons = parse_json(bytes(annotation.segmentation), list[list[float]], "a polygon")
        return _with_size(box_around(list(chain.from_iterable(polygons))))
    except ValueError as error:
        raise ValueError(cause) from error


def _with_size(corners: Sequence[float]) -> tuple[float, ...]:
    left, top, right, bottom = corners
    return left, top, right - left, bottom - top


def _drop_unused_parents(draft: Draft, categories: Sequence[Category]) -> None:
    """Drops the category for the project itself, which Roboflow lists as the parent of all others."""
    used = set(np.unique(draft.labels).tolist())
    parents = {class_key(category.supercategory) for category in categories if category.supercategory}
    kept = []
    for index, category in enumerate(categories):
        is_project = category.supercategory == "none" and class_key(str(category.name)) in parents
        if index in used or not is_project:
            kept.append(index)
    draft.labels = np.searchsorted(kept, draft.labels)
    draft.class_names = [draft.class_names[index] for index in kept]
    draft.class_ids = [draft.class_ids[index] for index in kept]
