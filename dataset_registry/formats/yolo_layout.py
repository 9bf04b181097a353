"""Where a YOLO dataset keeps its class names, its images and its label files."""

from pathlib import Path
from typing import Any

import yaml

from dataset_registry.formats.text import lines_of
from dataset_registry.source import Source, Splits, files_in, folders_under, split_named_in, subfolders
from sparsedoc.common.errors import InputError

NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "dataset.yml", "classes.txt", "obj.names")


def yolo_yaml_splits(path: Path) -> Splits:
    """Returns the splits that a file such as data.yaml names."""
    settings = _settings(path)
    splits = {}
    for key, value in settings.items():
        split = split_named_in(str(key))
        if split and value:
            entries = value if isinstance(value, list) else [value]
            places = tuple(_place(path, settings, str(entry)) for entry in entries)
            splits[split] = Source("yolo", path, places=places)
    # Roboflow names all three splits even where the export has fewer.
    present = {split: source for split, source in splits.items() if any(map(Path.exists, source.places))}
    return present or splits or _by_layout(path.parent, path)


def yolo_folder_splits(folder: Path, search_above: bool) -> Splits:
    """Returns no splits unless the folder is a YOLO dataset or, with `search_above`, a part of one."""
    names = _names_file(folder)
    if names is not None and _is_yaml(names):
        return yolo_yaml_splits(names)
    labels = folder / "labels" if (folder / "labels").is_dir() else labels_folder(folder)
    in_labels = "labels" in (part.lower() for part in labels.parts[-2:])
    if not (names or in_labels) or not any(map(label_files, folders_under(labels, 1))):
        return {}
    above = folder.parents[:3] if search_above else ()
    names = names or next(filter(None, map(_names_file, (labels, *above))), None)
    if names is None:
        raise InputError(
            f"{folder}: looks like YOLO, but has no data.yaml or classes.txt to name the classes"
        )
    return _by_layout(folder, names)


def labels_folder(images: Path) -> Path:
    """Returns the folder that holds the label files for a folder of images."""
    return _renamed(images, "images", "labels")


def label_files(folder: Path) -> list[str]:
    """Returns the names of a folder's text files, without the one that names the classes."""
    return [name for name in files_in(folder, ".txt") if name.lower() not in NAME_FILES]


def class_names(path: Path) -> dict[int, str]:
    """Returns the name of each class number."""
    names = _settings(path)["names"] if _is_yaml(path) else lines_of(path)
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    try:
        return {int(key): str(name) for key, name in pairs}
    except ValueError as error:
        raise InputError(f"{path}: the keys under names must be whole numbers") from error


def declares_keypoints(path: Path) -> bool:
    """Tells whether the file that names the classes says that each row ends with key points."""
    return _is_yaml(path) and bool(_settings(path).get("kpt_shape"))


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _names_file(folder: Path) -> Path | None:
    present = {name.lower(): name for name in files_in(folder, *NAME_FILES)}
    return next((folder / present[name] for name in NAME_FILES if name in present), None)


def _by_layout(folder: Path, names: Path) -> Splits:
    images = folder / "images" if (folder / "images").is_dir() else _renamed(folder, "labels", "images")
    places = {split_named_in(child.name): child for child in subfolders(images) if split_named_in(child.name)}
    return {
        split: Source("yolo", names, places=(place,)) for split, place in (places or {"": images}).items()
    }


def _renamed(folder: Path, old: str, new: str) -> Path:
    """Returns the path with its last part named `old` renamed, if that exists, or else the folder itself."""
    part = next((part for part in (folder, *folder.parents) if part.name.lower() == old), None)
    if part is not None:
        for sibling in subfolders(part.parent):
            if sibling.name.lower() == new and (sibling / folder.relative_to(part)).is_dir():
                return sibling / folder.relative_to(part)
    return folder


def _settings(path: Path) -> dict[Any, Any]:
    try:
        # Everything is read as text, or a class named "no" would become False.
        settings = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML ({' '.join(str(error).split())})") from error
    if not isinstance(settings, dict) or not isinstance(settings.get("names"), list | dict):
        raise InputError(f"{path}: not a YOLO dataset file, because it has no list of names")
    return settings


def _place(file: Path, settings: dict[Any, Any], entry: str) -> Path:
    """Finds a split's folder or list. Its path may be another machine's, so its start may be dropped."""
    parts = Path(str(settings.get("path", "")).replace("\\", "/"), entry.replace("\\", "/")).parts
    candidates = [file.parent.joinpath(*parts[start:]) for start in range(len(parts))] or [file.parent]
    # Roboflow writes ../train/images for a folder beside the file. The one above may be another export's.
    if "roboflow" in settings and parts[:1] == ("..",) and (file.parent / "train").is_dir():
        candidates = candidates[1:] or candidates
    return next((path for path in candidates if path.exists()), candidates[0]).resolve()
