"""What the readers of text formats share."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import track

from dataset_registry.draft import Draft
from dataset_registry.problems import Kind
from dataset_registry.source import Source, files_in, folders_under
from sparsedoc.common.errors import InputError

_WORTH_A_BAR = 5000
NOT_UTF8 = "not UTF-8 text; save it as UTF-8"


def number(text: str) -> float:
    """Reads 12, 12.0, "12" and 12,5."""
    try:
        value = float(text.strip().strip("\"'").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is not a number")
    return value


def read_each(draft: Draft, files: Sequence[Path], read: Callable[[Path], None]) -> None:
    """Reads every file, so that one pass finds all the faulty ones. `read` raises ValueError."""
    console = Console(stderr=True)
    quiet = len(files) < _WORTH_A_BAR or not console.is_terminal
    for path in track(files, "Reading annotations", console=console, transient=True, disable=quiet):
        draft.inputs.append(str(path))
        try:
            read(path)
        except UnicodeDecodeError:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{path}: {NOT_UTF8}")
        except (ValueError, OSError) as error:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{path}: {getattr(error, 'strerror', None) or error}")


def lines_of(path: Path) -> list[str]:
    """The lines that are not blank, without the space around them."""
    try:
        return [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: {NOT_UTF8}") from error


def first_line_of(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return next((line.strip() for line in file if line.strip()), "")


def page_files(draft: Draft, source: Source, suffix: str) -> list[Path]:
    """The annotation files of a format that has one for each page."""
    if source.path.is_file():
        return [source.path]
    folders = list(folders_under(source.path))
    draft.inputs += map(str, folders)
    files = [(folder, name) for folder in folders for name in files_in(folder, suffix)]
    if source.listing is not None:
        by_stem = {name[: -len(suffix)]: (folder, name) for folder, name in files}
        stems = (
            line[: -len(suffix)] if line.lower().endswith(suffix) else line
            for line in lines_of(source.listing)
        )
        files = [by_stem.get(stem, (source.path, stem + suffix)) for stem in stems]
    return [folder / name for folder, name in files]
