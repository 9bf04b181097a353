"""Finding the image that each annotation means, and never another image of the same name.

Annotations often give the paths of the labeller's machine, so leading folders may be dropped and names
may be respelled. Each such guess is then tested against the rest of the dataset.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from dataset_registry.draft import Draft
from dataset_registry.file_names import NameIndex, decoded_path, is_image_name, name_key
from dataset_registry.image_folders import usual_folders
from dataset_registry.problems import Kind
from dataset_registry.source import is_clutter, split_named_in

_NOT_NAMES = ("", ".", "..")


class ImageRequest(msgspec.Struct, frozen=True, gc=False):
    """What an annotation says about its image. It is a Struct because there may be a million of them."""

    names: Sequence[str]  # paths, URLs or stems as they are written, the most trusted first
    beside: Path  # the folder of the annotation file
    stem: str = ""  # the name of the annotation file, where one file describes a whole split
    extract: Callable[[], str] | None = None  # saves the annotation's own copy of the image, if it has one


class _Listing:
    """The names in one folder, which is listed only once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.prefix = f"{folder}{os.sep}"
        self.names = set(os.listdir(folder))  # noqa: PTH208 (a Path for each of 340,000 files takes seconds)
        self.was_searched = False
        self.matches = 0

    @cached_property
    def images(self) -> list[str]:
        return sorted(name for name in self.names if is_image_name(name) and not is_clutter(name))

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex([*self.images, *(name for name in self.names if name.lower().endswith(".pdf"))])


class _Place(NamedTuple):
    """A folder that a written path may mean."""

    listing: _Listing
    dropped: tuple[str, ...]  # the leading folders of the written path that are ignored to get here
    keeps_a_folder: bool  # whether any folder of the written path is left
    split_folder: _Listing | None  # the split's own folder, if that is searched before this one


class _Distance(NamedTuple):
    """How far a file is from what an annotation says. Less is better."""

    choice: int  # the index of the request's name that led to it
    dropped_folders: int
    respelling: int


_EXACT = _Distance(0, 0, 0)


class _Guess(NamedTuple):
    """A match that is less than exact."""

    place: _Place
    distance: _Distance


