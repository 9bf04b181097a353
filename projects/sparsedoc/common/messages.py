"""Plain messages and tables on the terminal."""

import logging
import sys
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

_PREFIXES = {logging.WARNING: "Warning: ", logging.ERROR: "Skipped: "}


class _Terminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar redirects it to print above itself.
        print(_PREFIXES.get(record.levelno, "") + record.getMessage(), file=sys.stderr)


def show_messages(quiet: bool = False) -> None:
    """Prints this project's log messages. `quiet` is for ranks that would only repeat the first."""
    for name in ("sparsedoc", "dataset_registry"):
        logger = logging.getLogger(name)
        logger.handlers = [_Terminal()]
        logger.setLevel(logging.ERROR if quiet else logging.INFO)


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligns the first column left and the others right."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(_aligned(line, widths) for line in lines)


def _aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    pads = [" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)]
    others = (pad + cell for pad, cell in zip(pads[1:], cells[1:], strict=True))
    return "  ".join([cells[0] + pads[0], *others]).rstrip()
