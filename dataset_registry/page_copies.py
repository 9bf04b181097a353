"""Finding the pages that are copies of one another, from their pixels alone.

Hashes propose a few look-alikes for each page, and a closer comparison decides.
"""

import functools
import hashlib
import struct
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dataset_registry.disjoint_sets import DisjointSets, positions_by_key
from dataset_registry.hash_cache import HashCache
from dataset_registry.nearest_hashes import Neighbour, nearest_hashes
from dataset_registry.perceptual_hash import (
    FREQUENCIES,
    THUMBNAIL_SIDE,
    hash_page,
    largest_difference,
    rough_alignment,
    thumbnail_of,
)
from sparsedoc.common.errors import InputError
from sparsedoc.documents.labelled import read_labelled_page, split_reference

# Limits on `largest_difference`.
_SURE_COPY = 0.1
_LIKELY_COPY = 0.4
_FAILURES_PER_PAGE = 3
_THUMBNAILS_IN_MEMORY = 512
_RECORD = np.dtype(
    [
        ("digest", "V16"),  # of the pixels
        ("hashes", "i1", (2, FREQUENCIES, FREQUENCIES)),
        ("frames", "<f4", (2, 3, 3)),
    ]
)


class _Match(NamedTuple):
    difference: float
    first: int
    second: int


def plausible_copies(pages: int) -> int:
    """Returns how many of a set's pages may be taken for copies of one page on weak evidence."""
    return min(max(pages // 5, 4), 10)


def find_copies(references: Sequence[str]) -> list[list[int]]:
    """Returns the positions of each group of copies. Blank and unreadable pages are in none."""
    cache = HashCache()
    read_thumbnail = functools.lru_cache(_THUMBNAILS_IN_MEMORY)(_read_thumbnail)
    with cache.locked(_digest(ascii(sorted(references)).encode()).hex()):
        records = _hash_pages(references, cache)
        # Pages with equal pixels are searched for once, in an order that their names do not affect.
        identical = positions_by_key(record or None for record in records)
        identical.sort(key=lambda pages: records[pages[0]])
        table = np.frombuffer(b"".join(records[pages[0]] for pages in identical), _RECORD)
        matcher = _Matcher(table, lambda row: read_thumbnail(references[identical[row][0]]), cache)
        matches = matcher.find_matches()
    groups = []
    for rows in _without_templates(matches, len(identical)):
        groups.append(sorted(page for row in rows for page in identical[row]))
    return [pages for pages in groups if len(pages) > 1]


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _read_thumbnail(reference: str) -> np.ndarray:
    # A large scan is decoded smaller, but never to less than twice `seen_at`.
    return thumbnail_of(read_labelled_page(reference, seen_at=THUMBNAIL_SIDE // 2).pixels)


def _hash_pages(references: Sequence[str], cache: HashCache) -> list[bytes]:
    """Returns each page's `_RECORD` as bytes, which are empty for a blank or unreadable page."""
    keys = [_file_state(reference) for reference in references]
    existing = {key: reference for key, reference in zip(keys, references, strict=True) if key}
    records = cache.get(existing, _record_of, "Hashing %s pages to find copies among them. This is cached.")
    return [records.get(key, b"") for key in keys]


def _file_state(reference: str) -> bytes:
    """Returns a key that changes whenever the page's file does, or nothing if there is no such file."""
    try:
        status = Path(split_reference(reference)[0]).stat()
    except (OSError, ValueError):
        return b""
    state = (reference, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _digest(ascii(state).encode())


def _record_of(reference: str) -> bytes | None:
    try:
        thumbnail = _read_thumbnail(reference)
    except InputError:  # The image check reports it.
        return None
    page_hash = hash_page(thumbnail)
    if page_hash is None:
        return b""
    return np.array((_digest(thumbnail.tobytes()), *page_hash), _RECORD).tobytes()


class _Matcher:
    """Compares pages with their nearest neighbours, until a page has failed to match a few times."""

    def __init__(self, table: np.ndarray, thumbnail: Callable[[int], np.ndarray], cache: HashCache) -> None:
        self._table = table
        self._thumbnail = thumbnail
        self._cache = cache

    def find_matches(self) -> list[_Match]:
        if len(self._table) < 2:
            return []
        waiting = {page: iter(found) for page, found in enumerate(nearest_hashes(self._table["hashes"]))}
        failures = [0] * len(self._table)
        sure_copies = DisjointSets(len(self._table))
        matches = []
        while waiting:
            proposed = {}
            for page, neighbours in waiting.items():
                others = (one for one in neighbours if sure_copies.find(one.page) != sure_copies.find(page))
                if neighbour := next(others, None):
                    proposed[page] = neighbour
            for match in self._compare(proposed):
                if match.difference <= _LIKELY_COPY:
                    matches.append(match)
                if match.difference <= _SURE_COPY:
                    sure_copies.join((match.first, match.second))
                else:
                    failures[match.first] += 1
            waiting = {page: waiting[page] for page in proposed if failures[page] < _FAILURES_PER_PAGE}
        return matches

    def _compare(self, proposed: dict[int, Neighbour]) -> Iterator[_Match]:
        digests = self._table["digest"]
        keys = {page: bytes(digests[page]) + bytes(digests[other.page]) for page, other in proposed.items()}
        results = self._cache.get({keys[pair[0]]: pair for pair in proposed.items()}, self._difference)
        for page, other in proposed.items():
            difference = struct.unpack("<f", results[keys[page]])[0] if keys[page] in results else 1.0
            yield _Match(difference, page, other.page)

    def _difference(self, pair: tuple[int, Neighbour]) -> bytes | None:
        page, other = pair
        frames = self._table["frames"][:, other.view]
        alignment = rough_alignment(frames[page], frames[other.page], other.orientation)
        try:
            difference = largest_difference(self._thumbnail(page), self._thumbnail(other.page), alignment)
        except InputError:  # The file has gone since it was hashed.
            return None
        return struct.pack("<f", difference)


def _without_templates(matches: list[_Match], count: int) -> list[list[int]]:
    """Returns the connected groups of pages, without the matches that a shared template explains.

    Forms with few entries are nearly as alike as copies, but there are many more of them. In such a
    family, only pages that are far more alike than is usual for it are copies.
    """
    most = plausible_copies(count)
    most_sure = 4 * most
    families = _joined(matches, count).roots()
    sure_groups = _joined([match for match in matches if match.difference <= _SURE_COPY], count).roots()
    pages_per_family = Counter(families)
    groups_per_family = Counter(families[root] for root in set(sure_groups))
    kept = []
    for positions in positions_by_key(families[match.first] for match in matches):
        own = [matches[position] for position in positions]
        family = families[own[0].first]
        if groups_per_family[family] > most or pages_per_family[family] > most_sure:
            usual = np.percentile([match.difference for match in own], 75)
            own = [match for match in own if match.difference <= usual / 3]
        kept += own
    return positions_by_key(_joined(kept, count).roots())


def _joined(matches: list[_Match], count: int) -> DisjointSets:
    pages = DisjointSets(count)
    for match in matches:
        pages.join((match.first, match.second))
    return pages
