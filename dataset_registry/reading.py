"""From a path or a built-in name to a dataset."""

from dataclasses import dataclass, replace
from pathlib import Path

from dataset_registry.assembly import assemble
from dataset_registry.builtin import BUILTIN, document_in_name, has_publaynet_names, is_named_by_document
from dataset_registry.cache import cached
from dataset_registry.dataset import Dataset
from dataset_registry.draft import Draft
from dataset_registry.formats.coco import read_coco
from dataset_registry.formats.csv_boxes import read_csv
from dataset_registry.formats.docbank import read_tokens
from dataset_registry.formats.text import page_files
from dataset_registry.formats.xml_pages import read_xml_pages
from dataset_registry.formats.yolo import read_yolo
from dataset_registry.image_search import ImageSearch
from dataset_registry.recognition import find_splits
from dataset_registry.source import Source
from sparsedoc.common.class_names import distinct_classes
from sparsedoc.common.errors import InputError, suggestion


@dataclass(frozen=True)
class ReadOptions:
    images: Path | None = None  # where the images are, if not in a usual place
    outlines: bool = False  # keep COCO's polygons, which only mask heads and conversion need


_DEFAULTS = ReadOptions()


def read_dataset(name: str | Path, options: ReadOptions = _DEFAULTS, split: str = "") -> Dataset:
    """
    Args:
        name: an annotation file, a folder, or the name of a built-in dataset.
        split: "train", "val" or "test", for a folder that is divided into them.

    What is wrong with single pages is listed in the dataset's `problems`, not raised.
    """
    splits = _splits_of(name)
    if "" in splits or (not split and len(splits) == 1):
        return _read(str(name), next(iter(splits.values())), options)
    if split not in splits:
        wanted = (
            f"no {split} split, only" if split else "several splits; choose one by its path or with --split:"
        )
        raise InputError(f"{name}: has {wanted} {', '.join(splits)}")
    return _read(str(name), splits[split], options)


def read_splits(name: str | Path, options: ReadOptions = _DEFAULTS) -> dict[str, Dataset]:
    """Every split, or the whole dataset under ""."""
    return {split: _read(str(name), source, options) for split, source in _splits_of(name).items()}


def has_split(name: str | Path, split: str) -> bool:
    return name not in BUILTIN and Path(name).expanduser().exists() and split in _splits_of(name)


def _splits_of(name: str | Path) -> dict[str, Source]:
    if name in BUILTIN:
        return find_splits(BUILTIN[str(name)].locate(str(name)))
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(f"{name}: no such file, folder or built-in dataset{suggestion(str(name), BUILTIN)}")
    # A linked file's images are beside the link.
    return find_splits(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


def _read(name: str, source: Source, options: ReadOptions) -> Dataset:
    if options.images is not None:
        if not options.images.is_dir():
            raise InputError(f"{options.images}: no such folder of images")
        options = replace(options, images=options.images.resolve())
    named_by_document = is_named_by_document(name)
    dataset = cached((source, options, named_by_document), lambda: _parse(source, options, named_by_document))
    if builtin := BUILTIN.get(name):
        return dataset.with_classes(
            distinct_classes(builtin.classes + (() if builtin.is_subset else dataset.classes))
        )
    return dataset


def _parse(source: Source, options: ReadOptions, named_by_document: bool) -> tuple[Dataset, list[str]]:
    draft = Draft(source.listing or next(iter(source.places), source.path))
    draft.inputs += [str(source.path), str(draft.source)]
    search = ImageSearch(draft, options.images)
    match source.format:
        case "coco":
            read_coco(draft, search, options.outlines)
        case "csv":
            read_csv(draft, search)
        case "xml":
            read_xml_pages(draft, search, page_files(draft, source, ".xml"))
        case "yolo":
            read_yolo(draft, search, source, options.images)
        case "docbank tokens":
            read_tokens(draft, search, page_files(draft, source, ".txt"))
    if named_by_document or has_publaynet_names(draft.files):
        draft.documents = [
            given or document_in_name(file) for given, file in zip(draft.documents, draft.files, strict=True)
        ]
    return assemble(draft), draft.inputs + search.used_folders()
