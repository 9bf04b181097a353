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
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=_TABLES)
    names = parser.parse_args().names
    if not set(names) <= set(_TABLES):
        parser.error(f"the tables are {', '.join(_TABLES)}")
    for name in names:
        table = f"{peer.processor()}:\n\n{importlib.import_module(f'benchmarks.{name}').table()}"
        print(table, flush=True)
        before, after = re.split(
            rf"(?<=<!-- {name} -->\n).*\n\n(?:\|.*\n)+", _DOCUMENT.read_text(encoding="utf-8")
        )
        write_text(_DOCUMENT, before + table + after)


if __name__ == "__main__":
    main()
