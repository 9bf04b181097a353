"""The folders in which tools put the images that belong to a folder of annotations."""

import re
from collections.abc import Iterator
from pathlib import Path

from dataset_registry.source import subfolders

_ANNOTATION_WORD = re.compile(
    r"annotations?|labels?|xmls?|txt|ground.?truth|\bgt\b|\bcoco\b|mscoco_format_annotation", re.I
)
_IMAGE_WORD = re.compile(r"images?|imgs?|jpegimages|png|jpe?g|ori_img|docbank_500k_ori_img|pages|pdfs?", re.I)


def usual_folders(folder: Path, stem: str = "") -> list[Path]:
    """Returns the folders that may hold the images for the annotations in `folder`, the likeliest first.

    Args:
        stem: the name of the annotation file, where one file describes a whole split.
    """
    mirrors = list(mirror_folders(folder))
    children = [child for child in subfolders(folder) if _IMAGE_WORD.fullmatch(child.name)]
    roots = [folder, *children, *mirrors]
    if mirrors or _ANNOTATION_WORD.fullmatch(folder.name):
        roots.append(folder.parent)
    # A split's own folder comes first, because file names may repeat between splits.
    words = re.split(r"[-_.]", stem)
    split_folders = [root / name for name in (stem, words[-1], words[0]) if name for root in roots]
    candidates = []
    for root in (*split_folders, *roots):
        # Archives often unpack into a second folder of the same name.
        candidates += [root, root / root.name]
    return [path for path in dict.fromkeys(candidates) if path.is_dir()]


def mirror_folders(folder: Path) -> Iterator[Path]:
    """Yields the same path with a word for images in place of the word for annotations."""
    for part in (folder, *folder.parents[:2]):
        word = _ANNOTATION_WORD.search(part.name)
        if word is None:
            continue
        before = part.name[: word.start()]
        after = part.name[word.end() :]
        for sibling in subfolders(part.parent):
            middle = sibling.name.removeprefix(before).removesuffix(after)
            if sibling != part and _IMAGE_WORD.fullmatch(middle):
                yield sibling if folder.name == part.name else sibling / folder.relative_to(part)
