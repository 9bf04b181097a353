"""What the readers of text formats share."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

from dataset_registry.draft import Draft
from dataset_registry.problems import Kind


def number(text: str) -> float:
    """Reads 12, 12.0, "12" and 12,5."""
    try:
        value = float(text.strip().strip("\"'").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is not a number")
    return value


def read_each(draft: Draft, files: Iterable[Path], read: Callable[[Path], None]) -> None:
    """Reads every file, so that one pass finds all the faulty ones. `read` raises ValueError."""
    for path in files:
        draft.inputs.append(str(path))
        try:
            read(path)
        except UnicodeDecodeError:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{path}: not UTF-8 text; save it as UTF-8")
        except (ValueError, OSError) as error:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{path}: {getattr(error, 'strerror', None) or error}")
