"""From a path to a dataset."""

from dataclasses import dataclass
from pathlib import Path

from dataset_registry.assembly import assemble
from dataset_registry.dataset import Dataset
from dataset_registry.draft import Draft
from dataset_registry.formats.coco import read_coco
from dataset_registry.formats.xml_pages import read_xml_pages
from dataset_registry.image_search import ImageSearch


@dataclass(frozen=True)
class ReadOptions:
    images: Path | None = None
    outlines: bool = False


def read_dataset(path: str | Path, options: ReadOptions = ReadOptions(), split: str = "") -> Dataset:
    draft = Draft(Path(path).resolve())
    search = ImageSearch(draft, options.images)
    if draft.source.is_dir():
        read_xml_pages(draft, search, sorted(draft.source.glob("*.xml")))
    else:
        read_coco(draft, search, options.outlines)
    return assemble(draft)
