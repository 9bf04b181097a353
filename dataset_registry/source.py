"""Where one split's annotations are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

_SPLIT_WORD = re.compile(
    r"(?<![a-z])(?:(train)(?:ing)?|(val)(?:id|idation)?|(dev)|(test)(?:ing)?)(?:set)?(?![a-z])"
)


class Source(NamedTuple):
    format: Literal["coco", "csv", "xml", "yolo", "docbank tokens"]
    path: Path  # a file, or a folder with a file for each page; for YOLO, the file that names the classes
    listing: Path | None = None  # a text file that lists the split's pages
    places: tuple[Path, ...] = ()  # YOLO's folders or lists of images


def split_named_in(name: str) -> str:
    """Gives train, val or test for names such as TrainSet and 500K_dev, and otherwise nothing."""
    found = {
        match[match.lastindex or 0].replace("dev", "val") for match in _SPLIT_WORD.finditer(name.lower())
    }
    return found.pop() if len(found) == 1 else ""


def is_clutter(name: str) -> bool:
    """What operating systems and notebooks leave among a dataset's files."""
    return name.startswith(".") or name == "__MACOSX"


def subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return sorted(
                folder / entry.name for entry in entries if entry.is_dir() and not is_clutter(entry.name)
            )
    except OSError:
        return []


def files_in(folder: Path, *suffixes: str) -> list[str]:
    """The names of the files with these suffixes in any letter case, sorted."""
    names = os.listdir(folder)  # noqa: PTH208 (a Path for each of 400,000 files takes seconds)
    return sorted(name for name in names if name.lower().endswith(suffixes) and not is_clutter(name))


def folders_under(folder: Path, depth: int = 6) -> Iterator[Path]:
    """The folder and those below it, the shallowest first."""
    level = [folder]
    for _ in range(depth):
        yield from level
        level = [child for parent in level for child in subfolders(parent)]
    yield from level
