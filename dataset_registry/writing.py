"""Writing a dataset as COCO JSON."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from dataset_registry import first_release
from dataset_registry.cache import cache_folder
from dataset_registry.dataset import Dataset, clipped
from dataset_registry.grouping import relative_paths
from sparsedoc.common.coco import CocoAnnotation, CocoCategory, CocoImage, dump_coco
from sparsedoc.common.files import atomic_file, file_digest
from sparsedoc.common.output_folder import EarlierFiles, OutputFolder, check_file_replaceable
from sparsedoc.documents.labelled import is_rendered, split_reference

SPLIT_NAMES = ("train", "val", "test")
_DESCRIPTION = "Written by sparsedoc data"
_BATCH = 20_000


def write_coco(dataset: Dataset, path: Path, overwrite: bool = True) -> None:
    """Writes one COCO file, which keeps the source's own ids.

    Images stay where they are, and are named relative to the file. Only those that were unpacked into
    the cache are copied, to a folder beside it, because the cache may be deleted.

    Args:
        overwrite: whether a COCO file that sparsedoc wrote may be replaced. No other ever is.
    """
    check_coco_replaceable(path, overwrite)
    copies = _copy_cached_files([dataset], OutputFolder(path.with_name(f"{path.stem}-images")), overwrite)
    with atomic_file(path) as file:
        _dump(dataset, file, path.parent, copies)


def check_coco_replaceable(path: Path, overwrite: bool) -> None:
    """Raises an `InputError` unless `write_coco` may write this file."""
    check_file_replaceable(path, overwrite, _is_our_coco_file)


def write_splits(splits: Mapping[str, Dataset], out: Path, overwrite: bool) -> None:
    """Writes a COCO file for each split as `write_coco` does, and removes those of an earlier division."""
    folder = OutputFolder(out, _earlier_splits)
    with folder.locked():
        check_splits_replaceable(out, overwrite)
        copies = _copy_cached_files(list(splits.values()), OutputFolder(out / "page-images"), overwrite)
        # All go first, so that an interruption cannot leave files of two divisions, which share pages.
        folder.remove(split_files(out))
        for name, dataset in splits.items():
            with folder.open(out / f"{name}.json") as file:
                _dump(dataset, file, out, copies)


def split_files(out: Path) -> list[Path]:
    """Returns every COCO file that `write_splits` may write or remove."""
    return [out / f"{name}.json" for name in SPLIT_NAMES]


def check_splits_replaceable(out: Path, overwrite: bool) -> None:
    """Raises an `InputError` unless `write_splits` may write to this folder."""
    folder = OutputFolder(out, _earlier_splits)
    folder.check_replaceable(*split_files(out))
    for file in split_files(out):
        check_file_replaceable(file, overwrite, folder.owns)


def _earlier_splits(out: Path) -> EarlierFiles:
    return EarlierFiles([file for file in split_files(out) if file.is_file() and _is_our_coco_file(file)])


def _is_our_coco_file(path: Path) -> bool:
    """Other programs keep the description when they save the file again, but not its exact layout."""
    with path.open("rb") as file:
        first_line = file.readline(256).decode(errors="replace")
    descriptions = (_DESCRIPTION, first_release.COCO_DESCRIPTION)
    return any(first_line == f'{{"info":{{"description":"{text}"}},"licenses":[],\n' for text in descriptions)


def _copy_cached_files(datasets: Sequence[Dataset], folder: OutputFolder, overwrite: bool) -> dict[str, str]:
    """Copies the pages' files that lie in the cache, and returns the copy of each."""
    cache = tuple(f"{path}{os.sep}" for path in (cache_folder().absolute(), cache_folder().resolve()))
    references = (reference for dataset in datasets for reference in dataset.pages.files)
    files = sorted({split_reference(reference)[0] for reference in references if reference.startswith(cache)})
    copies = {file: folder.path / name for file, name in zip(files, relative_paths(files), strict=True)}
    outdated = {file: copy for file, copy in copies.items() if not _has_same_content(Path(file), copy)}
    for copy in outdated.values():
        check_file_replaceable(copy, overwrite, folder.owns)
    for file, copy in outdated.items():
        folder.write_bytes(copy, Path(file).read_bytes())
    return {file: str(copy.resolve()) for file, copy in copies.items()}


def _has_same_content(file: Path, copy: Path) -> bool:
    return copy.is_file() and not copy.is_symlink() and file_digest(copy) == file_digest(file)


def _dump(dataset: Dataset, file: BinaryIO, folder: Path, copies: Mapping[str, str]) -> None:
    categories = map(CocoCategory, dataset.class_ids, dataset.classes)
    images = _images(dataset, folder.resolve(), copies)
    dump_coco(file, _DESCRIPTION, categories, images, _annotations(dataset))


def _images(dataset: Dataset, folder: Path, copies: Mapping[str, str]) -> Iterator[CocoImage]:
    relative = functools.cache(lambda parent: Path(os.path.relpath(parent, folder)).as_posix())
    pages = dataset.pages
    documents = first_release.own_document_ids(dataset)
    for own_id, reference, document, (width, height) in zip(
        pages.ids, pages.files, documents, pages.sizes.tolist(), strict=True
    ):
        file, page = split_reference(reference)
        parent, _, name = copies.get(file, file).rpartition(os.sep)
        yield CocoImage(
            id=msgspec.Raw(own_id),
            file_name=f"{relative(parent)}/{name}".removeprefix("./"),
            width=width,
            height=height,
            doc_name=document or None,
            page=page if page > 1 or is_rendered(reference) else None,
        )


def _annotations(dataset: Dataset) -> Iterator[CocoAnnotation]:
    all_pages, all_rows = dataset.object_index()
    page_ids = [msgspec.Raw(own) for own in dataset.pages.ids]
    objects = dataset.objects
    for start in range(0, len(all_rows), _BATCH):
        pages = all_pages[start : start + _BATCH]
        rows = all_rows[start : start + _BATCH]
        entries = zip(
            pages.tolist(),
            objects.labels[rows].tolist(),
            clipped(objects.boxes[rows], dataset.pages.sizes[pages]).round(4).tolist(),
            objects.areas[rows].round(4).tolist(),
            objects.crowds[rows].astype(int).tolist(),
            objects.outlines.take(rows) if len(objects.outlines) else [""] * len(rows),
            strict=True,
        )
        for number, (page, label, box, area, is_crowd, outline) in enumerate(entries, start + 1):
            yield CocoAnnotation(
                id=number,
                image_id=page_ids[page],
                category_id=dataset.class_ids[label],
                bbox=box,
                area=area,
                iscrowd=is_crowd,
                segmentation=None if outline in ("", "null", "[]") else msgspec.Raw(outline),
            )
