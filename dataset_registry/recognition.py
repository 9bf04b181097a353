"""Telling from a path which format it holds, and which splits."""

import logging
from collections import defaultdict
from pathlib import Path

from dataset_registry.formats.cvat import cvat_splits
from dataset_registry.formats.docbank import is_token_file
from dataset_registry.formats.imagefolder import METADATA_FILES, imagefolder_splits, is_metadata_file
from dataset_registry.formats.json_file import json_format
from dataset_registry.formats.parquet import has_boxes
from dataset_registry.formats.tagged_pdf import tagged_pdf_splits
from dataset_registry.formats.text import first_line_of
from dataset_registry.formats.xml_file import xml_format
from dataset_registry.formats.yolo_layout import yolo_folder_splits, yolo_yaml_splits
from dataset_registry.source import KNOWN_FORMATS, Source, Splits, files_in, split_named_in, subfolders
from dataset_registry.zip_archives import name_in_archive, unpack_zip
from sparsedoc.common.errors import InputError, some_of

logger = logging.getLogger(__name__)
_DEEPEST = 5  # how many levels of folders are searched
_SAMPLE = 5  # how many of a folder's files are opened to tell their format
_FEW_FILES = 20  # Up to this many JSON files in a folder are each opened.
_PER_PAGE_FORMATS = ("xml", "labelme", "docbank tokens")
_SUFFIXES = (".xml", ".txt", ".json", ".jsonl", ".csv", ".tsv", ".parquet")


def find_splits(path: Path) -> Splits:
    """Returns where each split's annotations are. A zip archive is unpacked to find out."""
    splits = _in_folder(path, _DEEPEST) if path.is_dir() else _in_file(path)
    if not splits and path.is_dir():
        # PDFs come last, because beside annotations they are only the pages.
        splits = _in_archives(path) or tagged_pdf_splits(path)
    if not splits:
        raise InputError(f"{path}: holds no annotations in a known format ({KNOWN_FORMATS})")
    return splits


def _in_file(path: Path) -> Splits:
    match path.suffix.lower():
        case ".json":
            found = json_format(path)
            return {"": Source(found, path)} if found else {}
        case ".xml" if xml_format(path) == "cvat":
            return cvat_splits(path)
        case ".xml":
            return {"": Source("xml", path)}
        case ".yaml" | ".yml":
            return yolo_yaml_splits(path)
        case ".pdf":
            return tagged_pdf_splits(path)
        case ".zip":
            return _in_archive(path)
        case ".jsonl" | ".csv" | ".parquet" if is_metadata_file(path):
            return imagefolder_splits(path)
        case ".parquet":
            return {"": Source("parquet", path, places=(path,))}
        case ".txt" if is_token_file(path):
            return {"": Source("docbank tokens", path)}
        case ".txt" if first_line_of(path).lower().endswith(".txt"):
            return {"": _docbank_index(path)}
        case ".csv" | ".tsv" | ".txt":
            return {"": Source("csv", path)}
    return {}


def _in_archive(path: Path) -> Splits:
    folder = unpack_zip(path)
    try:
        splits = _in_folder(folder, _DEEPEST) or tagged_pdf_splits(folder)
    except InputError as error:
        raise InputError(name_in_archive(str(error), path, folder)) from error
    return {split: source._replace(archive=path) for split, source in splits.items()}


def _in_archives(folder: Path) -> Splits:
    """Reads a folder that holds nothing but an archive, or an archive for each split."""
    if (folder / "data").is_dir() and not files_in(folder, ".zip"):
        folder /= "data"  # as on the Hugging Face hub
    return _among_files(folder, files_in(folder, ".zip"))


def _in_folder(folder: Path, depth: int) -> Splits:
    if splits := yolo_folder_splits(folder, search_above=depth == _DEEPEST) or _indexed(folder):
        return splits
    names = defaultdict(list)
    for name in files_in(folder, *_SUFFIXES):
        names["." + name.rpartition(".")[2].lower()].append(name)
    json_files = _annotation_json_files(folder, names[".json"])
    tables = sorted(names[".csv"] + names[".tsv"])
    # A file for each page comes first, because a single file can always be named by its own path.
    if splits := _among_xml_files(folder, names[".xml"]):
        if other := next(iter(json_files + tables), None):
            logger.warning("%s: reading the XML, not %s; give that file's path to read it.", folder, other)
        return splits
    if any(is_token_file(folder / name) for name in names[".txt"][:_SAMPLE]):
        return {"": Source("docbank tokens", folder)}
    if json_files:
        return _among_json_files(folder, json_files)
    # A table beside folders of annotations is more often a list of something else.
    if depth and (splits := _in_subfolders(folder, depth)):
        return splits
    for name in names[".jsonl"] + names[".csv"] + names[".parquet"]:
        if name.lower() in METADATA_FILES and is_metadata_file(folder / name):
            return imagefolder_splits(folder / name)
    return _among_shards(folder, names[".parquet"]) or _among_files(folder, tables)


