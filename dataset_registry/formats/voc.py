"""Pascal VOC's <annotation>, with what CVAT, roLabelImg and the LabelMe web tool put in it."""

import math

from dataset_registry.formats.shapes import Corners, Region, box_around, box_around_rotated
from dataset_registry.formats.text import number
from dataset_registry.formats.xml_file import Element, child_texts


def voc_size(root: Element) -> tuple[float, float]:
    """Returns the stated width and height of the image, or zeros."""
    size = child_texts(root.find("size"))
    return number(size.get("width") or "0"), number(size.get("height") or "0")


def voc_regions(root: Element) -> list[Region]:
    """Returns the upright box of each <object>."""
    regions = []
    for index, item in enumerate(root.iterchildren("object"), 1):
        fields = child_texts(item)
        if fields.get("deleted") == "1":  # The LabelMe web tool keeps what was deleted.
            continue
        try:
            if not fields.get("name"):
                raise ValueError("has no <name>")
            regions.append(Region(fields["name"], _corners(item, fields)))
        except ValueError as error:
            raise ValueError(f"object {index}: {error}") from error
    return regions


def _corners(item: Element, fields: dict[str, str]) -> Corners:
    if "robndbox" in fields:  # roLabelImg gives the centre, and radians.
        x, y, width, height, angle = _numbers(
            item.find("robndbox"), "robndbox", "cx", "cy", "w", "h", "angle"
        )
        unturned = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        return box_around_rotated(unturned, math.degrees(angle))
    if "polygon" in fields and "bndbox" not in fields:
        points = item.iterfind("polygon/pt")
        corners = box_around([value for point in points for value in _numbers(point, "pt", "x", "y")])
    else:
        box = next(item.iterchildren("bndbox"), None)
        left, top, right, bottom = _numbers(box, "bndbox", "xmin", "ymin", "xmax", "ymax")
        corners = (left, top, right, bottom)
    return box_around_rotated(corners, _cvat_rotation(item)) if "attributes" in fields else corners


def _cvat_rotation(item: Element) -> float:
    """Returns the degrees by which the box is turned about its centre."""
    for attribute in item.iterfind("attributes/attribute"):
        fields = child_texts(attribute)
        if fields.get("name") == "rotation":
            return number(fields.get("value") or "0")
    return 0


def _numbers(element: Element | None, parent_tag: str, *tags: str) -> list[float]:
    texts = child_texts(element)
    for tag in tags:
        if not texts.get(tag):
            raise ValueError(f"has no <{parent_tag}/{tag}>")
    return [number(texts[tag]) for tag in tags]
