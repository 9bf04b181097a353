"""The tables of docs/benchmarks.md, as Markdown."""

from collections.abc import Iterable, Sequence


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """Returns a table whose first `text_columns` columns are aligned left, and the others right."""
    rule = "|---" * text_columns + "|--:" * (len(header) - text_columns) + "|\n"
    first, *rest = (f"| {' | '.join(row)} |\n" for row in (header, *rows))
    return first + rule + "".join(rest)
