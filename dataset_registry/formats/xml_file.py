"""Parsing an XML file safely, and telling which tool wrote it."""

from pathlib import Path

from lxml import etree

from dataset_registry.formats.text import number
from dataset_registry.source import Format

type Element = etree._Element
# Entities are never expanded, and nothing outside the file is ever opened.
_SAFE = {"resolve_entities": False, "load_dtd": False, "no_network": True}
_FORMAT_OF_ROOT: dict[str, Format] = {
    "annotation": "xml",
    "document": "xml",
    "pcgts": "xml",
    "annotations": "cvat",
}
_START = 4096


def parse_xml(path: Path) -> Element:
    """Returns the root of a file in any declared encoding. Tags are in lower case, without namespaces."""
    parser = etree.XMLParser(remove_comments=True, remove_pis=True, **_SAFE)
    try:
        root = etree.fromstring(path.read_bytes().lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"not valid XML ({error.msg})") from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and (
        declarations.entities() or next(root.iter(etree.Entity), None) is not None
    ):
        raise ValueError("declares XML entities, which are never expanded")
    for element in root.iter():
        tag = element.tag
        if not tag.islower() or "}" in tag:
            element.tag = _plain_tag(tag)
    return root


def xml_format(path: Path) -> Format | None:
    """Returns "cvat", "xml" for a format with a file for each page, or None for XML of another kind.

    A damaged file counts as a page's, whose reader then says what is wrong with it.
    """
    parser = etree.XMLPullParser(events=["start"], recover=True, **_SAFE)
    try:
        with path.open("rb") as file:
            parser.feed(file.read(_START).lstrip())
        for _, root in parser.read_events():
            return _FORMAT_OF_ROOT.get(_plain_tag(root.tag))
    except (etree.XMLSyntaxError, OSError, UnicodeDecodeError):
        pass
    return "xml"


def child_texts(element: Element | None) -> dict[str, str]:
    """Returns the text of each child by its tag, without the space around it."""
    if element is None:
        return {}
    return {child.tag: (child.text or "").strip() for child in reversed(element)}


def attribute_numbers(element: Element, *names: str) -> list[float]:
    """Returns the values of attributes that must be numbers."""
    for name in names:
        if element.get(name) is None:
            raise ValueError(f"the <{element.tag}> on line {element.sourceline} has no {name}")
    return [number(element.get(name)) for name in names]


def _plain_tag(tag: str) -> str:
    return tag.rpartition("}")[2].lower()
