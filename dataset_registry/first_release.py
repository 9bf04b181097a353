"""How the first release guessed a page's document, which its runs and COCO files still depend on."""

import re
from pathlib import Path

from dataset_registry.builtin import has_publaynet_names
from dataset_registry.dataset import Dataset

COCO_DESCRIPTION = "Written by sparsedoc"
_PAGE_NUMBER = re.compile(r"[-_ ](?:p|pg|page)?[-_ ]?\d+(?:_ori|_[a-z]+\.rf\.\w+)?$", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^(?!(19|20)\d{6})[0-9a-f]{8}-(?=.*\D)")
_DESCRIPTION = re.compile(rb'\s*\{\s*"info"\s*:\s*\{\s*"description"\s*:\s*"([^"]*)"')


def guessed_document(file: str) -> str:
    """Returns the file's stem without a page number, exactly as the first release did."""
    stem = file.replace("\\", "/").rpartition("/")[2].rsplit(".", 1)[0]
    return _PAGE_NUMBER.sub("", _UPLOAD_PREFIX.sub("", stem)) or stem


def own_document_ids(dataset: Dataset) -> list[str]:
    """Returns each page's document id, or "" where it has none or only the first release's guess.

    That release wrote its guesses into COCO files as `doc_name`, where they look like a set's own ids.
    """
    ids = list(dataset.pages.documents)
    if coco_description(Path(dataset.source)) != COCO_DESCRIPTION:
        return ids
    files = list(dataset.pages.files)
    if has_publaynet_names(files):
        return ids
    return ["" if own == guessed_document(file) else own for own, file in zip(ids, files, strict=True)]


def coco_description(path: Path) -> str:
    """Returns the description that a COCO file starts with, or "" for any other file."""
    try:
        with path.open("rb") as file:
            found = _DESCRIPTION.match(file.read(256))
    except (OSError, ValueError):
        return ""
    return found[1].decode(errors="replace") if found else ""