def _indexed(folder: Path) -> Splits:
    """Finds splits that are lists of pages: Pascal VOC's, and DocBank's where its COCO files are absent."""
    voc_lists = folder / "ImageSets" / "Main"
    if voc_lists.is_dir() and (folder / "Annotations").is_dir():
        lists = {split: voc_lists / f"{split}.txt" for split in ("train", "val", "test")}
        return {
            split: Source("xml", folder / "Annotations", listing)
            for split, listing in lists.items()
            if listing.exists()
        }
    if (coco := folder / "MSCOCO_Format_Annotation").is_dir():
        return _in_folder(coco, 1)
    if (indices := folder / "indexed_files").is_dir():
        names = (name for name in files_in(indices, ".txt") if split_named_in(name))
        return {split_named_in(name): _docbank_index(indices / name) for name in names}
    return {}


def _docbank_index(index: Path) -> Source:
    for parent in index.parents[:3]:
        if (parent / "DocBank_500K_txt").is_dir():
            return Source("docbank tokens", parent / "DocBank_500K_txt", index)
    raise InputError(f"{index}: lists token files, but there is no DocBank_500K_txt folder beside it")


def _among_xml_files(folder: Path, names: list[str]) -> Splits:
    formats = {name: xml_format(folder / name) for name in names[:_SAMPLE]}
    if "xml" in formats.values():
        return {"": Source("xml", folder)}
    if "cvat" in formats.values():
        return _among_files(folder, [name for name in names if xml_format(folder / name) == "cvat"])
    return {}


def _annotation_json_files(folder: Path, names: list[str]) -> list[str]:
    """Passes over JSON files of other kinds, such as notes and settings."""
    if len(names) <= _FEW_FILES:
        return [name for name in names if json_format(folder / name)]
    return names if any(json_format(folder / name) for name in names[:_SAMPLE]) else []


def _among_json_files(folder: Path, names: list[str]) -> Splits:
    # Files such as train.json beside LabelMe's own were converted from them, and give the splits.
    named = [name for name in names if split_named_in(name)]
    has_split_files = bool(named) and json_format(folder / named[0]) != "labelme"
    if not has_split_files and any(json_format(folder / name) == "labelme" for name in names[:_SAMPLE]):
        return {"": Source("labelme", folder)}
    return _among_files(folder, names)


def _among_shards(folder: Path, names: list[str]) -> Splits:
    """Groups parquet files such as train-00000-of-00002.parquet by their split."""
    if not any(has_boxes(folder / name) for name in names):
        return {}
    shards = defaultdict(list)
    for name in names:
        shards[split_named_in(name)].append(folder / name)
    sources = {split: Source("parquet", paths[0], places=tuple(paths)) for split, paths in shards.items()}
    if len(sources) == 1:
        return {"": sources.popitem()[1]}
    if "" in sources:
        raise InputError(f"{sources[''].path}: its name gives no split, unlike the files beside it")
    return sources


def _among_files(folder: Path, names: list[str]) -> Splits:
    """Chooses among files that each describe a whole split."""
    if len(names) == 1:
        return _in_file(folder / names[0])
    named = [name for name in names if split_named_in(name)]
    if names and (not named or len(set(map(split_named_in, named))) < len(named)):
        raise InputError(f"{folder}: holds several annotation files ({some_of(names)}); give the path of one")
    splits = {}
    for name in named:
        split = split_named_in(name)
        sources = find_splits(folder / name)
        if source := sources.get("") or sources.get(split):
            splits[split] = source
    return splits


def _in_subfolders(folder: Path, depth: int) -> Splits:
    found = []
    for child in subfolders(folder):
        for split, source in _in_folder(child, depth - 1).items():
            found.append((split or split_named_in(child.name), source))
    splits = dict(found)
    formats = {source.format for _, source in found}
    if splits.keys() == {""} and len(formats) == 1 and splits[""].format in _PER_PAGE_FORMATS:
        # There is a subfolder for each document, and those without annotations belong to the set too.
        only_one = splits[""]._replace(scope=folder)
        return {"": only_one if len(found) == 1 else Source(only_one.format, folder)}
    if len(splits) == len(found) and ("" not in splits or len(found) == 1):
        return splits
    paths = list(dict.fromkeys(str(source.path) for _, source in found))
    raise InputError(f"{folder}: holds several datasets ({some_of(paths)}); give the path of one")
