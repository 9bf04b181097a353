"""The page numbers with which annotations choose a page of a PDF or a TIFF."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dataset_registry.draft import Draft
from dataset_registry.formats.text import number
from sparsedoc.common.errors import InputError
from sparsedoc.documents.labelled import is_rendered, page_reference
from sparsedoc.documents.opening import open_document

_MULTIPAGE_SUFFIXES = (".pdf", ".tif", ".tiff")


def page_references(draft: Draft, files: Sequence[str], written_numbers: Sequence[object]) -> list[str]:
    """Returns the reference to each page. Pages count from 1, or from 0 if any has that number.

    On an image of one page, a number only says where the image came from, and is ignored.
    """
    numbers = {}
    numbers_of_file = defaultdict(set)
    for position, written in enumerate(written_numbers):
        if written not in (None, "") and files[position].lower().endswith(_MULTIPAGE_SUFFIXES):
            numbers[position] = _whole_number(draft, files[position], written)
            numbers_of_file[files[position]].add(numbers[position])
    shift = 1 if 0 in numbers.values() else 0
    references = list(files)
    for position, page in numbers.items():
        file = files[position]
        if len(numbers_of_file[file]) > 1 or not _is_tiff_of_one_page(file):
            references[position] = page_reference(file, page + shift)
    return references


def _whole_number(draft: Draft, file: str, written: object) -> int:
    try:
        value = number(str(written))
    except ValueError:
        value = -1.0
    if not (value.is_integer() and 0 <= value < 10**8):
        raise InputError(f"{draft.source}: {written!r} is not a page number of {Path(file).name}")
    return int(value)


def _is_tiff_of_one_page(file: str) -> bool:
    try:
        return not is_rendered(file) and open_document(file).page_count() == 1
    except InputError:
        return False  # Reading the page reports why.
