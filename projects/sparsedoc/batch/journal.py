"""`job.jsonl`, and JSON Lines that only grow, so that a kill costs at most the line being written.

The journal starts with a header of the job's settings. Each later line records a source.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sparsedoc.common.errors import check_format_version
from sparsedoc.common.files import writing_to
from sparsedoc.documents.document import DEFAULT_DPI

FORMAT_VERSION = 1
JOURNAL_FILE = "job.jsonl"
DETECTIONS_FILE = "detections.jsonl"
_LONGEST_HEADER = 2**22


@dataclass(frozen=True)
class JobHeader:
    """All that decides a page's result and files, besides the page itself.

    A field that is added here needs a default, which is what the folders that were written before it get.
    """

    model: str  # the digest of its file
    classes: list[str]
    thresholds: list[float]
    formats: frozenset[str] = frozenset()  # Stored as a true entry for each.
    margin: float = 0.0
    dpi: float = DEFAULT_DPI
    bare: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Returns the journal's first line."""
        settings = {name: value for name, value in asdict(self).items() if name != "formats"}
        return {"format_version": FORMAT_VERSION, **settings, **dict.fromkeys(sorted(self.formats), True)}

    def differences(self, other: "JobHeader") -> list[str]:
        """Returns the names of the settings and formats in which two jobs differ."""
        own = self.to_dict()
        theirs = other.to_dict()
        return [name for name in own | theirs if own.get(name) != theirs.get(name)]


_SETTINGS = {field.name for field in fields(JobHeader)}


@dataclass(frozen=True)
class SourceLine:
    """An input file, and what its pages' files are called."""

    source: str  # as the user spelled it
    path: str
    digest: str
    name: Annotated[str, msgspec.Meta(pattern=r"^[\w.~-]+$")]
    earlier: bool = False  # It belongs to an earlier job, whose files were kept.


def read_header(journal: Path) -> JobHeader | None:
    """Returns the header of a journal, or None if the file is absent or is not one. It changes nothing."""
    try:
        with journal.open("rb") as file:
            stored = msgspec.convert(json.loads(file.readline(_LONGEST_HEADER)), dict)
        formats = [name for name, value in stored.items() if value is True and name not in _SETTINGS]
        header = msgspec.convert(stored | {"formats": formats}, JobHeader)
        version = msgspec.convert(stored.get("format_version"), int)
    except (OSError, ValueError, RecursionError):
        return None
    check_format_version(journal, version, FORMAT_VERSION)
    return header


def read_sources(journal: Path) -> Iterator[SourceLine]:
    """Yields the sources of a journal. A damaged line raises `ValueError` or `RecursionError`."""
    for line in whole_lines(journal):
        stored = msgspec.convert(json.loads(line), dict)
        if not stored.keys() & {"format_version", "coco"}:
            yield msgspec.convert(stored, SourceLine)


def whole_lines(path: Path) -> Iterator[bytes]:
    """Yields the lines that are not blank, leaving out a last one that a kill cut short."""
    with path.open("rb") as file:
        yield from (line for line in file if line.endswith(b"\n") and line.strip())


def drop_cut_line(path: Path) -> None:
    """Removes a last line that a kill cut short. The caller has made sure that the file is ours."""
    with path.open("rb") as file:
        whole = sum(len(line) for line in file if line.endswith(b"\n"))
    if whole < path.stat().st_size:
        with writing_to(path):
            os.truncate(path, whole)


def encode_line(content: dict[str, Any]) -> bytes:
    """Returns a line of JSON, with its newline."""
    return json.dumps(content).encode() + b"\n"


def add_line(path: Path, content: dict[str, Any]) -> None:
    """Appends a line of JSON."""
    with writing_to(path), path.open("ab") as file:
        file.write(encode_line(content))
