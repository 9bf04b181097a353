"""Finding each page's most similar pages by their hashes, in near-linear time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dataset_registry.perceptual_hash import ORIENTATIONS, reoriented

_LEAST_SIMILARITY = 0.5  # A cosine. Unrelated pages of text have about 0.3.
_NEIGHBOURS = 8
_LEAF_SIZE = 1024
_TREES = 6


class Neighbour(NamedTuple):
    """A page whose hash, in one view and once reoriented, is like another page's."""

    similarity: float
    page: int
    view: int
    orientation: int


def nearest_hashes(hashes: np.ndarray) -> list[list[Neighbour]]:
    """Returns each page's few nearest neighbours, the most similar first.

    A small set is searched in full. A large one is cut into leaves by random projection trees, and
    only pages that share a leaf are compared.

    Args:
        hashes: (pages, views, frequencies, frequencies) int8.
    """
    neighbours: list[list[Neighbour]] = [[] for _ in hashes]
    random = np.random.default_rng(0)
    for view in range(hashes.shape[1]):
        own = hashes[:, view]
        for _ in range(_TREES if len(own) > _LEAF_SIZE else 1):
            for leaf in _leaves(own, np.arange(len(own)), random):
                for page, found in _search_leaf(own, leaf, view):
                    neighbours[page] = _best(neighbours[page] + found)
    return neighbours


def _best(neighbours: list[Neighbour]) -> list[Neighbour]:
    by_page = {neighbour.page: neighbour for neighbour in sorted(neighbours)}
    return sorted(by_page.values(), reverse=True)[:_NEIGHBOURS]


def _leaves(hashes: np.ndarray, pages: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    if len(pages) <= _LEAF_SIZE:
        yield pages
        return
    # No orientation changes these features, so a turned copy goes the same way as its page.
    features = np.abs(hashes[pages]).astype(np.float32)
    features = _unit_rows(features + features.swapaxes(1, 2))
    first, second = features[random.choice(len(pages), 2, replace=False)]
    order = np.argsort(features @ (first - second), kind="stable")
    del features
    for half in np.array_split(pages[order], 2):
        yield from _leaves(hashes, half, random)


def _search_leaf(hashes: np.ndarray, leaf: np.ndarray, view: int) -> Iterator[tuple[int, list[Neighbour]]]:
    own = hashes[leaf]
    upright = _unit_rows(own)
    by_orientation = np.stack(
        [upright @ _unit_rows(reoriented(own, orientation)).T for orientation in range(ORIENTATIONS)]
    )
    similarities = by_orientation.max(0)
    np.fill_diagonal(similarities, 0)
    for row in np.flatnonzero(similarities.max(1) >= _LEAST_SIMILARITY):
        found = []
        for column in np.argsort(-similarities[row], kind="stable")[:_NEIGHBOURS]:
            similarity = float(similarities[row, column])
            if similarity >= _LEAST_SIMILARITY:
                orientation = int(by_orientation[:, row, column].argmax())
                found.append(Neighbour(similarity, int(leaf[column]), view, orientation))
        yield int(leaf[row]), found


def _unit_rows(hashes: np.ndarray) -> np.ndarray:
    rows = hashes.reshape(len(hashes), -1).astype(np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1)
