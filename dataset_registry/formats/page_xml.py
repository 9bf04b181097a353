"""PRImA's PAGE XML, as Aletheia, Transkribus, eScriptorium and `sparsedoc predict` write it."""

import re
from collections.abc import Iterator
from pathlib import Path

from dataset_registry.formats.annotated_page import AnnotatedPage
from dataset_registry.formats.shapes import Corners, Region, box_around
from dataset_registry.formats.text import number, numbers_in
from dataset_registry.formats.xml_file import Element, attribute_numbers
from dataset_registry.image_search import ImageRequest

_CLASS_OF_REGION = {"imageregion": "figure", "mathsregion": "formula"}
_REGIONS_NAMED_BY_TYPE = ("textregion", "graphicregion", "customregion")
_STRUCTURE_TYPE = re.compile(r"structure\s*\{[^}]*?\btype:\s*([^;}]*[^;}\s])")  # in the `custom` attribute


def read_page_xml(path: Path, root: Element) -> AnnotatedPage:
    """Returns the page's regions. Lines, words and the cells of tables are not objects."""
    page = root.find("page")
    if page is None:
        raise ValueError("has no <Page>")
    # Other tools leave `comments` to the labeller's remarks.
    comments_are_classes = "sparsedoc" in (root.findtext("metadata/creator") or "")
    regions = [Region(_class_of(item, comments_are_classes), _corners(item)) for item in _regions_in(page)]
    # The files are often in a folder of their own, and name the image relative to the folder above.
    names = []
    for name in (page.get("imageFilename", "").strip(), path.stem):
        if name:
            names += [name, f"../{name}"]
    size = (number(page.get("imageWidth") or "0"), number(page.get("imageHeight") or "0"))
    return AnnotatedPage(ImageRequest(names, path.parent), size, regions)


def _regions_in(parent: Element) -> Iterator[Element]:
    for item in parent:
        if item.tag.endswith("region"):
            yield item
            if item.tag != "tableregion":
                yield from _regions_in(item)


def _class_of(region: Element, comments_are_classes: bool) -> str:
    if comments_are_classes and region.get("comments"):
        return region.get("comments")
    if region.tag in _REGIONS_NAMED_BY_TYPE:
        if region.get("type"):
            return region.get("type")
        if structure := _STRUCTURE_TYPE.search(region.get("custom", "")):
            return structure[1]
    return _CLASS_OF_REGION.get(region.tag, region.tag.removesuffix("region"))


def _corners(region: Element) -> Corners:
    coords = region.find("coords")
    if coords is None:
        raise ValueError(f"the region on line {region.sourceline} has no <Coords>")
    points = numbers_in(coords.get("points", ""))
    for point in coords.iterchildren("point"):  # as written before the schema of 2013
        points += attribute_numbers(point, "x", "y")
    return box_around(points)
