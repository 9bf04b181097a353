"""PRImA's PAGE XML, version 2019-07-15."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sparsedoc.pipeline.layout.roles import plain_name
from sparsedoc.schema.result import PageObject
from sparsedoc.writers.base import OutputPage
from sparsedoc.writers.images import image_file

_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
# For each of PAGE's regions and types, the classes that it stands for, without separators.
_CLASSES = {
    ("TableRegion", ""): "table",
    ("ImageRegion", ""): "figure picture image naturalimage photo",
    ("ChartRegion", ""): "chart",
    ("MathsRegion", ""): "formula equation",
    ("SeparatorRegion", ""): "separator",
    ("GraphicRegion", "logo"): "logo",
    ("GraphicRegion", "signature"): "signature",
    ("GraphicRegion", "stamp"): "stamp",
    ("GraphicRegion", "barcode"): "barcode",
    ("TextRegion", "paragraph"): "text paragraph plaintext abstract",
    ("TextRegion", "heading"): "title heading section sectionheader sectiontitle",
    ("TextRegion", "caption"): "caption figurecaption tablecaption",
    ("TextRegion", "header"): "header pageheader",
    ("TextRegion", "footer"): "footer pagefooter",
    ("TextRegion", "footnote"): "footnote",
    ("TextRegion", "page-number"): "pagenumber",
    ("TextRegion", "other"): "list listitem author date reference code",
}
_REGIONS = {name: region for region, names in _CLASSES.items() for name in names.split()}
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def page_files(output: OutputPage) -> Iterator[tuple[str, bytes]]:
    """Yields one XML file, whose coordinates are in the pixels of the page's saved image."""
    root = Element("PcGts", xmlns=_NAMESPACE)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    metadata = SubElement(root, "Metadata")
    for tag, text in (("Creator", "sparsedoc"), ("Created", now), ("LastChange", now)):
        SubElement(metadata, tag).text = text
    width, height = output.image.size
    content = SubElement(
        root, "Page", imageFilename=image_file(output.stem), imageWidth=str(width), imageHeight=str(height)
    )
    scale = (width / output.page.width, height / output.page.height) * 2
    if output.page.has_reading_order:
        content.append(_reading_order(len(output.page.objects)))
    relations = _relations(output.page.objects)
    if len(relations):
        content.append(relations)
    for number, item in enumerate(output.page.objects, 1):
        content.append(_region(item, number, scale))
    indent(root)
    yield f"{output.stem}.xml", tostring(root, "UTF-8", xml_declaration=True)


def _reading_order(region_count: int) -> Element:
    order = Element("ReadingOrder")
    group = SubElement(order, "OrderedGroup", id="order")
    for index in range(region_count):
        SubElement(group, "RegionRefIndexed", index=str(index), regionRef=f"r{index + 1}")
    return order


def _relations(objects: Sequence[PageObject]) -> Element:
    """Returns the objects' links, each with its kind in `comments`."""
    numbers = {item.id: number for number, item in enumerate(objects, 1)}
    links = [(item, link) for item in objects for link in item.links if link.target in numbers]
    relations = Element("Relations")
    for number, (item, link) in enumerate(links, 1):
        kind = _NOT_IN_XML.sub(" ", link.kind)
        relation = SubElement(relations, "Relation", id=f"link{number}", type="link", comments=kind)
        SubElement(relation, "SourceRegionRef", regionRef=f"r{objects.index(item) + 1}")
        SubElement(relation, "TargetRegionRef", regionRef=f"r{numbers[link.target]}")
    return relations


def _region(item: PageObject, number: int, scale: tuple[float, ...]) -> Element:
    """Returns an object's region, whose `comments` holds its class."""
    label = _NOT_IN_XML.sub(" ", item.label)
    tag, kind = _REGIONS.get(plain_name(label), ("CustomRegion", label))
    region = Element(tag, id=f"r{number}", comments=label)
    if kind:
        region.set("type", kind)
    if item.rotation:  # PAGE gives the clockwise turn that would set it upright, from -179.999 to 180.
        region.set("orientation", str(180 - (item.rotation + 180) % 360))
    left, top, right, bottom = (round(edge * factor) for edge, factor in zip(item.box, scale, strict=True))
    points = f"{left},{top} {right},{top} {right},{bottom} {left},{bottom}"
    SubElement(region, "Coords", points=points, conf=str(item.score))
    return region
