"""Unpacking into the cache: once, atomically, and within limits."""

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from dataset_registry.cache import cache_entry
from sparsedoc.common.errors import InputError
from sparsedoc.common.files import writing_to

MAX_BYTES = 500 * 10**9  # PubLayNet, the largest set that we know of, has about 100 GB.
MAX_FILES = 2_000_000
MAX_RATIO = 200
RATIO_APPLIES_FROM = 250 * 10**6  # A few blank bitmaps shrink a thousandfold, and do no harm.


def check_limits(path: Path, files: int, unpacked_bytes: int, packed_bytes: int) -> None:
    """Refuses a file that would unpack to too much, or that shrank more than real pages can."""
    if files > MAX_FILES:
        raise InputError(f"{path}: holds more than the limit of {MAX_FILES:,} files")
    if unpacked_bytes > MAX_BYTES:
        raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES / 1e9:,.0f} GB")
    if unpacked_bytes > max(RATIO_APPLIES_FROM, MAX_RATIO * packed_bytes):
        raise InputError(f"{path}: unpacks to more than the limit of {MAX_RATIO} times its own size")


def unpack_once(path: Path, key: object, expected_bytes: int, unpack: Callable[[Path], None]) -> Path:
    """Returns the cache's folder for `key`, which is either complete or absent at any moment.

    Args:
        path: the packed file, for messages.
        key: anything that changes whenever the contents do.
        unpack: fills an empty folder. It is called only if the cache does not hold the folder yet.
    """
    folder = cache_entry("unpacked", key)
    if folder.is_dir():
        return folder
    partial = folder.with_suffix(".partial")
    with writing_to(folder.parent):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):  # Other ranks wait here for the first.
            if folder.is_dir():
                return folder
            shutil.rmtree(partial, ignore_errors=True)  # A process may have been killed halfway.
            if expected_bytes > shutil.disk_usage(folder.parent).free:
                raise InputError(
                    f"{path}: needs {expected_bytes / 1e9:,.1f} GB to unpack, which is more than is free in "
                    f"{folder.parent}. SPARSEDOC_CACHE chooses another folder"
                )
            try:
                partial.mkdir()
                unpack(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder
