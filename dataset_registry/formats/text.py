"""Numbers and lines, as the readers of text formats need them."""

import math
import re
from pathlib import Path

from sparsedoc.common.errors import InputError

NOT_UTF8 = "not UTF-8 text; save it as UTF-8"


def number(text: str) -> float:
    """Reads 12, 12.0, "12" or 12,5. Anything else is a ValueError."""
    try:
        value = float(text.strip().strip("\"'").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is not a number")
    return value


def numbers_in(points: str) -> list[float]:
    """Reads a list of points such as "1,2 3,4" or "1,2;3,4" as x, y, x, y."""
    return [number(value) for value in re.findall(r"[^\s,;]+", points)]


def lines_of(path: Path) -> list[str]:
    """Returns the lines that are not blank, without the space around them."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: {NOT_UTF8}") from error
    return [line.strip() for line in text.split("\n") if line.strip()]


def first_line_of(path: Path) -> str:
    """Returns the first line that is not blank, whatever the file's encoding."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return next((line.strip() for line in file if line.strip()), "")
