"""Writing files so that a crash leaves either the old contents or the new."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sparsedoc.common.errors import InputError

PARTIAL_SUFFIX = ".sparsedoc.partial"


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Names `path` if the disk is full or closed."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` once it is completely on disk.

    It replaces whatever is there. Where a user's files may be, write through `OutputFolder`.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8 text atomically."""
    with atomic_file(path) as file:
        file.write(text.encode())


def write_json(path: Path, content: object) -> None:
    """Writes indented JSON atomically."""
    write_text(path, json_text(content))


def json_text(content: object) -> str:
    """Returns indented JSON that ends with a newline."""
    return json.dumps(content, indent=2, allow_nan=False) + "\n"
