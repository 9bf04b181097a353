"""Union-find over the numbers from 0."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence


class DisjointSets:
    """Starts with each of `count` items in a set of its own."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def find(self, item: int) -> int:
        """Returns the lowest item of the set that holds `item`."""
        parents = self._parents
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    def join(self, items: Sequence[int]) -> bool:
        """Merges the sets of these items, and returns whether they were apart."""
        roots = {self.find(item) for item in items}
        lowest = min(roots)
        for root in roots:
            self._parents[root] = lowest
        return len(roots) > 1

    def roots(self) -> list[int]:
        """Returns `find` of every item."""
        return [self.find(item) for item in range(len(self._parents))]


def positions_by_key(keys: Iterable[Hashable | None]) -> list[list[int]]:
    """Returns, for each distinct key but None, the positions that have it."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        if key is not None:
            positions[key].append(position)
    return list(positions.values())
