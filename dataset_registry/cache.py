"""Large datasets, kept in a file that every process maps rather than loads."""

import hashlib
import inspect
import json
import logging
import os
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from dataset_registry.dataset import Dataset, Objects, Pages
from dataset_registry.problems import Kind, Problem
from dataset_registry.strings import Strings
from sparsedoc.common.errors import InputError
from sparsedoc.common.files import atomic_file
from sparsedoc.documents.labelled import labelled_page_size

logger = logging.getLogger(__name__)
FEWEST_PAGES = 5000  # Smaller datasets are read in about a second.
_ALIGNMENT = 64


def cache_folder() -> Path:
    """Returns the folder for everything that can be made again from the user's files."""
    return Path(os.environ.get("SPARSEDOC_CACHE") or user_cache_path("sparsedoc"))


def cache_entry(kind: str, key: object) -> Path:
    """Returns the path in the cache that belongs to `key`, in the folder for this kind of content."""
    return cache_folder().resolve() / kind / hashlib.sha256(ascii(key).encode()).hexdigest()[:32]


def cached(key: object, read: Callable[[], tuple[Dataset, list[str]]], is_slow: bool = False) -> Dataset:
    """Returns the cached dataset if nothing that it came from has changed, and otherwise reads it.

    Args:
        read: returns the dataset, and the files and folders that it depends on.
        is_slow: whether even a few pages take long enough to be worth keeping.
    """
    path = cache_entry("datasets", key)
    with ExitStack() as stack:
        with suppress(OSError):  # Other ranks wait here for the first, instead of all parsing at once.
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        if (dataset := _load(path)) is not None:
            return dataset
        began = time.time_ns()
        dataset, inputs = read()
        is_quick = len(dataset) < FEWEST_PAGES and not is_slow
        if is_quick or any(problem.kind.stops_training for problem in dataset.problems):
            return dataset
        try:
            _save(path, dataset, list(dict.fromkeys(inputs)), began)
        except InputError as error:
            logger.warning("%s; going on without a cache. SPARSEDOC_CACHE chooses its folder.", error)
        return _load(path) or dataset


def _state(inputs: Iterable[str]) -> tuple[str, int]:
    """Returns a digest that changes with any input or with our code, and the time from which it is sure."""
    digest = hashlib.sha256()
    settled = 0
    own_files = f"{cache_folder().resolve()}{os.sep}"
    for name in (*inputs, *_source_files()):
        status = os.stat(name)  # noqa: PTH116 (there may be 800,000)
        # No program can set the change time back, so a copy with preserved times is noticed too.
        digest.update(
            b"%d %d %d %d;" % (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        )
        if name.startswith(own_files):  # These were unpacked by this very read, and nothing else writes them.
            continue
        # A second change within one tick of the file system's clock would leave the same times.
        tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
        settled = max(settled, status.st_ctime_ns + tick)
    return digest.hexdigest(), settled


def _source_files() -> list[str]:
    """Returns the code that decides what a dataset holds: the readers, and what measures pages."""
    packages = (Path(__file__).parent, Path(inspect.getfile(labelled_page_size)).parent)
    return sorted(str(file) for package in packages for file in package.rglob("*.py"))


def _save(path: Path, dataset: Dataset, inputs: list[str], began: int) -> None:
    state, settled = _state(inputs)
    if settled > began:
        return
    arrays = []
    for column in (Strings.of(inputs), *dataset.pages, *dataset.objects):
        arrays += [column.content, column.spans] if isinstance(column, Strings) else [column]
    header = {
        "state": state,
        "source": dataset.source,
        "classes": dataset.classes,
        "class_ids": dataset.class_ids,
        "problems": [(kind.name, message) for kind, message in dataset.problems],
        "arrays": [(array.dtype.str, array.shape) for array in arrays],
    }
    with atomic_file(path) as file:
        file.write(json.dumps(header).encode() + b"\n")
        for array in arrays:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


def _load(path: Path) -> Dataset | None:
    """Maps an entry. Returns None unless the entry is whole and nothing that it came from has changed."""
    try:
        with path.open("rb") as file:
            header = json.loads(file.readline())
            position = file.tell()
            content = np.memmap(file, mode="r")
        arrays = []
        for dtype, shape in header["arrays"]:
            position += -position % _ALIGNMENT
            arrays.append(np.ndarray(shape, dtype, content, position))
            position += arrays[-1].nbytes
        inputs, ids, files, documents = (Strings(*arrays[start : start + 2]) for start in (0, 2, 4, 6))
        if _state(inputs)[0] != header["state"]:
            return None
        sizes, spans, boxes, labels, crowds, areas, *outlines = arrays[8:]
        return Dataset(
            header["source"],
            tuple(header["classes"]),
            tuple(header["class_ids"]),
            Pages(ids, files, documents, sizes, spans),
            Objects(boxes, labels, crowds, areas, Strings(*outlines)),
            tuple(Problem(Kind[kind], message) for kind, message in header["problems"]),
        )
    except (OSError, ValueError, TypeError, KeyError):
        return None
