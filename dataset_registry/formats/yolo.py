"""YOLO: a text file for each image, with boxes or polygons as fractions of the page."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dataset_registry.draft import Draft
from dataset_registry.file_names import NameIndex
from dataset_registry.formats.page_files import read_each
from dataset_registry.formats.shapes import Corners, Region, box_around
from dataset_registry.formats.text import lines_of, number
from dataset_registry.formats.yolo_layout import class_names, declares_keypoints, label_files, labels_folder
from dataset_registry.image_search import ImageRequest, ImageSearch
from dataset_registry.problems import Kind
from dataset_registry.source import Source, files_in, folders_under
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import IMAGE_SUFFIXES

_FILES_SAMPLED = 100  # to tell key points from polygons
_KEYPOINT_SLACK = 0.02  # how far outside its box a key point may lie, as a fraction of the page


class _FolderImages(NamedTuple):
    files: list[str]
    is_complete: bool  # false where a list names only some of the folder's images


def read_yolo(draft: Draft, search: ImageSearch, source: Source) -> None:
    """Reads boxes, oriented boxes, polygons, and boxes with key points."""
    names = class_names(source.path)
    draft.class_names = list(names.values())
    draft.class_ids = list(names)
    draft.in_pixels = False
    page_of: dict[Path, int] = {}
    for folder, images in _images_by_folder(draft, search, source).items():
        label_of = _pair_with_labels(draft, search, folder, images)
        for file in images.files:
            page = draft.add_page(file)
            if file in label_of:
                page_of[label_of[file]] = page
            else:
                draft.report(Kind.NO_LABEL_FILE, file)
    if draft.files and not page_of:
        raise InputError(f"{source.places[0]}: no image has a label file, beside it or in a labels folder")
    files = list(page_of)
    has_keypoints = declares_keypoints(source.path) or _seem_to_have_keypoints(files)
    for path, regions in read_each(draft, files, lambda path: _read_labels(path, names, has_keypoints)):
        width, height = draft.sizes[page_of[path]]
        for name, (left, top, right, bottom) in regions:
            draft.add_box(page_of[path], name, (left * width, top * height, right * width, bottom * height))


def _images_by_folder(draft: Draft, search: ImageSearch, source: Source) -> dict[Path, _FolderImages]:
    found: dict[Path, _FolderImages] = {}
    for place in source.places:
        if not place.exists():
            raise InputError(f"{source.path}: names {place}, which does not exist")
        draft.inputs.append(str(place))
        if place.is_file():
            requests = [ImageRequest([entry], place.parent, place.stem) for entry in lines_of(place)]
            for file in filter(os.path.exists, search.find_all(requests)):
                found.setdefault(Path(file).parent, _FolderImages([], is_complete=False)).files.append(file)
            continue
        for folder in folders_under(place):
            if search.given_folder:
                files = search.images_beside(folder)
            else:
                files = [str(folder / name) for name in files_in(folder, *IMAGE_SUFFIXES)]
            found[folder] = _FolderImages(files, is_complete=True)
    return found


def _pair_with_labels(
    draft: Draft, search: ImageSearch, folder: Path, images: _FolderImages
) -> dict[str, Path]:
    """Returns the label file of each image that has one, and reports label files without an image."""
    labels = labels_folder(folder)
    draft.inputs += [str(folder), str(labels)]
    file_of = {file.rpartition(os.sep)[2]: file for file in images.files}
    index = NameIndex(file_of)
    claims: dict[str, list[tuple[int, str]]] = {}
    names = label_files(labels)
    for name in names:
        if found := index.match(name.rpartition(".")[0]):
            image, distance = found
            claims.setdefault(file_of[image], []).append((distance, name))
    label_of = {}
    for file, candidates in claims.items():
        (distance, name), *others = sorted(candidates)
        if not others or others[0][0] > distance:  # Of two that fit equally, either may be another page's.
            label_of[file] = labels / name
    paired = {path.name for path in label_of.values()}
    for name in names if images.is_complete else ():
        if name not in paired and not name.lower().startswith("readme"):
            where = search.given_folder or folder
            draft.report(
                Kind.MISSING_IMAGE, f"{labels / name}: has no image in {where}; --images says where to look"
            )
    return label_of


def _read_labels(path: Path, names: dict[int, str], has_keypoints: bool) -> list[Region]:
    """Returns the objects of a label file, with corners as fractions of the page."""
    regions = []
    for line, text in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if not text.strip():
            continue
        try:
            label, *values = map(number, text.split())
            if label not in names:
                raise ValueError(f"class {label:g} is not among the {len(names)} named ones")
            regions.append(Region(names[int(label)], _corners(values, has_keypoints)))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from error
    return regions


def _corners(values: list[float], has_keypoints: bool) -> Corners:
    if has_keypoints or len(values) == 5:  # A fifth number is a prediction's score.
        values = values[:4]
    if len(values) < 4 or len(values) % 2:
        raise ValueError("expected a class and then centre x, centre y, width, height, or a polygon")
    if max(values) > 1.5:
        raise ValueError(f"wrong units: YOLO takes fractions of the page, but here is {max(values):g}")
    if len(values) > 4:
        return box_around(values)
    x, y, width, height = values
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _seem_to_have_keypoints(files: Sequence[Path]) -> bool:
    """Tells key points from polygons, from a sample of the rows, where no kpt_shape says."""
    rows = []
    for path in files[:: 1 + len(files) // _FILES_SAMPLED]:
        with suppress(ValueError, OSError, InputError):  # Reading the file in earnest reports these.
            rows += [[number(value) for value in line.split()[1:]] for line in lines_of(path)]
    rows = [row for row in rows if len(row) > 5]
    if len(set(map(len, rows))) != 1:  # Every object has the same number of key points.
        return False
    values = np.array(rows)
    after_box = values[:, 4:]
    count = after_box.shape[1]
    has_visibility_flags = count % 3 == 0 and bool(np.isin(after_box[:, 2::3], (0, 1, 2)).all())
    if count % 2:
        return has_visibility_flags
    if has_visibility_flags:  # A polygon that runs along the edge of the page has zeros and ones too.
        return bool((after_box == 2).any()) or not all(map(_is_plain_outline, values))
    return bool(np.mean([_points_lie_in_box(row) and not _is_plain_outline(row) for row in values]) >= 0.8)


def _points_lie_in_box(row: np.ndarray) -> bool:
    """Tells whether the first four numbers are a box on the page that holds the points after them."""
    near = row[:2] - row[2:4] / 2
    far = row[:2] + row[2:4] / 2
    points = row[4:].reshape(-1, 2)
    points = points[points.any(1)]  # A point that is not labelled is at zero.
    is_on_page = (near >= -_KEYPOINT_SLACK).all() and (far <= 1 + _KEYPOINT_SLACK).all()
    return bool(is_on_page and ((points >= near - _KEYPOINT_SLACK) & (points <= far + _KEYPOINT_SLACK)).all())


def _is_plain_outline(row: np.ndarray) -> bool:
    """Tells whether the numbers, as a polygon, are convex or have only level and upright sides."""
    points = row.reshape(-1, 2)
    sides = np.roll(points, -1, axis=0) - points
    next_sides = np.roll(sides, -1, axis=0)
    turns = sides[:, 0] * next_sides[:, 1] - sides[:, 1] * next_sides[:, 0]
    return bool((turns >= 0).all() or (turns <= 0).all() or (abs(sides).min(1) < 0.005).all())
