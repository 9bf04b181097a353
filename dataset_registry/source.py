"""Where one split's annotations are, and how folders are listed."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

Format = Literal[
    "coco",
    "csv",
    "cvat",
    "docbank tokens",
    "imagefolder",
    "label studio",
    "labelme",
    "parquet",
    "tagged pdf",
    "xml",
    "yolo",
]
KNOWN_FORMATS = (
    "COCO JSON, Label Studio JSON, LabelMe, Pascal VOC XML, ICDAR XML, CVAT XML, PAGE XML, YOLO, CSV of "
    "boxes, Hugging Face parquet or imagefolder, DocBank tokens, tagged PDF, or a zip of one of these"
)
_SPLIT_WORD = re.compile(
    r"(?<![a-z])(?:(train)(?:ing)?|(val)(?:id|idation)?|(dev)|(test)(?:ing)?)(?:set)?(?![a-z])"
)


class Source(NamedTuple):
    """The format and the files of one split."""

    format: Format
    path: Path  # a file, or a folder with a file for each page; for YOLO, the file that names the classes
    listing: Path | None = None  # a text file that lists the split's pages
    places: tuple[Path, ...] = ()  # YOLO's folders or lists of images, or the shards of a parquet split
    subset: str = ""  # the split to take, where one file holds several
    scope: Path | None = None  # a folder above `path`, whose images should all have annotations
    archive: Path | None = None  # the zip file that these paths were unpacked from


Splits = dict[str, Source]  # by "train", "val" and "test", or under "" where a path is not divided


def split_named_in(name: str) -> str:
    """Returns "train", "val" or "test" for names such as TrainSet and 500K_dev, and otherwise ""."""
    words = {match[match.lastindex or 0] for match in _SPLIT_WORD.finditer(name.lower())}
    splits = {word.replace("dev", "val") for word in words}
    return splits.pop() if len(splits) == 1 else ""


def splits_within(source: Source, subsets: set[str]) -> Splits:
    """Divides a file whose pages belong to these splits. A file with only one stays whole."""
    if len(subsets) < 2:
        return {"": source}
    return {subset: source._replace(subset=subset) for subset in sorted(subsets)}


def is_clutter(name: str) -> bool:
    """Tells whether operating systems, notebooks or sparsedoc itself left this file among a dataset's."""
    return name.startswith(".") or name == "__MACOSX"


def subfolders(folder: Path) -> list[Path]:
    """Returns the visible folders in a folder, sorted. One that cannot be listed has none."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir() and not is_clutter(entry.name)]
    except OSError:
        return []
    return [folder / name for name in sorted(names)]


def files_in(folder: Path, *suffixes: str) -> list[str]:
    """Returns the names of the files with these suffixes in any letter case, sorted."""
    names = os.listdir(folder)  # noqa: PTH208 (a Path for each of 400,000 files takes seconds)
    return sorted(name for name in names if name.lower().endswith(suffixes) and not is_clutter(name))


def folders_under(folder: Path, depth: int = 6) -> Iterator[Path]:
    """Yields the folder and those below it, the shallowest first."""
    level = [folder]
    for _ in range(depth):
        yield from level
        level = [child for parent in level for child in subfolders(parent)]
    yield from level
