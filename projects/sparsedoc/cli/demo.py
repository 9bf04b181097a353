"""`sparsedoc demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sparsedoc.extras import require_detectron2


def demo(
    output: Annotated[Path, Option(metavar="DIR", help="An earlier demo there is replaced.")] = Path(
        "out/demo"
    ),
    minutes: Annotated[float, Option(min=0.001, help="How long to train.")] = 3.0,
) -> None:
    """Draw some pages, train the tiny model on them, and show what it finds."""
    require_detectron2()
    from sparsedoc.engine.demo import run_demo

    run_demo(output, minutes)
