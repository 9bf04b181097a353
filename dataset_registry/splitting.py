"""Dividing a dataset so that documents stay whole and rare classes reach every side."""

import hashlib
import logging
import re
from collections.abc import Sequence

import numpy as np

from dataset_registry.dataset import Dataset
from dataset_registry.disjoint_sets import DisjointSets
from dataset_registry.grouping import Grouping, group_copies, group_pages, relative_paths

logger = logging.getLogger(__name__)
_EXTENSION = re.compile(r"\.\w+$")
_MOST_OVERSHOOT = 4  # Whole documents may make the parts this many times as large as was asked,
_MOST_SHORTFALL = 3  # or make a part this many times as small.


def split_dataset(dataset: Dataset, counts: Sequence[int], seed: int = 0, pattern: str = "") -> list[Dataset]:
    """Cuts off parts of about `counts` pages each, and returns the remainder followed by them.

    The result depends on the pages' names, pixels and classes and on `seed`. It does not depend on
    their order, or on where the dataset lies.

    Args:
        pattern: a regular expression for the part of a file's name that names its document.
    """
    grouping = group_pages([dataset], pattern)
    logger.info("%s: %s.", dataset.source, grouping.describe())
    return parts_of(dataset, choose_sides(dataset, grouping, counts, seed), len(counts) + 1)


def parts_of(dataset: Dataset, sides: np.ndarray, count: int) -> list[Dataset]:
    """Returns the pages of each of `count` sides."""
    return [dataset.take(np.flatnonzero(sides == side)) for side in range(count)]


def choose_sides(
    dataset: Dataset, grouping: Grouping, counts: Sequence[int], seed: int, given: np.ndarray | None = None
) -> np.ndarray:
    """Returns each page's side: 0 for the remainder, and from 1 for the parts of about `counts` pages.

    Where whole documents cannot give such parts, the longest are divided by page. Copies of a page
    stay together even then.

    Args:
        given: (pages,) the sides that the pages have already. A document keeps its side unless it has
            several, and parts that are too small are filled from the remainder.
    """
    documents = grouping.documents
    sides = assign_sides(dataset, _shuffled_groups(dataset, documents, seed, grouping.own_ids), counts, given)
    lengths = np.bincount(documents)[documents]
    if _is_balanced(sides, counts) or lengths.max(initial=0) <= 1:
        return sides
    copies = group_copies(dataset, grouping)
    longest_whole = int(lengths.max())
    while longest_whole and not _is_balanced(sides, counts):
        longest_whole //= 2
        is_divided = lengths > longest_whole
        groups = _join_copies(np.where(is_divided, np.arange(len(dataset)), documents), copies)
        sides = assign_sides(dataset, _shuffled_groups(dataset, groups, seed), counts, given)
    if divided := len(np.unique(documents[sides != sides[documents]])):
        logger.warning(
            "%s: has too few documents to keep them all whole, so %s of them had to be split by page. "
            "Copies of a page stay together, but scores will be higher than on new documents. "
            "--group-by (in training, DATASETS.GROUP_BY) says which part of a name is the document.",
            dataset.source,
            f"{divided:,}",
        )
    return sides


def shuffled_ranks(names: Sequence[str], seed: int) -> np.ndarray:
    """Numbers the distinct names in a shuffled order that is the same on every machine."""
    digests = {
        name: hashlib.blake2b(f"{seed} {name}".encode(errors="replace"), digest_size=8).digest()
        for name in set(names)
    }
    numbers = np.frombuffer(b"".join(digests[name] for name in names), "<u8")
    return np.unique(numbers, return_inverse=True)[1]


def assign_sides(
    dataset: Dataset, documents: np.ndarray, counts: Sequence[int], given: np.ndarray | None = None
) -> np.ndarray:
    """Returns each page's side as `choose_sides` does, but never divides a document.

    Args:
        documents: (pages,) the number of each page's document. Lower numbers are chosen first.
    """
    sizes = np.bincount(documents)
    pages, rows = dataset.object_index()
    has_class = np.zeros((len(sizes), len(dataset.classes)), bool)
    has_class[documents[pages], dataset.objects.labels[rows]] = True
    sides = np.zeros(len(sizes), int)
    if given is not None:
        sides[documents] = given
        sides[documents[given != sides[documents]]] = 0
    for side, count in enumerate(counts, 1):
        wanted = count - sizes[sides == side].sum()
        if wanted > 0:
            chooser = _PartChooser(has_class, sizes, is_free=sides == 0)
            sides[chooser.choose(wanted, sides_left=len(counts) + 1 - side)] = side
    return sides[documents]


