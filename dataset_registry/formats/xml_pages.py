"""Formats with an XML file for each page. One folder may mix them."""

from pathlib import Path

from dataset_registry.draft import Draft
from dataset_registry.file_names import decoded_path, image_stem, is_image_name
from dataset_registry.formats.annotated_page import AnnotatedPage
from dataset_registry.formats.page_files import read_page_files
from dataset_registry.formats.page_xml import read_page_xml
from dataset_registry.formats.shapes import Region, box_around
from dataset_registry.formats.text import numbers_in
from dataset_registry.formats.voc import voc_regions, voc_size
from dataset_registry.formats.xml_file import Element, parse_xml
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.source import KNOWN_FORMATS, Source

_COMPANION_ROOTS = ("mets", "trpdocmetadata", "alto")  # Transkribus and eScriptorium add these to PAGE XML.


def read_xml_pages(draft: Draft, search: ImageSearch, source: Source) -> None:
    """Reads files of Pascal VOC, of ICDAR's cTDaR and POD, and of PAGE XML."""
    read_page_files(draft, search, source, ".xml", lambda path: _read_page(path, source.path != path))


def _read_page(path: Path, is_among_others: bool) -> AnnotatedPage | None:
    root = parse_xml(path)
    match root.tag:
        case "annotation":
            return AnnotatedPage(
                _image_of(path, root.findtext("filename")), voc_size(root), voc_regions(root)
            )
        case "document":
            return AnnotatedPage(_image_of(path, root.get("filename")), (0, 0), _icdar_regions(root))
        case "pcgts":
            return read_page_xml(path, root)
        case "annotations":
            raise ValueError("is CVAT's file for a whole task, among files for single pages; move it away")
        case tag if tag in _COMPANION_ROOTS and is_among_others:
            return None
    raise ValueError(f"starts with <{root.tag}>, which is not in a known format ({KNOWN_FORMATS})")


def _image_of(path: Path, stated_name: str | None) -> ImageRequest:
    """Pairs by the file's own stem first, because the name inside is often that of the labeller's copy."""
    stated_name = (stated_name or "").strip()
    if not is_image_name(stated_name):
        return ImageRequest([path.stem], path.parent)
    name = decoded_path(stated_name).rpartition("/")[2]
    if image_stem(name) == path.stem:  # The extension chooses between a.png and a.jpg.
        return ImageRequest([name, stated_name], path.parent)
    return ImageRequest([path.stem, stated_name], path.parent)


def _icdar_regions(root: Element) -> list[Region]:
    regions = []
    for item in root:
        coords = item.find("coords")
        if coords is None and not item.tag.endswith(("table", "region")):
            continue
        points = "" if coords is None else coords.get("points", "")
        values = numbers_in(points)
        if len(values) < 4 or len(values) % 2:
            raise ValueError(f'a <{item.tag}> needs <Coords points="x,y x,y ..."/>, but has {points!r}')
        regions.append(Region(item.tag.removesuffix("region") or item.tag, box_around(values)))
    return regions
