"""Failures that the user can put right. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable, Sequence


class InputError(Exception):
    """A file or setting cannot be used. The message names it and gives the cause."""


class StoppedBySignal(Exception):
    """Training saved its state and stopped. The one argument is the signal's number."""


def check_format_version(path: object, stored: int, known: int) -> None:
    """Refuses a file that a later release wrote in a format that this one does not know."""
    if stored > known:
        raise InputError(f"{path}: has format version {stored}; upgrade sparsedoc to read it")


def some_of(items: Sequence[object], limit: int = 3) -> str:
    """Lists the first few items and counts the rest, to keep a message on one line."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def first_line(error: BaseException) -> str:
    """Returns a library's complaint without the advice that often follows it."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Returns the end of a message about a mistyped name, which is empty if nothing is close."""
    spellings = {name.lower(): name for name in known}
    close = difflib.get_close_matches(wrong.lower(), spellings, n=1)
    return f"; did you mean {spellings[close[0]]}?" if close else ""


def counted(count: int, noun: str) -> str:
    """Returns "1 page" or "2,000 pages"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
