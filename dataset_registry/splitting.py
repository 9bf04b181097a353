"""Dividing a dataset so that documents stay whole and rare classes reach every side."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dataset_registry.dataset import Dataset

logger = logging.getLogger(__name__)


def split_dataset(dataset: Dataset, counts: Sequence[int], seed: int = 0) -> list[Dataset]:
    """Cuts off parts of about `counts` pages each, and returns the remainder followed by them.

    The result depends on the pages' names and classes and on `seed`, not on their order or folder.
    """
    documents = _ranks(list(dataset.pages.documents), seed)
    sizes = np.bincount(documents)
    if len(sizes) <= len(counts) or np.sort(sizes)[: len(counts)].sum() > min(
        4 * sum(counts), len(dataset) / 2
    ):
        logger.warning(
            "%s: the pages' names give too few documents to keep whole; splitting by page.", dataset.source
        )
        documents = _ranks([Path(file).name for file in dataset.pages.files], seed)
        sizes = np.bincount(documents)
    pages, rows = dataset.object_index()
    holds = np.zeros((len(sizes), len(dataset.classes)), bool)
    holds[documents[pages], dataset.objects.labels[rows]] = True
    side = np.zeros(len(sizes), int)
    for part, count in enumerate(counts, 1):
        side[_choose_documents(holds, sizes, side == 0, count, len(counts) + 1 - part)] = part
    return [dataset.take(np.flatnonzero(side[documents] == part)) for part in range(len(counts) + 1)]


def _ranks(names: list[str], seed: int) -> np.ndarray:
    """Numbers the distinct names in a shuffled order that is the same on every machine."""
    digests = {
        name: hashlib.blake2b(f"{seed} {name}".encode(errors="replace"), digest_size=8).digest()
        for name in set(names)
    }
    return np.unique(np.frombuffer(b"".join(map(digests.__getitem__, names)), "<u8"), return_inverse=True)[1]


def _choose_documents(
    holds: np.ndarray, sizes: np.ndarray, free: np.ndarray, wanted: int, sides_left: int
) -> list[int]:
    """
    Args:
        holds: (documents, classes), whether a document has an object of a class.
        free: the documents that are still in the remainder.
        sides_left: how many sides have yet to get each class, the remainder among them.
    """
    chosen: list[int] = []
    free, left, taken = free.copy(), holds[free].sum(0), 0

    def take(document: int, reserve: int = 1) -> bool:
        nonlocal left, taken
        # The remainder is what gets trained on, so it keeps a document of every class.
        if not free[document] or (left[holds[document]] <= reserve).any():
            return False
        chosen.append(document)
        free[document], left, taken = False, left - holds[document], taken + sizes[document]
        return True

    for rare in np.argsort(left, kind="stable"):
        if taken < 2 * wanted and not holds[chosen, rare].any():
            candidates = np.flatnonzero(holds[:, rare] & free)
            any(map(take, candidates[np.argsort(sizes[candidates].clip(min=wanted / 4), kind="stable")]))
    for document in np.flatnonzero(free).tolist():
        if taken >= wanted:
            break
        if taken + sizes[document] <= 1.2 * wanted:
            take(document, sides_left)
    if not chosen and wanted:
        any(map(take, np.argsort(sizes, kind="stable")))
    return chosen
