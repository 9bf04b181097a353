"""PRImA's PAGE XML, version 2019-07-15."""

import re
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sparsedoc.common.class_names import class_key
from sparsedoc.documents.images import Size
from sparsedoc.inference.page import Page

_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_CLASSES_OF_REGION = {
    "TableRegion": ("table",),
    "ImageRegion": ("figure", "picture", "image", "natural_image"),
    "ChartRegion": ("chart",),
    "MathsRegion": ("formula", "equation"),
    "GraphicRegion": ("logo", "signature", "stamp"),
    "TextRegion": ("text", "paragraph", "title", "list", "caption", "footnote", "section", "abstract"),
}
_REGIONS = {name: region for region, names in _CLASSES_OF_REGION.items() for name in names}
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def page_xml(page: Page, image_file: str, size: Size) -> bytes:
    """Coordinates are in the pixels of `image_file`. Each region's `comments` holds its class."""
    root, now = Element("PcGts", xmlns=_NAMESPACE), datetime.now(UTC).isoformat(timespec="seconds")
    metadata = SubElement(root, "Metadata")
    for tag, text in (("Creator", "sparsedoc"), ("Created", now), ("LastChange", now)):
        SubElement(metadata, tag).text = text
    content = SubElement(
        root, "Page", imageFilename=image_file, imageWidth=str(size.width), imageHeight=str(size.height)
    )
    scale = (size.width / page.width, size.height / page.height) * 2
    for number, item in enumerate(page.objects, 1):
        kind, label = _REGIONS.get(class_key(item.label), "CustomRegion"), _NOT_IN_XML.sub(" ", item.label)
        region = SubElement(content, kind, id=f"r{number}", comments=label)
        if kind == "CustomRegion":
            region.set("type", label)
        left, top, right, bottom = (
            round(edge * factor) for edge, factor in zip(item.box, scale, strict=True)
        )
        SubElement(
            region,
            "Coords",
            points=f"{left},{top} {right},{top} {right},{bottom} {left},{bottom}",
            conf=str(item.score),
        )
    indent(root)
    return tostring(root, "UTF-8", xml_declaration=True)
