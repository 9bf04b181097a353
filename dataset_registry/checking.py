"""Checks that need the images, or more than one split."""

import functools
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path

import numpy as np

from dataset_registry.dataset import Dataset
from dataset_registry.grouping import Grouping, group_pages
from dataset_registry.problems import Kind, Problem
from sparsedoc.common.errors import InputError
from sparsedoc.common.files import file_digest
from sparsedoc.common.parallel import prefetch_map
from sparsedoc.documents.images import Size
from sparsedoc.documents.labelled import is_rendered, read_labelled_page, split_reference

_SAMPLE_PIXELS = 300e6  # What training decodes of each dataset before it starts: under a second's work.
_RENDERING_COST = 10  # Rendering a PDF's page takes about as long as decoding this many pixels a point.
_THREADS = 8


class ImageCheck:
    """Decodes a dataset's pages, and lists what is wrong with them in `problems`."""

    def __init__(self, dataset: Dataset, sample: bool = False) -> None:
        """
        Args:
            sample: whether an even sample of a large dataset is enough.
        """
        self.dataset = dataset
        self.problems: list[Problem] = []
        self.files_by_content: dict[str, str] = {}
        self._file_digest = functools.lru_cache(_THREADS)(file_digest)  # One file may hold many pages.
        step = _sampling_step(dataset) if sample else 1
        self.is_complete = step == 1
        pages = range(0, len(dataset), step)
        for page, (problem, content) in zip(pages, prefetch_map(self._inspect, pages, _THREADS), strict=True):
            self._record(dataset.pages.files[page], problem, content)

    def _inspect(self, page: int) -> tuple[Problem | None, str | None]:
        """Returns the page's problem, and a key that only its exact copies share."""
        reference = self.dataset.pages.files[page]
        labelled = Size(*self.dataset.pages.sizes[page].tolist())
        file, number = split_reference(reference)
        if not labelled.width or not Path(file).exists():  # Reading the dataset has reported these.
            return None, None
        try:
            height, width = read_labelled_page(reference, labelled).pixels.shape[:2]
        except InputError as error:
            return Problem(Kind.UNUSABLE_IMAGE, str(error)), None
        content = f"{self._file_digest(Path(file))} {number}"
        if (width, height) == labelled or is_rendered(reference):
            return None, content
        cause = f"{width}×{height}, annotated at {labelled.width}×{labelled.height}"
        return Problem(Kind.RESCALED_IMAGE, f"{reference}: {cause}"), content

    def _record(self, file: str, problem: Problem | None, content: str | None) -> None:
        if problem is not None:
            self.problems.append(problem)
        if content is not None:
            first = self.files_by_content.setdefault(content, file)
            if first != file:
                self.problems.append(Problem(Kind.REPEATED_PAGE, f"{file}: the same image as {first}"))


def _sampling_step(dataset: Dataset) -> int:
    pixels = dataset.pages.sizes.prod(1, dtype=float).sum()
    if len(dataset) and is_rendered(dataset.pages.files[0]):
        pixels *= _RENDERING_COST
    return int(pixels / _SAMPLE_PIXELS) + 1


def overlap_problems(splits: Mapping[str, ImageCheck], grouping: Grouping | None = None) -> list[Problem]:
    """Returns the pages and documents that are in more than one split, which flatters the scores.

    Args:
        grouping: the documents of all the splits, in their order. If it is not given, pixels are compared
            only where the checks have decoded every page.
    """
    if len(splits) < 2:
        return []
    datasets = {name: check.dataset for name, check in splits.items()}
    if grouping is None:
        is_complete = all(check.is_complete for check in splits.values())
        grouping = group_pages(list(datasets.values()), compare_pixels=is_complete)
    return find_leaks(datasets, grouping, {name: check.files_by_content for name, check in splits.items()})


def find_leaks(
    splits: Mapping[str, Dataset],
    grouping: Grouping,
    files_by_content: Mapping[str, Mapping[str, str]] | None = None,
) -> list[Problem]:
    """Returns a problem for each page that two splits share, and for each other document that they share.

    Args:
        grouping: the documents of all the splits, in their order.
        files_by_content: for each split, the files whose exact contents are known.
    """
    files = [file for dataset in splits.values() for file in dataset.pages.files]
    ends = np.cumsum([len(dataset) for dataset in splits.values()]).tolist()
    ranges = {name: range(end - len(splits[name]), end) for name, end in zip(splits, ends, strict=True)}
    problems = []
    for first, second in combinations(splits, 2):
        first_files = set(files[ranges[first].start : ranges[first].stop])
        twins = {files[page]: files[page] for page in ranges[second] if files[page] in first_files}
        for page, twin in _copies_between(grouping, ranges[first], ranges[second]):
            twins.setdefault(files[page], files[twin])
        if files_by_content is not None:
            for content in files_by_content[first].keys() & files_by_content[second].keys():
                twins.setdefault(files_by_content[second][content], files_by_content[first][content])
        both = f"in both {first} and {second}"
        for file, twin_file in sorted(twins.items()):
            alias = f", as {twin_file}" if twin_file != file else ""
            problems.append(Problem(Kind.SHARED_PAGE, f"{file}: {both}{alias}"))
        others = [page for page in ranges[second] if files[page] not in twins]
        for page, relative in _documents_between(grouping, ranges[first], others):
            message = f"{files[page]}: its document is {both}, with {files[relative]}"
            problems.append(Problem(Kind.SHARED_DOCUMENT, message))
    return problems


def _copies_between(grouping: Grouping, first: range, second: range) -> Iterator[tuple[int, int]]:
    """Yields each page of `second` that has a copy in `first`, with that copy."""
    for rule, groups in grouping.links.items():
        if rule.finds_copies:
            for pages in groups:
                twin = next((page for page in pages if page in first), None)
                if twin is not None:
                    yield from ((page, twin) for page in pages if page in second)


def _documents_between(grouping: Grouping, first: range, second: list[int]) -> Iterator[tuple[int, int]]:
    """Yields a page of `second` and a page of `first` for each document that has pages in both."""
    documents = grouping.documents
    _, in_second, in_first = np.intersect1d(
        documents[second], documents[first.start : first.stop], return_indices=True
    )
    for own, other in zip(in_second.tolist(), in_first.tolist(), strict=True):
        yield second[own], first[other]
