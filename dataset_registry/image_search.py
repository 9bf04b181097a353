"""Finding the image that an annotation means, with one listing for each folder."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from dataset_registry.draft import Draft
from dataset_registry.problems import Kind
from dataset_registry.source import is_clutter, subfolders
from sparsedoc.documents.images import IMAGE_SUFFIXES

_ANNOTATION_WORD = re.compile(
    r"annotations?|labels?|xmls?|txt|ground.?truth|\bgt\b|\bcoco\b|mscoco_format_annotation", re.I
)
_IMAGE_WORD = re.compile(r"images?|imgs?|jpegimages|png|jpe?g|ori_img|docbank_500k_ori_img|pages", re.I)


def usual_folders(folder: Path, stem: str = "") -> list[Path]:
    """Where tools put the images for the annotations in `folder`, the likeliest first.

    Args:
        stem: the name of the annotation file, where one file describes a whole split.
    """
    twins = list(_twins(folder))
    roots = [folder, *(child for child in subfolders(folder) if _IMAGE_WORD.fullmatch(child.name)), *twins]
    if twins or _ANNOTATION_WORD.fullmatch(folder.name):
        roots.append(folder.parent)
    # A split's own folder comes first, because file names may repeat between splits.
    splits = dict.fromkeys([stem, re.split(r"[-_.]", stem)[-1], re.split(r"[-_.]", stem)[0]]) if stem else {}
    found = [*(root / split for split in splits if split for root in roots), *roots]
    # Archives often unpack into a second folder of the same name.
    return list(dict.fromkeys(path for root in found for path in (root, root / root.name) if path.is_dir()))


def _twins(folder: Path) -> Iterator[Path]:
    """The same path with a word for images in place of the word for annotations."""
    for part in (folder, *folder.parents[:2]):
        if word := _ANNOTATION_WORD.search(part.name):
            before, after = part.name[: word.start()], part.name[word.end() :]
            for sibling in subfolders(part.parent):
                middle = sibling.name.removeprefix(before).removesuffix(after)
                if sibling != part and _IMAGE_WORD.fullmatch(middle):
                    yield sibling if folder.name == part.name else sibling / folder.relative_to(part)


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class _Listing:
    def __init__(self, folder: Path) -> None:
        self.prefix = f"{folder}{os.sep}"
        self.names = set(os.listdir(folder))  # noqa: PTH208 (a Path for each of 340,000 files takes seconds)
        self.used = False
        self._by_stem: dict[str, list[str]] | None = None

    def path_of(self, name: str) -> str:
        self.used = True
        return self.prefix + name

    def images(self) -> list[str]:
        return sorted(
            name for name in self.names if name.lower().endswith(IMAGE_SUFFIXES) and not is_clutter(name)
        )

    def like(self, name: str) -> str | None:
        """The image of this name or stem, whatever its letter case and extension."""
        if self._by_stem is None:
            self._by_stem = {}
            for image in self.images():
                self._by_stem.setdefault(_loose(image.rpartition(".")[0]), []).append(image)
        name = _loose(name)
        images = self._by_stem.get(name.rpartition(".")[0] if name.endswith(IMAGE_SUFFIXES) else name, [])
        return next((image for image in images if _loose(image) == name), images[0] if images else None)


class ImageSearch:
    def __init__(self, draft: Draft, folder: Path | None) -> None:
        """
        Args:
            folder: where the user says that the images are. Otherwise the usual places are tried.
        """
        self._draft = draft
        self._given = folder
        self._listings: dict[Path, _Listing] = {}
        self._places: dict[tuple[Path, str, str], list[_Listing]] = {}

    def find(self, names: Sequence[str], beside: Path, stem: str = "") -> str:
        """The path of the first of `names` that can be found. A missing image is reported.

        Args:
            names: as annotations give them: perhaps with folders of the labeller's own machine.
            beside, stem: see `usual_folders`.
        """
        for written in names:
            folders, _, name = written.replace("\\", "/").rpartition("/")
            listings = self._listings_for(beside, stem, folders)
            for listing in listings:
                if name in listing.names:
                    return listing.path_of(name)
            for listing in listings:
                if similar := listing.like(name) or listing.like(unquote(name)):
                    return listing.path_of(similar)
        missing = str((self._given or beside) / names[0])
        self._draft.report(
            Kind.MISSING_IMAGE,
            f"{self._draft.source}: the image {names[0]} is not in "
            f"{self._given or 'any usual folder'}; --images says where to look",
        )
        return missing

    def images_beside(self, folder: Path) -> list[str]:
        """The images in the first usual folder that has any."""
        for listing in self._listings_for(folder, "", ""):
            if images := listing.images():
                return [listing.path_of(image) for image in images]
        return []

    def used_folders(self) -> list[str]:
        return [str(folder) for folder, listing in self._listings.items() if listing.used]

    def _listings_for(self, beside: Path, stem: str, folders: str) -> list[_Listing]:
        key = (beside, stem, folders)
        if key not in self._places:
            if folders:
                roots = [Path(listing.prefix) for listing in self._listings_for(beside, stem, "")]
                parts = folders.split("/")
                # The whole path first, then with more and more of its start dropped.
                paths = [root / "/".join(parts[start:]) for start in range(len(parts) + 1) for root in roots]
            elif self._given is None:
                paths = usual_folders(beside, stem)
            else:
                paths = [self._given / (stem or beside.name), self._given]
            self._places[key] = [self._listing(path.resolve()) for path in paths if os.path.isdir(path)]  # noqa: PTH112
        return self._places[key]

    def _listing(self, folder: Path) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = _Listing(folder)
        return self._listings[folder]