class ImageSearch:
    """Finds the images of one draft, and reports to it those that are missing."""

    def __init__(self, draft: Draft, folder: Path | None) -> None:
        """
        Args:
            folder: where the user says that the images are. Otherwise the usual places are tried.
        """
        self.given_folder = folder
        self._draft = draft
        self._listings: dict[Path, _Listing] = {}
        self._roots: dict[tuple[Path, str], list[Path]] = {}
        self._places: dict[tuple[Path, str, str], list[_Place]] = {}
        self._foreign_starts: set[tuple[str, ...]] = set()

    def find_all(self, requests: Sequence[ImageRequest], spellings_vary: bool = False) -> list[str]:
        """Returns the path of each request's image. A missing one gets a path that does not exist.

        Args:
            spellings_vary: whether names that differ only in letter case or slashes may mean one image.
        """
        files: list[str] = []
        guesses: dict[int, _Guess] = {}
        for position, request in enumerate(requests):
            file, guess = self._find(request)
            files.append(file)
            if guess is not None:
                guesses[position] = guess
        refused = {position for position, guess in guesses.items() if self._is_contradicted(guess)}
        if guesses:
            refused |= _outclaimed(requests, files, guesses, spellings_vary)
        reported: set[tuple[Path, str]] = set()
        for position, file in enumerate(files):
            if file and position not in refused:
                continue
            request = requests[position]
            if request.extract is not None:
                files[position] = request.extract()
                continue
            files[position] = str(self._expected_path(request))
            if (request.beside, request.names[0]) not in reported:
                reported.add((request.beside, request.names[0]))
                self._report_missing(request, namesake=file)
        return files

    def images_beside(self, folder: Path) -> list[str]:
        """Returns the images in the first usual folder that has any."""
        for root in self._roots_for(folder, folder.name if self.given_folder else ""):
            if images := self.images_in(root):
                return images
        return []

    def images_in(self, folder: Path) -> list[str]:
        """Returns the paths of a folder's images, sorted."""
        listing = self._listing(folder)
        listing.was_searched = True
        return [listing.prefix + image for image in listing.images]

    def matched_folders(self) -> list[Path]:
        """Returns the folders in which images have been found."""
        return [folder for folder, listing in self._listings.items() if listing.matches]

    def searched_folders(self) -> list[str]:
        """Returns the folders whose contents decided the result, for the cache to watch."""
        return [str(folder) for folder, listing in self._listings.items() if listing.was_searched]

    def _find(self, request: ImageRequest) -> tuple[str, _Guess | None]:
        """Returns the image's path, or "" if there is none, and the guess that it took, if any."""
        for choice, written in enumerate(request.names):
            found = self._match(request, written.replace("\\", "/"))
            if found is None and (decoded := decoded_path(written)) != written:
                found = self._match(request, decoded)
            if found is None:
                continue
            place, name, respelling = found
            place.listing.matches += 1
            if place.keeps_a_folder:
                self._foreign_starts.add(place.dropped)
            guess = None
            if choice or respelling or place.dropped or place.split_folder:
                guess = _Guess(place, _Distance(choice, len(place.dropped), respelling))
            return place.listing.prefix + name, guess
        return "", None

    def _match(self, request: ImageRequest, path: str) -> tuple[_Place, str, int] | None:
        folders, _, name = path.rpartition("/")
        places = self._places_for(request.beside, request.stem, folders)
        for place in places:
            place.listing.was_searched = True
            if name in place.listing.names and (request.stem or "." in name):
                return place, name, 0
            # The right folder under another extension is better than the same name in a folder above.
            if place.keeps_a_folder and (similar := place.listing.index.match(name)):
                return place, *similar
        for place in places:
            if similar := place.listing.index.match(name):
                return place, *similar
        return None

    def _is_contradicted(self, guess: _Guess) -> bool:
        """Tells whether the dataset's other images show that this one belongs in another folder."""
        place = guess.place
        if place.split_folder is not None and place.split_folder.matches >= place.listing.matches:
            return True
        # If docA/1.png was found in docA, then docB/1.png is not the 1.png beside that folder.
        is_relative = bool(place.dropped) and not _leaves_the_dataset(place.dropped[0])
        lengths = range(0 if is_relative else 1, len(place.dropped))
        return any(place.dropped[:length] in self._foreign_starts for length in lengths)

    def _expected_path(self, request: ImageRequest) -> Path:
        root = self._roots_for(request.beside, request.stem)[0]
        if self.given_folder and not request.stem:
            root /= request.beside.name
        return root / request.names[0]

    def _report_missing(self, request: ImageRequest, namesake: str) -> None:
        annotation = self._draft.source if request.stem else request.beside
        if namesake:
            cause = f"is missing; {namesake} has a matching name, but may be another page"
        else:
            cause = f"is not in {self.given_folder or 'any usual folder'}; --images says where to look"
        self._draft.report(Kind.MISSING_IMAGE, f"{annotation}: the image {request.names[0]} {cause}")

    def _places_for(self, beside: Path, stem: str, folders: str) -> list[_Place]:
        key = (beside, stem, folders)
        places = self._places.get(key)
        if places is None:
            parts = folders.split("/") if folders else []
            if self.given_folder and not stem and not parts:
                parts = list(beside.parts[1:])  # The given folder may mirror the annotations' subfolders.
            places = self._list_places(self._roots_for(beside, stem), parts, bool(split_named_in(stem)))
            self._places[key] = places
        return places

    def _list_places(self, roots: list[Path], parts: list[str], is_split: bool) -> list[_Place]:
        """Tries the whole path under each root first, and then the path with more of its start dropped."""
        places = []
        split_folder = None
        for start in range(len(parts) + 1):
            kept = parts[start:]
            keeps_a_folder = any(part not in _NOT_NAMES for part in kept) and kept[0] != ""
            paths = (root / "/".join(kept) for root in roots)
            # Unlike Path.is_dir, this takes a name that is too long for the system.
            listings = [self._listing(path) for path in paths if os.path.isdir(path)]  # noqa: PTH112
            for listing in listings:
                places.append(_Place(listing, tuple(parts[:start]), keeps_a_folder, split_folder))
                if is_split and not parts and split_named_in(listing.folder.name):
                    split_folder = split_folder or listing
            if keeps_a_folder and any(_is_for_images(listing) for listing in listings):
                break  # The written folder is here, so an image that it lacks is missing.
        return places

    def _roots_for(self, beside: Path, stem: str) -> list[Path]:
        if (beside, stem) not in self._roots:
            if self.given_folder is None:
                roots = usual_folders(beside, stem)
            else:
                candidates = dict.fromkeys([self.given_folder / stem, self.given_folder])
                roots = [path for path in candidates if path.is_dir()]
            self._roots[beside, stem] = roots
        return self._roots[beside, stem]

    def _listing(self, folder: Path) -> _Listing:
        folder = folder.resolve()
        if folder not in self._listings:
            self._listings[folder] = _Listing(folder)
        return self._listings[folder]


def _is_for_images(listing: _Listing) -> bool:
    return not listing.names or any(map(is_image_name, listing.names))


def _leaves_the_dataset(first_folder: str) -> bool:
    """Tells whether a path that starts so is absolute, is on a Windows drive or goes upwards."""
    return first_folder in ("", "..", "~") or first_folder.endswith(":")


def _outclaimed(
    requests: Sequence[ImageRequest], files: Sequence[str], guesses: dict[int, _Guess], spellings_vary: bool
) -> set[int]:
    """Returns the positions of the guesses whose file fits another name at least as well."""
    guessed_files = {files[position] for position in guesses}
    claims = defaultdict(list)
    for position, file in enumerate(files):
        if file in guessed_files:
            claims[file].append(position)
    refused = set()
    for positions in claims.values():
        if len(positions) == 1:
            continue
        distances = {}
        names = {}
        for position in positions:
            request = requests[position]
            distances[position] = guesses[position].distance if position in guesses else _EXACT
            name = request.names[distances[position].choice]
            if spellings_vary:
                name = name_key(decoded_path(name))
            names[position] = (request.beside, distances[position].choice, name)
        least = min(distances.values())
        best_names = {names[position] for position in positions if distances[position] == least}
        for position in positions:
            if distances[position] != _EXACT and best_names != {names[position]}:
                refused.add(position)
    return refused
