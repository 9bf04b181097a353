"""Writing files so that a crash leaves either the old contents or the new."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from sparsedoc.errors import InputError


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Names `path` if the disk is full or closed."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` once it is completely on disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode())


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def remove_partial_files(folder: Path) -> None:
    """Clears away what killed writers left. Nobody else may be writing to the folder."""
    for partial in folder.glob(".*.partial"):
        partial.unlink()


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other runs out of it for the duration."""
    lock = FileLock(folder / ".lock", timeout=0)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"{folder}: another run is writing to this folder") from None
    try:
        remove_partial_files(folder)
        yield
    finally:
        lock.release()
