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
from dataset_registry.formats.cvat import read_cvat
from dataset_registry.formats.docbank import read_tokens
from dataset_registry.formats.imagefolder import read_imagefolder
from dataset_registry.formats.label_studio import read_label_studio
from dataset_registry.formats.labelme import read_labelme
from dataset_registry.formats.parquet import read_parquet
from dataset_registry.formats.tagged_pdf import read_tagged_pdfs
from dataset_registry.formats.xml_pages import read_xml_pages
from dataset_registry.formats.yolo import read_yolo
from dataset_registry.image_search import ImageSearch
from dataset_registry.problems import Problem
from dataset_registry.recognition import find_splits
from dataset_registry.source import Source, Splits
from dataset_registry.zip_archives import name_in_archive
from sparsedoc.common.class_names import distinct_classes
from sparsedoc.common.errors import InputError, suggestion


@dataclass(frozen=True)
class ReadOptions:
    """What a reader needs to know beyond the dataset's path."""

    images: Path | None = None  # where the images are, if not in a usual place
    outlines: bool = False  # keep COCO's polygons, which only mask heads and conversion need


_DEFAULTS = ReadOptions()


def read_dataset(name: str | Path, options: ReadOptions = _DEFAULTS, split: str = "") -> Dataset:
    """Reads one split. What is wrong with single pages is listed in its `problems`, not raised.

    Args:
        name: an annotation file, a folder, a zip archive, or the name of a built-in dataset.
        split: "train", "val" or "test", for a dataset that is divided into them.
    """
    splits = _splits_of(name)
    if "" in splits or (not split and len(splits) == 1):
        return _read(str(name), next(iter(splits.values())), options)
    present = ", ".join(splits)
    if not split:
        raise InputError(f"{name}: has several splits; choose one by its path or with --split: {present}")
    if split not in splits:
        raise InputError(f"{name}: has no {split} split, only {present}")
    return _read(str(name), splits[split], options)


def read_splits(name: str | Path, options: ReadOptions = _DEFAULTS) -> dict[str, Dataset]:
    """Reads every split. A dataset that is not divided is returned under ""."""
    return {split: _read(str(name), source, options) for split, source in _splits_of(name).items()}


def has_split(name: str | Path, split: str) -> bool:
    """Tells whether a path is divided into splits, and has this one."""
    return name not in BUILTIN and Path(name).expanduser().exists() and split in _splits_of(name)


def _splits_of(name: str | Path) -> Splits:
    if name in BUILTIN:
        paths = BUILTIN[str(name)].locate(str(name))
        if paths[0].suffix == ".parquet":
            return {"": Source("parquet", paths[0], places=tuple(paths))}
        return find_splits(paths[0])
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
    # A parquet file need not have kept the names of the images.
    named_by_document = is_named_by_document(name) and source.format != "parquet"
    key = (source, options, named_by_document)
    try:
        dataset = cached(
            key, lambda: _parse(source, options, named_by_document), source.format == "tagged pdf"
        )
    except InputError as error:
        if source.archive is None:
            raise
        raise InputError(name_in_archive(str(error), source.archive, source.path)) from error
    if source.archive is not None:
        dataset = _named_in_archive(dataset, source.archive, source.path)
    if builtin := BUILTIN.get(name):
        other_classes = () if builtin.is_subset else dataset.classes
        return dataset.with_classes(distinct_classes(builtin.classes + other_classes))
    return dataset


def _named_in_archive(dataset: Dataset, archive: Path, unpacked: Path) -> Dataset:
    problems = (Problem(kind, name_in_archive(text, archive, unpacked)) for kind, text in dataset.problems)
    return replace(
        dataset, source=name_in_archive(dataset.source, archive, unpacked), problems=tuple(problems)
    )


def _parse(source: Source, options: ReadOptions, named_by_document: bool) -> tuple[Dataset, list[str]]:
    """Returns the dataset, and the files and folders that it came from."""
    draft = Draft(source.listing or next(iter(source.places), source.path))
    draft.inputs += [str(source.path), str(draft.source)]
    search = ImageSearch(draft, options.images)
    match source.format:
        case "coco":
            read_coco(draft, search, options.outlines)
        case "csv":
            read_csv(draft, search)
        case "cvat":
            read_cvat(draft, search, source)
        case "docbank tokens":
            read_tokens(draft, search, source)
        case "imagefolder":
            read_imagefolder(draft, search, source)
        case "label studio":
            read_label_studio(draft, search)
        case "labelme":
            read_labelme(draft, search, source)
        case "parquet":
            read_parquet(draft, search, source)
        case "tagged pdf":
            read_tagged_pdfs(draft, source)
        case "xml":
            read_xml_pages(draft, search, source)
        case "yolo":
            read_yolo(draft, search, source)
    if named_by_document or has_publaynet_names(draft.files):
        pairs = zip(draft.documents, draft.files, strict=True)
        draft.documents = [given or document_in_name(file) for given, file in pairs]
    return assemble(draft), draft.inputs + search.searched_folders()