def _is_balanced(sides: np.ndarray, counts: Sequence[int]) -> bool:
    remainder, *parts = np.bincount(sides, minlength=len(counts) + 1).tolist()
    if sum(parts) > _MOST_OVERSHOOT * sum(counts) or remainder < (len(sides) - sum(counts)) / _MOST_SHORTFALL:
        return False
    return all(size * _MOST_SHORTFALL >= count for size, count in zip(parts, counts, strict=True))


def _shuffled_groups(dataset: Dataset, groups: np.ndarray, seed: int, ids: Sequence[str] = ()) -> np.ndarray:
    """Renumbers the pages' groups in a shuffled order, in which the order of the pages plays no part.

    Args:
        groups: (pages,) the position of the first page of each page's group.
        ids: the name of each page's group. Without them, a group is named after its lowest path.
    """
    first_pages = np.flatnonzero(groups == np.arange(len(groups))).tolist()
    names = list(ids)
    if not names:
        # Saving the images in another format should not change the split.
        names = [_EXTENSION.sub("", path) for path in relative_paths(list(dataset.pages.files))]
        for page, first in enumerate(groups.tolist()):
            names[first] = min(names[first], names[page])
    ranks = np.zeros(len(groups), np.int64)
    ranks[first_pages] = shuffled_ranks([names[page] for page in first_pages], seed)
    return ranks[groups]


def _join_copies(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Merges two groupings, in which each page holds the position of another page of its group."""
    joined = DisjointSets(len(groups))
    for page, others in enumerate(zip(groups.tolist(), copies.tolist(), strict=True)):
        joined.join((page, *others))
    return np.array(joined.roots())


class _PartChooser:
    """Takes documents out of the remainder for one part."""

    def __init__(self, has_class: np.ndarray, sizes: np.ndarray, is_free: np.ndarray) -> None:
        """
        Args:
            has_class: (documents, classes), whether a document has an object of a class.
            sizes: (documents,) pages.
            is_free: (documents,), whether a document is still in the remainder.
        """
        self._has_class = has_class
        self._sizes = sizes
        self._is_free = is_free
        self._free_per_class = has_class[is_free].sum(0)
        self._chosen: list[int] = []
        self._pages = 0

    def choose(self, wanted: int, sides_left: int) -> list[int]:
        """Returns documents of about `wanted` pages in all.

        Args:
            sides_left: how many sides have yet to get each class, the remainder among them.
        """
        for rare in np.argsort(self._free_per_class, kind="stable"):
            if self._pages < 2 * wanted and not self._has_class[self._chosen, rare].any():
                candidates = np.flatnonzero(self._has_class[:, rare] & self._is_free)
                short_first = np.argsort(self._sizes[candidates].clip(min=wanted / 4), kind="stable")
                self._take_first_of(candidates[short_first])
        for document in np.flatnonzero(self._is_free).tolist():
            if self._pages >= wanted:
                break
            if self._pages + self._sizes[document] <= 1.2 * wanted:
                self._take(document, reserve=sides_left)
        if not self._chosen:
            self._take_first_of(np.argsort(self._sizes, kind="stable"))
        return self._chosen

    def _take_first_of(self, documents: np.ndarray) -> None:
        # The remainder is what gets trained on, so it keeps a document of every class.
        for document in documents:
            if self._take(document, reserve=1):
                return

    def _take(self, document: int, reserve: int) -> bool:
        """Takes a free document if that leaves `reserve` others with each of its classes."""
        classes = self._has_class[document]
        if not self._is_free[document] or (self._free_per_class[classes] <= reserve).any():
            return False
        self._chosen.append(document)
        self._is_free[document] = False
        self._free_per_class -= classes
        self._pages += self._sizes[document]
        return True
