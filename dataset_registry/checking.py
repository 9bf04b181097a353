"""Checks that need the images, or more than one split."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

from dataset_registry.dataset import Dataset
from dataset_registry.problems import Kind, Problem
from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Size, read_image

_SAMPLE_PIXELS = 300e6  # What training decodes of each dataset before it starts: under a second's work.


class ImageCheck:
    """Decodes a dataset's images: all of them, or an even sample."""

    def __init__(self, dataset: Dataset, sample: bool = False) -> None:
        self.dataset = dataset
        self.problems: list[Problem] = []
        self.files_by_content: dict[bytes, str] = {}
        step = int(dataset.pages.sizes.prod(1, dtype=float).sum() / _SAMPLE_PIXELS) + 1 if sample else 1
        with ThreadPoolExecutor(8) as pool:
            for start in range(0, len(dataset), 1000 * step):  # In stretches, to bound the queue.
                pages = range(start, min(start + 1000 * step, len(dataset)), step)
                for page, (problem, content) in zip(pages, pool.map(self._inspect, pages), strict=True):
                    self._record(dataset.pages.files[page], problem, content)

    def _inspect(self, page: int) -> tuple[Problem | None, bytes | None]:
        path, labelled = Path(self.dataset.pages.files[page]), Size(*self.dataset.pages.sizes[page].tolist())
        if not labelled.width or not path.exists():  # Reading the dataset has reported these.
            return None, None
        try:
            height, width = read_image(path, labelled).pixels.shape[:2]
        except InputError as error:
            return Problem(Kind.UNUSABLE_IMAGE, str(error)), None
        content = hashlib.sha256(path.read_bytes()).digest()
        if (width, height) == labelled:
            return None, content
        return Problem(
            Kind.RESCALED_IMAGE, f"{path}: {width}×{height}, annotated at {labelled.width}×{labelled.height}"
        ), content

    def _record(self, file: str, problem: Problem | None, content: bytes | None) -> None:
        if problem is not None:
            self.problems.append(problem)
        if content is not None and (first := self.files_by_content.setdefault(content, file)) != file:
            self.problems.append(Problem(Kind.REPEATED_PAGE, f"{file}: the same image as {first}"))


def overlap_problems(splits: Mapping[str, ImageCheck]) -> list[Problem]:
    """Pages and documents that are in more than one split, which flatters the scores."""
    problems = []
    for (first_name, first), (second_name, second) in combinations(splits.items(), 2):
        both = f"in both {first_name} and {second_name}"
        first_files = set(first.dataset.pages.files)
        shared = {file: file for file in second.dataset.pages.files if file in first_files}
        for content in second.files_by_content.keys() & first.files_by_content.keys():
            shared[second.files_by_content[content]] = first.files_by_content[content]
        for file, twin in sorted(shared.items()):
            problems.append(
                Problem(Kind.SHARED_PAGE, f"{file}: {both}" + (f", as {twin}" if twin != file else ""))
            )
        first_documents, pages = set(first.dataset.pages.documents), second.dataset.pages
        examples = {
            document: file
            for document, file in zip(pages.documents, pages.files, strict=True)
            # A name without a page number says nothing about documents: cTDaR reuses names across splits.
            if document in first_documents and file not in shared and document != Path(file).stem
        }
        problems += [
            Problem(Kind.SHARED_DOCUMENT, f"{file}: {document} is {both}")
            for document, file in examples.items()
        ]
    return problems
