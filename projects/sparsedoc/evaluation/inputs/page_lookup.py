"""Finding the dataset's page that a file of detections means."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dataset_registry import Dataset
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.documents.images import Size


class NamedPage(NamedTuple):
    """A page as a file of detections gives it. Its size may be absent."""

    reference: str
    width: float | None
    height: float | None


def locate_pages(path: Path, truth: Dataset, named: Sequence[NamedPage]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the truth's index of each page, and the (pages, 4) factors that scale xyxy boxes to it."""
    by_name = defaultdict(list)
    for index, file in enumerate(truth.pages.files):
        by_name[Path(file).name].append(index)

    def find(reference: str) -> int | None:
        """Goes by file name, and where pages share one, by as many of the folders above it as it takes."""
        parts = Path(reference.replace("\\", "/")).parts
        found = by_name.get(parts[-1], []) if parts else []
        for depth in range(2, len(parts) + 1):
            if len(found) > 1:
                found = [
                    page for page in found if Path(truth.pages.files[page]).parts[-depth:] == parts[-depth:]
                ]
        return found[0] if len(found) == 1 else None

    pages = look_up(path, truth, "pages", [page.reference for page in named], find, list(by_name))
    if len(set(pages.tolist())) < len(pages):
        repeated = truth.pages.files[int(np.bincount(pages).argmax())]
        raise InputError(f"{path}: has several entries for {repeated}")
    sizes = truth.pages.sizes[pages].tolist()
    scales = [_scale(path, page, Size(*size)) for page, size in zip(named, sizes, strict=True)]
    return pages, np.array(scales, float).reshape(-1, 4)


def _scale(path: Path, page: NamedPage, true_size: Size) -> tuple[float, ...]:
    reference, width, height = page
    if not (width and height and true_size.width):
        return (1.0,) * 4
    is_sane = 0.01 <= width < 1e9 and 0.01 <= height < 1e9
    if not (is_sane and true_size.has_shape_of(Size(round(100 * width), round(100 * height)))):
        true = f"{true_size.width}×{true_size.height}"
        raise InputError(f"{path}: gives {reference} as {width:g}×{height:g}, but it is {true}")
    return (true_size.width / width, true_size.height / height) * 2


def look_up(
    path: Path,
    truth: Dataset,
    what: str,
    keys: list[Any],
    find: Callable[[Any], int | None],
    known: Sequence[object],
) -> np.ndarray:
    """Returns the index that `find` gives for each key. Keys that it does not know are an error."""
    found = {key: find(key) for key in dict.fromkeys(keys)}
    if unknown := [key for key, index in found.items() if index is None]:
        raise InputError(
            f"{path}: has detections for {what} that {truth.source} does not have: {some_of(unknown, 5)}. "
            f"The known ones are {some_of(known, 5)}"
        )
    return np.fromiter(map(found.__getitem__, keys), np.int64, len(keys))
