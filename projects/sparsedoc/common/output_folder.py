"""The one rule for output: sparsedoc replaces or deletes only files that it can prove it wrote.

The proof is a ledger in the output folder, with a line for each file that was written there. Its
format is described in docs/output-folders.md.
"""

import hashlib
import json
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal, NamedTuple

import msgspec
from filelock import FileLock, Timeout

from sparsedoc.common.errors import InputError, check_format_version
from sparsedoc.common.files import PARTIAL_SUFFIX, atomic_file, file_digest, json_text, writing_to

FORMAT_VERSION = 1
LEDGER_NAME = ".sparsedoc.jsonl"
LOCK_NAME = ".sparsedoc.lock"
_LONGEST_FIRST_LINE = 4096


class _Entry(msgspec.Struct):
    """A line of the ledger. A log grows, so its digest is of its first line, or empty until it has one."""

    format_version: int
    file: str
    kind: Literal["file", "log"]
    sha256: str


class EarlierFiles(NamedTuple):
    """What a release without a ledger wrote in a folder, as recognised from the files' contents."""

    files: Iterable[Path] = ()
    logs: Iterable[Path] = ()


class OutputFolder:
    """A folder that a command writes to, and that may hold the user's own files too.

    Making one touches nothing. Methods take a file's path as `folder.path / name`.
    """

    def __init__(self, path: str | Path, find_earlier_files: Callable[[Path], EarlierFiles] | None = None):
        """
        Args:
            find_earlier_files: recognises this command's files in a folder that has no ledger.
        """
        self.path = Path(path)
        self._ledger = self.path / LEDGER_NAME
        self._find_earlier_files = find_earlier_files
        self._entries: dict[str, list[_Entry]] | None = None  # A job in a new folder never needs them.
        self._mutex = threading.RLock()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder, and keeps other runs out of it for the duration."""
        lock = FileLock(self.path / LOCK_NAME, timeout=0)
        with writing_to(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise InputError(f"{self.path}: another run is writing to this folder") from None
        try:
            self._entries = None
            self._start_ledger()
            self.remove_partial_files(self.path)
            yield
        finally:
            lock.release()

    def owns(self, file: Path) -> bool:
        """Whether sparsedoc wrote this file, and nobody has changed it since."""
        if file.is_symlink() or not file.is_file():
            return False
        if self._matches_ledger(file):
            return True
        self._entries = None  # Another `OutputFolder` may have written it since the ledger was read.
        return self._matches_ledger(file)

    def lists(self, file: Path) -> bool:
        """Whether sparsedoc once wrote a file of this name, whatever has become of it."""
        return self._name_of(file) in self._read_entries()

    def lists_any_in(self, subfolder: Path) -> bool:
        """Whether sparsedoc once wrote a file in this subfolder."""
        prefix = f"{self._name_of(subfolder)}/"
        return any(name.startswith(prefix) for name in self._read_entries())

    def own_files(self) -> list[Path]:
        """Returns every file that `owns` holds for, in the order of their writing."""
        self._entries = None
        files = (self.path / name for name in self._read_entries())
        return [
            file for file in files if file.is_file() and not file.is_symlink() and self._matches_ledger(file)
        ]

    def check_replaceable(self, *files: Path) -> None:
        """Raises an `InputError` that names the first of these files that exists and is not ours."""
        for file in files:
            if os.path.lexists(file) and not self.owns(file):
                cause = "has been edited" if self.lists(file) else "was not written by sparsedoc"
                raise InputError(f"{file}: {cause}, so it is kept. Move it, or choose another output folder")

    @contextmanager
    def open(self, file: Path) -> Iterator[BinaryIO]:
        """Yields a file that atomically becomes `file`, which must be absent or ours."""
        self.check_replaceable(file)
        with atomic_file(file) as partial:
            yield partial
            partial.seek(0)
            digest = hashlib.file_digest(partial, "sha256").hexdigest()  # type: ignore[call-overload]
            # Before the rename, so that a kill never leaves a file without its proof.
            self._record(file, "file", digest)

    def write_bytes(self, file: Path, content: bytes) -> None:
        """Writes `file` as `open` does."""
        with self.open(file) as opened:
            opened.write(content)

    def write_text(self, file: Path, text: str) -> None:
        """Writes UTF-8 text as `open` does."""
        self.write_bytes(file, text.encode())

    def write_json(self, file: Path, content: object) -> None:
        """Writes indented JSON as `open` does."""
        self.write_text(file, json_text(content))

    @contextmanager
    def appending_to(self, log: Path) -> Iterator[None]:
        """Claims a file that the caller appends to for the duration. It must be absent or ours."""
        self.check_replaceable(log)
        self.adopt(log, "log")
        try:
            yield
        finally:
            with suppress(InputError):  # A full disk must not hide the error that ended the work.
                if _first_line_digest(log):
                    self.adopt(log, "log")
                else:  # Its name alone must not vouch for whatever is put there later.
                    self._record(log, "file", file_digest(log) if log.exists() else "")

    def adopt(self, file: Path, kind: Literal["file", "log"] = "file") -> None:
        """Records as ours a file that a library wrote for us, or that the caller knows by its contents."""
        self._record(file, kind, file_digest(file) if kind == "file" else _first_line_digest(file))

    def remove(self, files: Iterable[Path]) -> None:
        """Deletes those of the files that are ours, and the subfolders that this leaves empty."""
        emptied: set[Path] = set()
        for file in files:
            if self.owns(file):
                with writing_to(file):
                    file.unlink()
                emptied.update(self.path / parent for parent in file.relative_to(self.path).parents[:-1])
        for folder in sorted(emptied, reverse=True):
            self.remove_partial_files(folder)
            with suppress(OSError):  # It holds other files.
                folder.rmdir()
        self._forget_deleted_files()

    @staticmethod
    def remove_partial_files(folder: Path) -> None:
        """Clears away what killed writers left. Nobody else may be writing to the folder."""
        for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
            partial.unlink()

    def _name_of(self, file: Path) -> str:
        return file.relative_to(self.path).as_posix()

    def _matches_ledger(self, file: Path) -> bool:
        entries = self._read_entries().get(self._name_of(file))
        if not entries:
            return False
        if entries[-1].kind == "log":
            return not file.stat().st_size or entries[-1].sha256 in ("", _first_line_digest(file))
        return file_digest(file) in {entry.sha256 for entry in entries}

    def _read_entries(self) -> dict[str, list[_Entry]]:
        with self._mutex:
            if self._entries is None:
                entries = defaultdict(list)
                for entry in self._stored_entries() if self._ledger.exists() else self._earlier_entries():
                    entries[entry.file].append(entry)
                self._entries = dict(entries)
            return self._entries

    def _stored_entries(self) -> Iterator[_Entry]:
        with self._ledger.open("rb") as lines:
            for line in lines:
                try:
                    entry = msgspec.convert(json.loads(line), _Entry)
                except (ValueError, RecursionError):  # A kill cut it short, so its file was never written.
                    continue
                check_format_version(self._ledger, entry.format_version, FORMAT_VERSION)
                name = PurePosixPath(entry.file)
                if not name.is_absolute() and ".." not in name.parts:
                    yield entry

    def _earlier_entries(self) -> Iterator[_Entry]:
        if self._find_earlier_files is None or not self.path.is_dir():
            return
        earlier = self._find_earlier_files(self.path)
        for file in filter(Path.is_file, earlier.files):
            yield _Entry(FORMAT_VERSION, self._name_of(file), "file", file_digest(file))
        for log in filter(Path.is_file, earlier.logs):
            yield _Entry(FORMAT_VERSION, self._name_of(log), "log", _first_line_digest(log))

    def _start_ledger(self) -> None:
        if not self._ledger.exists() and (entries := list(self._earlier_entries())):
            self._write_ledger(entries)

    def _forget_deleted_files(self) -> None:
        """Keeps the ledger short, and a deleted log's name from vouching for a later file."""
        with self._mutex:
            if self._ledger.exists():
                self._write_ledger(
                    [entry for entry in self._stored_entries() if (self.path / entry.file).exists()]
                )

    def _write_ledger(self, entries: Iterable[_Entry]) -> None:
        with atomic_file(self._ledger) as file:
            file.writelines(map(_line_of, entries))
        self._entries = None

    def _record(self, file: Path, kind: Literal["file", "log"], digest: str) -> None:
        entry = _Entry(FORMAT_VERSION, self._name_of(file), kind, digest)
        with self._mutex, writing_to(file):
            self._start_ledger()
            with self._ledger.open("ab") as ledger:
                ledger.write(_line_of(entry))
            if self._entries is not None:
                self._entries.setdefault(entry.file, []).append(entry)


def check_file_replaceable(file: Path, overwrite: bool, is_ours: Callable[[Path], bool]) -> None:
    """The same rule for a command that writes one file, where a ledger beside it would be litter.

    Args:
        is_ours: tells from an existing file's contents whether sparsedoc wrote it.
    """
    if not os.path.lexists(file):
        return
    if file.is_symlink() or not file.is_file() or not is_ours(file):
        raise InputError(
            f"{file}: was not written by sparsedoc, so it is kept. Move it, or choose another name"
        )
    if not overwrite:
        raise InputError(f"{file}: already exists; pass --overwrite to replace it")


def _line_of(entry: _Entry) -> bytes:
    # The newline comes first, so that a line that was cut short does not spoil the next.
    # Python's own encoder also takes names that are not valid Unicode.
    return b"\n" + json.dumps(msgspec.structs.asdict(entry)).encode()


def _first_line_digest(log: Path) -> str:
    if not log.exists():
        return ""
    with log.open("rb") as file:
        line = file.readline(_LONGEST_FIRST_LINE)
    is_whole = line.endswith(b"\n") or len(line) == _LONGEST_FIRST_LINE
    return hashlib.sha256(line).hexdigest() if is_whole else ""
