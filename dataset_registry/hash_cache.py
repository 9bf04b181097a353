"""Keeps pages' hashes and the results of comparing them between runs."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import batched

from filelock import FileLock

from dataset_registry.cache import cache_folder
from sparsedoc.common.parallel import prefetch_map

logger = logging.getLogger(__name__)
_FILE_NAME = "page-hashes-1.sqlite"  # The number goes up whenever hashing or comparing changes.
_THREADS = 8
_BATCH = 500


class HashCache:
    """A table of bytes by key. If it cannot be used, that is said once and everything is computed."""

    def __init__(self) -> None:
        self._path = cache_folder() / _FILE_NAME
        self._is_usable = True

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Makes other processes that use the same name wait, so that only one rank does the work."""
        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(FileLock(self._path.parent / "locks" / name))
            yield

    def get[Item](
        self, items: Mapping[bytes, Item], compute: Callable[[Item], bytes | None], notice: str = ""
    ) -> dict[bytes, bytes]:
        """Returns the value of each key, and computes from its item any that is not stored yet.

        Args:
            compute: returns None for an item that has no value, which is left out of the result.
            notice: is logged if there is much to compute, with the count in place of %s.
        """
        values: dict[bytes, bytes] = {}
        with self._table() as table:
            for key in items:
                values.update(table.execute("SELECT key, value FROM entries WHERE key = ?", (key,)))
        missing = [key for key in items if key not in values]
        if notice and len(missing) > _BATCH:
            logger.info(notice, f"{len(missing):,}")
        with closing(prefetch_map(compute, (items[key] for key in missing), _THREADS)) as results:
            pairs = zip(missing, results, strict=True)
            for batch in batched(pairs, _BATCH):  # An interrupted run keeps what it has done.
                computed = {key: value for key, value in batch if value is not None}
                values.update(computed)
                with self._table() as table:
                    table.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", computed.items())
        return values

    @contextmanager
    def _table(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._connect()
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
            connection = self._connect()
        try:
            with closing(connection), connection:
                yield connection
        except sqlite3.Error as error:
            self._give_up(error)

    def _connect(self) -> sqlite3.Connection:
        if self._is_usable:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._path if self._is_usable else ":memory:", timeout=60)
        connection.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)")
        return connection

    def _give_up(self, error: Exception) -> None:
        self._is_usable = False
        advice = "SPARSEDOC_CACHE chooses its folder"
        logger.warning("%s: cannot be used (%s); going on without a cache. %s.", self._path, error, advice)
