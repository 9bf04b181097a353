"""`sparsedoc demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sparsedoc.common.extras import require_detectron2, require_extra

_OUTPUT = Path("out/demo")


def demo(
    output: Annotated[Path, Option(metavar="DIR", help="An earlier demo there is replaced.")] = _OUTPUT,
    minutes: Annotated[float, Option(min=0.001, help="How long to train.")] = 1.75,
) -> None:
    """Run the starter model on a PDF, teach it a new class, and show before and after."""
    require_detectron2()
    require_extra("generate", "the demo")
    from sparsedoc.engine.demo import run_demo

    run_demo(output, minutes)
