"""Failures that the user can put right. The command line prints them without a traceback."""

from collections.abc import Sequence


class InputError(Exception):
    """A file or setting cannot be used. The message names it and gives the cause."""


class StoppedBySignal(Exception):
    """Training saved its state and stopped. The one argument is the signal's number."""


def some_of(items: Sequence[object], limit: int = 3) -> str:
    """Lists the first few items and counts the rest, to keep a message on one line."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def first_line(error: BaseException) -> str:
    """A library's complaint without the advice that often follows it."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
