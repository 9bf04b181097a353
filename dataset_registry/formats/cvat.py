"""CVAT's own XML ("CVAT for images"), with one file for a whole task or project."""

from pathlib import Path

from dataset_registry.draft import Draft
from dataset_registry.formats.annotated_page import AnnotatedPage, add_pages
from dataset_registry.formats.shapes import (
    Corners,
    Region,
    box_around,
    box_around_ellipse,
    box_around_rotated,
)
from dataset_registry.formats.text import number, numbers_in
from dataset_registry.formats.xml_file import Element, attribute_numbers, child_texts, parse_xml
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.problems import Kind
from dataset_registry.source import Source, Splits, split_named_in, splits_within
from sparsedoc.common.errors import InputError

_LABEL_TYPES_WITH_AREA = ("any", "rectangle", "bbox", "polygon", "ellipse", "mask")


def cvat_splits(path: Path) -> Splits:
    """Returns the splits that a project's subsets name."""
    subsets = {_split_of(image) for image in _parse(path).iterchildren("image")}
    return splits_within(Source("cvat", path), subsets)


def read_cvat(draft: Draft, search: ImageSearch, source: Source) -> None:
    """Reads boxes, polygons, ellipses and masks. An image without shapes is a page without objects."""
    root = _parse(source.path)
    for label in root.iterfind("meta//labels/label"):
        fields = child_texts(label)
        if fields.get("name") and (fields.get("type") or "any") in _LABEL_TYPES_WITH_AREA:
            draft.label(fields["name"])
    pages = []
    for image in root.iterchildren("image"):
        if source.subset in ("", _split_of(image)):
            try:
                pages.append(_read_image(draft, image))
            except ValueError as error:
                draft.report(Kind.UNREADABLE_ANNOTATION, f"{source.path}, line {image.sourceline}: {error}")
    add_pages(draft, search, pages)


def _parse(path: Path) -> Element:
    try:
        root = parse_xml(path)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    if root.find("track") is not None:
        raise InputError(f'{path}: is in CVAT\'s format for video; export it as "CVAT for images"')
    return root


def _split_of(image: Element) -> str:
    return split_named_in(image.get("subset", "")) or "train"


def _read_image(draft: Draft, image: Element) -> AnnotatedPage:
    name = image.get("name", "").strip()
    if not name:
        raise ValueError("an <image> has no name")
    regions = []
    for shape in image:
        corners = _corners(shape)
        if corners is not None and shape.get("label"):
            regions.append(Region(shape.get("label"), corners))
        elif shape.tag != "tag":  # A tag describes the whole image.
            draft.report(
                Kind.UNUSED_SHAPE, f"{draft.source}, line {shape.sourceline}: <{shape.tag}> on {name}"
            )
    # A project's export has a folder of images for each subset.
    path = f"{image.get('subset')}/{name}" if image.get("subset") else name
    size = (number(image.get("width") or "0"), number(image.get("height") or "0"))
    return AnnotatedPage(ImageRequest([path], draft.source.parent, draft.source.stem), size, regions)


def _corners(shape: Element) -> Corners | None:
    degrees = number(shape.get("rotation") or "0")  # clockwise, about the centre
    match shape.tag:
        case "box":
            left, top, right, bottom = attribute_numbers(shape, "xtl", "ytl", "xbr", "ybr")
            return box_around_rotated((left, top, right, bottom), degrees)
        case "polygon":
            return box_around(numbers_in(shape.get("points", "")))
        case "ellipse":
            x, y, radius_x, radius_y = attribute_numbers(shape, "cx", "cy", "rx", "ry")
            return box_around_ellipse(x, y, radius_x, radius_y, degrees)
        case "mask":
            left, top, width, height = attribute_numbers(shape, "left", "top", "width", "height")
            return left, top, left + width, top + height
    return None
