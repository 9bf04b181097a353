"""Telling from a path which format it holds, and which splits."""

import logging
from pathlib import Path

from dataset_registry.formats.docbank import is_token_file
from dataset_registry.formats.text import first_line_of
from dataset_registry.formats.yolo import yolo_folder_splits, yolo_yaml_splits
from dataset_registry.source import Source, files_in, split_named_in, subfolders
from sparsedoc.common.errors import InputError, some_of

logger = logging.getLogger(__name__)
Splits = dict[str, Source]  # under "" where the path is not divided into splits
_FORMATS = "COCO JSON, Pascal VOC or ICDAR XML, YOLO, CSV of boxes, or DocBank tokens"
_DEEPEST = 5


def find_splits(path: Path) -> Splits:
    splits = _in_folder(path, _DEEPEST) if path.is_dir() else _in_file(path)
    if not splits:
        raise InputError(f"{path}: holds no annotations in a known format ({_FORMATS})")
    return splits


def _in_file(path: Path) -> Splits:
    match path.suffix.lower():
        case ".json":
            return {"": Source("coco", path)}
        case ".xml":
            return {"": Source("xml", path)}
        case ".yaml" | ".yml":
            return yolo_yaml_splits(path)
        case ".txt" if is_token_file(path):
            return {"": Source("docbank tokens", path)}
        case ".txt" if first_line_of(path).lower().endswith(".txt"):
            return {"": _docbank_index(path)}
        case ".csv" | ".tsv" | ".txt":
            return {"": Source("csv", path)}
    return {}


def _docbank_index(index: Path) -> Source:
    for parent in index.parents[:3]:
        if (parent / "DocBank_500K_txt").is_dir():
            return Source("docbank tokens", parent / "DocBank_500K_txt", index)
    raise InputError(f"{index}: lists token files, but there is no DocBank_500K_txt folder beside it")


def _in_folder(folder: Path, depth: int) -> Splits:
    if splits := yolo_folder_splits(folder, search_above=depth == _DEEPEST) or _indexed(folder):
        return splits
    names = files_in(folder, ".xml", ".txt", ".json", ".csv", ".tsv")
    by_suffix = {
        suffixes[0]: [name for name in names if name.lower().endswith(suffixes)]
        for suffixes in ((".xml",), (".txt",), (".json",), (".csv", ".tsv"))
    }
    whole = by_suffix[".json"] or by_suffix[".csv"]
    # A file for each page comes first, because a single file can always be named by its own path.
    if by_suffix[".xml"]:
        if whole:
            logger.warning(
                "%s: reading the XML files, not %s; give that file's path to read it.", folder, whole[0]
            )
        return {"": Source("xml", folder)}
    if any(is_token_file(folder / name) for name in by_suffix[".txt"][:5]):
        return {"": Source("docbank tokens", folder)}
    if by_suffix[".json"]:
        return _among_files(folder, whole)
    below = _in_subfolders(folder, depth) if depth else {}
    # A CSV file beside folders of annotations is more often a list of something else.
    return below or _among_files(folder, whole)


def _indexed(folder: Path) -> Splits:
    """Splits that are lists of pages: Pascal VOC's, and DocBank's where its COCO files are absent."""
    if (lists := folder / "ImageSets" / "Main").is_dir() and (folder / "Annotations").is_dir():
        indices = {split: lists / f"{split}.txt" for split in ("train", "val", "test")}
        return {
            split: Source("xml", folder / "Annotations", index)
            for split, index in indices.items()
            if index.exists()
        }
    if (coco := folder / "MSCOCO_Format_Annotation").is_dir():
        return _in_folder(coco, 1)
    if (lists := folder / "indexed_files").is_dir():
        names = (name for name in files_in(lists, ".txt") if split_named_in(name))
        return {split_named_in(name): _docbank_index(lists / name) for name in names}
    return {}


def _among_files(folder: Path, names: list[str]) -> Splits:
    named = [name for name in names if split_named_in(name)]
    if len(names) == 1:
        return _in_file(folder / names[0])
    if names and (not named or len({split_named_in(name) for name in named}) < len(named)):
        raise InputError(
            f"{folder}: holds several annotation files ({some_of(names)}); give the path of one. A JSON "
            "file for each page, as LabelMe writes, must be exported as COCO first"
        )
    return {split_named_in(name): _in_file(folder / name)[""] for name in named}


def _in_subfolders(folder: Path, depth: int) -> Splits:
    found = [
        (split or split_named_in(child.name), source)
        for child in subfolders(folder)
        for split, source in _in_folder(child, depth - 1).items()
    ]
    splits = dict(found)
    if len(splits) == len(found) and ("" not in splits or len(found) == 1):
        return splits
    if splits.keys() == {""} and all(source.format == "xml" for _, source in found):
        return {"": Source("xml", folder)}  # A subfolder for each document.
    paths = list(dict.fromkeys(str(source.path) for _, source in found))
    raise InputError(f"{folder}: holds several datasets ({some_of(paths)}); give the path of one")
