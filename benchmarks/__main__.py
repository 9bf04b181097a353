"""Measures the timing tables of docs/benchmarks.md again, and puts them in place.

./run python -m benchmarks [speed] [prediction] [interfaces]
"""

import argparse
import importlib
import re

from benchmarks import peer
from sparsedoc.common.files import write_text

_DOCUMENT = peer.ROOT / "docs" / "benchmarks.md"
_TABLES = ("speed", "prediction", "interfaces")


def main() -> None:
    """Measures the tables that the command line names, or all of them."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=_TABLES)
    names = parser.parse_args().names
    if not set(names) <= set(_TABLES):
        parser.error(f"the tables are {', '.join(_TABLES)}")
    for name in names:
        module = importlib.import_module(f"benchmarks.{name}")
        table = f"{peer.processor()}:\n\n{module.table()}"
        print(table, flush=True)
        _replace_table(name, table)


def _replace_table(name: str, table: str) -> None:
    """Replaces what follows the comment `<!-- name -->`: a line about the machine, and a table."""
    old_table = rf"(?<=<!-- {name} -->\n).*\n\n(?:\|.*\n)+"
    before, after = re.split(old_table, _DOCUMENT.read_text(encoding="utf-8"))
    write_text(_DOCUMENT, before + table + after)


if __name__ == "__main__":
    main()
