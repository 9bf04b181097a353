"""`sparsedoc profile`."""

import json
from typing import Annotated

from typer import Option

from sparsedoc.cli.options import Settings
from sparsedoc.common.extras import require_detectron2
from sparsedoc.common.messages import text_table


def profile(
    config_file: Annotated[str, Option(metavar="FILE")],
    settings: Settings = None,
    num_classes: Annotated[int, Option(min=1, help="The paper counts with five.")] = 5,
    repeats: Annotated[int, Option(min=0, help="Timed passes; 0 only counts.")] = 3,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a model's parameters, multiply-adds, latency and peak memory at 1280×800.

    paper_gflops counts only the layers that the paper's counter saw; gflops counts every product.
    """
    require_detectron2()
    from sparsedoc.config import load_config
    from sparsedoc.config.checks import check_config
    from sparsedoc.engine.machine import tune_process
    from sparsedoc.engine.profiling import profile_model

    cfg = load_config(config_file, settings or ())
    check_config(cfg)
    tune_process()
    figures = profile_model(cfg, num_classes, repeats)
    if as_json:
        print(json.dumps(figures))
        return
    rows = [(name, value if isinstance(value, str) else f"{value:,}") for name, value in figures.items()]
    print(text_table([config_file, ""], rows))
