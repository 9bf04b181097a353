"""YOLO: a text file for each image, with boxes or polygons as fractions of the page."""

from pathlib import Path
from typing import Any

import yaml

from dataset_registry.draft import Draft
from dataset_registry.formats.text import lines_of, number, read_each
from dataset_registry.image_search import ImageSearch
from dataset_registry.problems import Kind
from dataset_registry.source import Source, files_in, folders_under, split_named_in, subfolders
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import IMAGE_SUFFIXES

_NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "dataset.yml", "classes.txt", "obj.names")


def yolo_yaml_splits(path: Path) -> dict[str, Source]:
    settings = _settings(path)
    splits = {}
    for key, entries in settings.items():
        if entries and split_named_in(str(key)):
            places = (
                _place(path, settings, str(entry))
                for entry in (entries if isinstance(entries, list) else [entries])
            )
            splits[split_named_in(str(key))] = Source("yolo", path, places=tuple(places))
    # Roboflow names all three splits even where the export has fewer.
    present = {
        split: source for split, source in splits.items() if any(place.exists() for place in source.places)
    }
    return present or splits or _by_layout(path.parent, path)


def yolo_folder_splits(folder: Path, search_above: bool) -> dict[str, Source]:
    """Empty unless the folder is a YOLO dataset or, with `search_above`, a part of one."""
    names = _names_file(folder)
    if names is not None and names.suffix.lower() in (".yaml", ".yml"):
        return yolo_yaml_splits(names)
    labels = next(
        (
            path
            for path in (folder / "labels", _twin(folder, "images", "labels"))
            if path != folder and path.is_dir()
        ),
        folder,
    )
    in_labels = "labels" in (part.lower() for part in labels.parts[-2:])
    if not (names or in_labels) or not any(
        set(files_in(part, ".txt")) - set(_NAME_FILES) for part in folders_under(labels, 1)
    ):
        return {}
    above = folder.parents[:3] if search_above else ()
    names = names or next(filter(None, map(_names_file, (labels, *above))), None)
    if names is None:
        raise InputError(
            f"{folder}: looks like YOLO, but has no data.yaml or classes.txt to name the classes"
        )
    return _by_layout(folder, names)


def _names_file(folder: Path) -> Path | None:
    present = {name.lower(): name for name in files_in(folder, *_NAME_FILES)}
    return next((folder / present[name] for name in _NAME_FILES if name in present), None)


def _by_layout(folder: Path, names: Path) -> dict[str, Source]:
    images = folder / "images" if (folder / "images").is_dir() else _twin(folder, "labels", "images")
    parts = {split_named_in(child.name): child for child in subfolders(images) if split_named_in(child.name)}
    return {split: Source("yolo", names, places=(place,)) for split, place in (parts or {"": images}).items()}


def _twin(folder: Path, old: str, new: str) -> Path:
    """The path with its last part named `old` renamed, if that exists; otherwise the folder itself."""
    for part in (folder, *folder.parents):
        if part.name.lower() == old:
            twins = (
                sibling / folder.relative_to(part)
                for sibling in subfolders(part.parent)
                if sibling.name.lower() == new
            )
            return next((twin for twin in twins if twin.is_dir()), folder)
    return folder


def _settings(path: Path) -> dict[Any, Any]:
    try:
        # Everything as text, or a class named "no" would become False.
        settings = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML ({' '.join(str(error).split())})") from error
    if not isinstance(settings, dict) or not isinstance(settings.get("names"), list | dict):
        raise InputError(f"{path}: not a YOLO dataset file, because it has no list of names")
    return settings


def _place(file: Path, settings: dict[Any, Any], entry: str) -> Path:
    """These paths are often those of another machine, so their starts are dropped until one exists."""
    parts = Path(str(settings.get("path", "")).replace("\\", "/"), entry.replace("\\", "/")).parts
    candidates = [file.parent.joinpath(*parts[start:]) for start in range(len(parts))] or [file.parent]
    return next((path for path in candidates if path.exists()), candidates[0]).resolve()


def _class_names(path: Path) -> dict[int, str]:
    names = _settings(path)["names"] if path.suffix.lower() in (".yaml", ".yml") else lines_of(path)
    try:
        return {
            int(key): str(name)
            for key, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }
    except ValueError as error:
        raise InputError(f"{path}: the keys under names must be whole numbers") from error


def read_yolo(draft: Draft, search: ImageSearch, source: Source, images: Path | None) -> None:
    names = _class_names(source.path)
    draft.class_names, draft.class_ids = list(names.values()), list(names)
    draft.in_pixels = False
    pages: dict[Path, int] = {}
    for folder, (files, complete) in _images_by_folder(draft, search, source, images).items():
        labels = _twin(folder, "images", "labels")
        draft.inputs += [str(folder), str(labels)]
        unused = {
            name[:-4].casefold(): labels / name
            for name in files_in(labels, ".txt")
            if name.lower() not in _NAME_FILES
        }
        for file in files:
            page = draft.add_page(file, draft.page_size(file))
            # Without one, the page has no objects.
            if label_file := unused.pop(Path(file).stem.casefold(), None):
                pages[label_file] = page
        for orphan in unused.values() if complete else ():
            if not orphan.name.lower().startswith("readme"):
                draft.report(
                    Kind.MISSING_IMAGE,
                    f"{orphan}: has no image in {images or folder}; --images says where to look",
                )
    if draft.files and not pages:
        raise InputError(f"{source.places[0]}: no image has a label file, beside it or in a labels folder")

    def read_labels(path: Path) -> None:
        width, height = draft.sizes[pages[path]]
        for line, text in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
            if text.strip():
                try:
                    name, (left, top, right, bottom) = _parse_row(text, names)
                except ValueError as error:
                    raise ValueError(f"line {line}: {error}") from error
                draft.add_box(pages[path], name, (left * width, top * height, right * width, bottom * height))

    read_each(draft, list(pages), read_labels)


def _images_by_folder(
    draft: Draft, search: ImageSearch, source: Source, images: Path | None
) -> dict[Path, tuple[list[str], bool]]:
    """Each folder's images, and whether they are all of them or a listed few."""
    found: dict[Path, tuple[list[str], bool]] = {}
    for place in source.places:
        if not place.exists():
            raise InputError(f"{source.path}: names {place}, which does not exist")
        draft.inputs.append(str(place))
        if place.is_file():
            for entry in lines_of(place):
                if Path(file := search.find([entry], place.parent)).exists():
                    found.setdefault(Path(file).parent, ([], False))[0].append(file)
            continue
        for folder in folders_under(place):
            files = (
                search.images_beside(folder)
                if images
                else [str(folder / name) for name in files_in(folder, *IMAGE_SUFFIXES)]
            )
            found[folder] = (files, True)
    return found


def _parse_row(text: str, names: dict[int, str]) -> tuple[str, tuple[float, float, float, float]]:
    label, *values = map(number, text.split())
    if label not in names:
        raise ValueError(f"class {label:g} is not among the {len(names)} named ones")
    if len(values) == 5:  # A prediction, with its score.
        values.pop()
    if len(values) < 4 or len(values) % 2:
        raise ValueError("expected a class and then centre x, centre y, width, height, or a polygon")
    if max(values) > 1.5:
        raise ValueError(f"wrong units: YOLO takes fractions of the page, but here is {max(values):g}")
    if len(values) > 4:
        return names[int(label)], (min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
    x, y, width, height = values
    return names[int(label)], (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
