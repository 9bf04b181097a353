"""LabelMe, with a JSON file for each image."""

import functools
import math
from collections import defaultdict
from pathlib import Path

import msgspec

from dataset_registry.cache import cache_entry
from dataset_registry.draft import Draft
from dataset_registry.file_names import decoded_path, image_stem, is_image_name
from dataset_registry.formats.annotated_page import AnnotatedPage
from dataset_registry.formats.json_file import json_format, map_json, parse_json
from dataset_registry.formats.page_files import read_page_files
from dataset_registry.formats.shapes import Region, box_around, box_around_ellipse
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.problems import Kind
from dataset_registry.source import Source
from sparsedoc.common.errors import InputError
from sparsedoc.common.files import atomic_file

_SHAPES_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_DESCRIPTION = "a LabelMe file"


class _Shape(msgspec.Struct):
    points: list[tuple[float, float]]
    label: str | int | None = None
    shape_type: str | None = None  # The first versions had only polygons.
    group_id: int | str | None = None


class _LabelMeFile(msgspec.Struct, rename="camel"):
    shapes: list[_Shape] | None = None
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None
    image_data: msgspec.Raw = msgspec.Raw(b"null")  # It is decoded only if the image's own file is gone.


class _EmbeddedImage(msgspec.Struct, rename="camel"):
    image_data: bytes


def read_labelme(draft: Draft, search: ImageSearch, source: Source) -> None:
    """Reads every shape that has an area as the box around it."""
    read_page_files(draft, search, source, ".json", functools.partial(_read_page, draft))


def _read_page(draft: Draft, path: Path) -> AnnotatedPage | None:
    try:
        content = parse_json(map_json(path), _LabelMeFile, _DESCRIPTION)
    except ValueError:
        if json_format(path) in (None, "label studio"):
            return None
        raise
    if content.shapes is None:  # JSON of another kind may lie among LabelMe's files.
        return None
    # Renaming an image and its JSON file together leaves the old name inside, so the stem comes first.
    stated = content.image_path or path.stem
    stated_stem = image_stem(decoded_path(stated).rpartition("/")[2])
    names = [stated, path.stem] if stated_stem == path.stem else [path.stem, stated]
    extract = None
    if len(content.image_data) > len(b"null"):
        extract = functools.partial(_extract_image, draft, path, Path(stated).suffix)
    size = (content.image_width or 0, content.image_height or 0)
    image = ImageRequest(names, path.parent, extract=extract)
    return AnnotatedPage(image, size, _regions(draft, path, content.shapes))


def _regions(draft: Draft, path: Path, shapes: list[_Shape]) -> list[Region]:
    regions = []
    groups: dict[tuple[str, int | str], list[float]] = defaultdict(list)
    for shape in shapes:
        name = str(shape.label)
        points = [value for point in shape.points for value in point]
        if shape.label is None or not name.strip():
            draft.report(Kind.UNUSED_SHAPE, f"{path}: a shape without a label")
        elif shape.shape_type in _SHAPES_WITHOUT_AREA:
            draft.report(Kind.UNUSED_SHAPE, f"{path}: a {shape.shape_type} labelled {name}")
        elif shape.shape_type == "circle" and len(shape.points) == 2:
            centre, on_edge = shape.points
            radius = math.dist(centre, on_edge)
            regions.append(Region(name, box_around_ellipse(*centre, radius, radius)))
        elif shape.group_id is not None and shape.shape_type in ("polygon", None):
            groups[name, shape.group_id] += points  # The polygons of one group are pieces of one object.
        else:
            regions.append(Region(name, box_around(points)))
    return regions + [Region(name, box_around(points)) for (name, _), points in groups.items()]


def _extract_image(draft: Draft, path: Path, suffix: str) -> str:
    """Saves the copy of the image that a LabelMe file holds in the cache, and returns its path."""
    try:
        content = parse_json(map_json(path), _EmbeddedImage, _DESCRIPTION).image_data
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    image = cache_entry("embedded", path.parent) / (path.stem + (suffix if is_image_name(suffix) else ".png"))
    if not image.exists() or image.read_bytes() != content:
        with atomic_file(image) as file:
            file.write(content)
    draft.inputs.append(str(image))
    return str(image)
