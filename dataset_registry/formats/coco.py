"""COCO JSON, parsed straight into typed records so that a file of gigabytes stays affordable."""

import codecs
import mmap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from dataset_registry.draft import Draft
from dataset_registry.image_search import ImageSearch
from dataset_registry.problems import Kind
from dataset_registry.strings import Strings
from sparsedoc.class_names import class_key
from sparsedoc.errors import InputError

Id = int | str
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
    segmentation: msgspec.Raw = msgspec.Raw()  # A view of the file: polygons are not parsed here.


class CocoFile(msgspec.Struct):
    images: list[Image]
    categories: list[Category]
    annotations: list[Annotation]


def read_coco(draft: Draft, search: ImageSearch, outlines: bool) -> None:
    path = draft.source
    content = _parse(path)
    draft.class_names = [str(category.name) for category in content.categories]
    draft.class_ids = [category.id for category in content.categories]
    folder, stem = path.parent, path.stem
    for image in content.images:
        file = search.find([image.file_name], folder, stem)
        draft.files.append(file)
        draft.sizes.append(draft.page_size(file, (image.width or 0, image.height or 0)))
    draft.page_ids = [image.id for image in content.images]
    draft.documents = [image.doc_name for image in content.images]

    annotations, count = content.annotations, len(content.annotations)
    draft.pages = _positions(path, annotations, "image_id", draft.page_ids)
    draft.labels = _positions(path, annotations, "category_id", draft.class_ids)
    draft.boxes = np.fromiter(chain.from_iterable(_boxes(draft, annotations)), np.float64, 4 * count)
    draft.areas = np.array([annotation.area for annotation in annotations], np.float64)
    draft.crowds = np.fromiter(map(attrgetter("iscrowd"), annotations), bool, count)
    if outlines:
        draft.outlines = Strings.of_bytes([annotation.segmentation for annotation in annotations])
    _drop_unused_parents(draft, content.categories)


def _parse(path: Path) -> CocoFile:
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    try:
        # Not strict, so that "12" and 12.0 both count as 12.
        return msgspec.json.decode(
            content[3 * (content[:3] == codecs.BOM_UTF8) :], type=CocoFile, strict=False
        )
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: not a COCO annotation file ({error})") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON in UTF-8 ({error})") from error


def plain_id(value: Id) -> Id:
    """Ids are the same whether they are quoted or not."""
    with suppress(ValueError):
        return int(value)
    return value


def _positions(path: Path, annotations: Sequence[Annotation], field: str, ids: Sequence[Id]) -> np.ndarray:
    """The index in `ids` of each annotation's `field`."""
    positions: dict[Id, int] = {}
    for index, known in enumerate(ids):
        if positions.setdefault(plain_id(known), index) != index:
            raise InputError(f"{path}: two {field.replace('_id', '')} entries have the id {known!r}")
    used = list(map(attrgetter(field), annotations))
    for unknown in set(used) - positions.keys():
        if plain_id(unknown) not in positions:
            raise InputError(
                f"{path}: an annotation has the {field} {unknown!r}, which the file does not define"
            )
        positions[unknown] = positions[plain_id(unknown)]
    return np.fromiter(map(positions.__getitem__, used), np.int64, len(used))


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
