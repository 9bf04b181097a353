"""Formats with an XML file for each page: Pascal VOC, and ICDAR's cTDaR and POD."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from dataset_registry.draft import Draft
from dataset_registry.formats.text import number, read_each
from dataset_registry.image_search import ImageSearch
from dataset_registry.problems import Kind
from sparsedoc.documents.images import IMAGE_SUFFIXES

Region = tuple[str, Sequence[float]]


def read_xml_pages(draft: Draft, search: ImageSearch, files: Sequence[Path]) -> None:
    def read_page(path: Path) -> None:
        root = _parse(path)
        if root.tag not in ("annotation", "document"):
            raise ValueError(f"starts with <{root.tag}>, not Pascal VOC's <annotation> or ICDAR's <document>")
        regions = list(_voc_regions(root) if root.tag == "annotation" else _icdar_regions(root))
        # The stem comes first: the name inside is often that of the labeller's own copy.
        stated_name = (root.findtext("filename") or root.get("filename") or "").strip()
        names = [path.stem, stated_name] if stated_name.lower().endswith(IMAGE_SUFFIXES) else [path.stem]
        file = search.find(names, path.parent)
        width, height = (number(root.findtext(f"size/{side}") or "0") for side in ("width", "height"))
        page = draft.add_page(file, draft.page_size(file, (width, height)))
        for name, corners in regions:
            draft.add_box(page, name, corners)

    read_each(draft, files, read_page)
    if len(files) > 1 and len(draft.files) == len(files):
        annotated = set(draft.files)
        for folder in dict.fromkeys(path.parent for path in files):
            for image in search.images_beside(folder):
                if image not in annotated:
                    draft.report(Kind.UNANNOTATED_IMAGE, image)


def _parse(path: Path) -> Element:
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except DefusedXmlException as error:
        raise ValueError("declares XML entities, which are never expanded") from error
    except (ParseError, LookupError) as error:
        raise ValueError(f"not valid XML ({error})") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _voc_regions(root: Element) -> Iterator[Region]:
    for index, item in enumerate(root.findall("object"), 1):
        fields = {
            tag: item.findtext(tag)
            for tag in ("name", "bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax")
        }
        if absent := next((tag for tag, text in fields.items() if not (text and text.strip())), None):
            raise ValueError(f"object {index} has no <{absent}>")
        name, *corners = (str(text).strip() for text in fields.values())
        yield name, [number(corner) for corner in corners]


def _icdar_regions(root: Element) -> Iterator[Region]:
    for item in root:
        coords = item.find("coords")
        if coords is None and not item.tag.endswith(("table", "region")):
            continue
        points = "" if coords is None else coords.get("points", "")
        values = [number(value) for value in re.findall(r"[^\s,]+", points)]
        if len(values) < 4 or len(values) % 2:
            raise ValueError(f'a <{item.tag}> needs <Coords points="x,y x,y ..."/>, but has {points!r}')
        xs, ys = values[::2], values[1::2]
        yield item.tag.removesuffix("region") or item.tag, (min(xs), min(ys), max(xs), max(ys))
