"""The output folder, which remembers enough for the same command to go on where it stopped.

`job.jsonl` starts with the model's digest and the options. Each later line records a source, or the
digest of a COCO file that was written.
"""

import hashlib
import itertools
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypedDict

import msgspec

from sparsedoc.batch.journal import add_line, read_lines
from sparsedoc.batch.writers import COCO_FILE, Outputs, coco_of, name_in, safe_name
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.common.files import write_json
from sparsedoc.common.output_folder import OutputFolder

FORMAT_VERSION = 1
_JOURNAL, _DETECTIONS = "job.jsonl", "detections.jsonl"


_Number = Annotated[float, msgspec.Meta(ge=0, lt=1e9)]
_Side = Annotated[float, msgspec.Meta(gt=0, lt=1e9)]


class _SourceLine(TypedDict):
    source: str
    path: str
    digest: str
    name: Annotated[str, msgspec.Meta(pattern=r"^[\w.~-]+$")]


class _Object(TypedDict):
    label: str
    score: _Number
    box: tuple[_Number, _Number, _Number, _Number]


class _PageLine(TypedDict):
    source: str
    page: int
    width: _Side
    height: _Side
    objects: list[_Object]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_output(folder: Path) -> bool:
    """Whether a job made this folder, so that its images are not to be taken for documents."""
    return (folder.parent / _JOURNAL).exists() and folder.name in _earlier_entries(folder.parent)


def _earlier_entries(folder: Path) -> list[str]:
    header = next(read_lines(folder / _JOURNAL), {})
    return [_DETECTIONS, *Outputs.from_header(header).entries()] if "format_version" in header else []


def _whole_lines(journal: Path) -> Iterator[dict[str, Any]]:
    with suppress(InputError):  # --overwrite is the way out of a damaged journal.
        yield from read_lines(journal)


def _remove_pages(folder: Path, names: set[str]) -> None:
    OutputFolder.remove_partial_files(folder)
    for file in list(folder.iterdir()):
        if name_in(file.name) in names:
            file.unlink()
    if not any(folder.iterdir()):
        folder.rmdir()


class PredictionFolder:
    def __init__(self, path: Path, settings: dict[str, Any], outputs: Outputs, overwrite: bool) -> None:
        """
        Args:
            settings: all else that decides a page's result.
        """
        self.path, self.journal, self.detections = path, path / _JOURNAL, path / _DETECTIONS
        self._header = {"format_version": FORMAT_VERSION, **settings, **vars(outputs)}
        self._outputs = outputs
        self._by_source: dict[str, dict[str, str]] = {}
        self._by_path: dict[str, dict[str, str]] = {}
        self._names: set[str] = set()
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
        self._coco_digests: set[str] = set()
        self.done: dict[str, set[int]] = defaultdict(set)
        if overwrite or not self._resume():
            self._start()

    def _resume(self) -> bool:
        if not (self.journal.exists() and self.detections.exists() and self.detections.stat().st_size):
            return False
        lines = read_lines(self.journal)
        earlier = next(lines, {})
        if changed := [name for name, value in self._header.items() if earlier.get(name) != value]:
            raise InputError(
                f"{self.path}: holds predictions that differ in {some_of(changed)}. "
                "Pass --overwrite to replace them, or another --out"
            )
        try:
            for line in lines:
                self._remember(msgspec.convert(line, dict[str, str] if "coco" in line else _SourceLine))
            for page in (msgspec.convert(line, _PageLine) for line in read_lines(self.detections)):
                labels = {item["label"] for item in page["objects"]}
                if page["source"] not in self._by_source or not labels.issubset(earlier["classes"]):
                    raise KeyError(page)
                self.done[page["source"]].add(page["page"])
        except (KeyError, ValueError) as error:
            raise InputError(
                f"{self.path}: its files are damaged; pass --overwrite to start again"
            ) from error
        for name in self._outputs.entries():
            OutputFolder.remove_partial_files(self.path / name)
        return True

    def _start(self) -> None:
        """Deletes what an earlier job wrote, and nothing else."""
        own = _earlier_entries(self.path)
        for name in (_DETECTIONS, *self._outputs.entries()):
            if name not in own and (self.path / name).exists():
                raise InputError(f"{self.path / name}: is not from sparsedoc predict; choose another --out")
        lines, coco = list(_whole_lines(self.journal)), self.path / COCO_FILE
        if COCO_FILE in own and coco.exists() and {"coco": digest(coco)} not in lines:
            raise InputError(f"{coco}: has been edited, so it is kept with its images; choose another --out")
        names = {line["name"] for line in lines if "name" in line}
        for entry in (self.path / name for name in own):
            _remove_pages(entry, names) if entry.is_dir() else entry.unlink(missing_ok=True)
        self.journal.unlink(missing_ok=True)
        add_line(self.journal, self._header)
        self.detections.touch()

    def _remember(self, line: dict[str, str]) -> None:
        if "coco" in line:
            self._coco_digests.add(line["coco"])
        else:
            self._by_source[line["source"]] = self._by_path[line["path"]] = line
            self._names.add(line["name"].casefold())

    def register(self, source: str) -> str:
        """The spelling under which this file's pages are listed: the first that it was given in."""
        path = os.path.abspath(source)  # noqa: PTH100 (resolving would merge links that differ in name)
        try:
            line = {"source": source, "path": path, "digest": digest(Path(path))}
        except OSError as error:
            raise InputError(f"{source}: {error.strerror}") from error
        earlier = self._by_path.get(path) or self._by_source.get(source)
        if earlier and earlier["digest"] == line["digest"]:
            return earlier["source"]
        if earlier and self.done[earlier["source"]]:
            raise InputError(
                f"{source}: has changed since its pages were written to {self.path}; "
                "pass --overwrite, or another --out"
            )
        line["name"] = earlier["name"] if earlier else self._free_name(safe_name(Path(source).stem))
        add_line(self.journal, line)
        self._remember(line)
        return source

    def _free_name(self, stem: str) -> str:
        numbered = (f"{stem}~{number}" for number in self._numbers[stem.casefold()])
        return next(name for name in itertools.chain([stem], numbered) if name.casefold() not in self._names)

    def name_of(self, source: str) -> str:
        """What this source's files are called. No other source shares it."""
        return self._by_source[source]["name"]

    def write_coco(self, classes: list[str], is_outdated: bool) -> None:
        file = self.path / COCO_FILE
        if file.exists() and digest(file) not in self._coco_digests:
            if is_outdated:
                raise InputError(
                    f"{file}: has been edited, so the new pages are not in it; move it and run again"
                )
            return
        write_json(file, coco_of(self._named_lines(), classes, self.path))
        add_line(self.journal, {"coco": digest(file)})

    def _named_lines(self) -> Iterator[tuple[str, dict[str, Any]]]:
        return ((self.name_of(line["source"]), line) for line in read_lines(self.detections))
