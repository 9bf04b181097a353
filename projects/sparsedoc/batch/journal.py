"""JSON Lines that only grow, so that a kill costs at most the line being written."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sparsedoc.common.errors import InputError
from sparsedoc.common.files import writing_to


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """The whole lines. One that a kill cut short is removed from the file."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                os.truncate(path, file.tell() - len(line))
            elif line.strip():
                try:
                    yield dict(json.loads(line))
                except (ValueError, TypeError, RecursionError) as error:
                    raise InputError(
                        f"{path}: line {number} is damaged; pass --overwrite to start again"
                    ) from error


def add_line(path: Path, content: dict[str, Any]) -> None:
    with writing_to(path), path.open("a") as file:
        file.write(json.dumps(content) + "\n")
