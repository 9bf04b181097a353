"""`sparsedoc reproduce`: the experiments behind one of the paper's tables."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sparsedoc.cli.options import Settings

Datasets = Annotated[
    list[str] | None, Option(metavar="PATH", help="In place of the paper's. May be repeated.")
]


def reproduce(
    table: Annotated[
        str, Argument(metavar="TABLE", help="6 to 11, or small for three models that suit a CPU.")
    ],
    settings: Settings = None,
    out: Annotated[Path, Option(metavar="DIR", help="Gets the runs and the table.")] = Path("out/paper"),
    train: Datasets = None,
    val: Datasets = None,
    test: Datasets = None,
    minutes: Annotated[float | None, Option(min=0.001, help="A time budget for each model.")] = None,
    num_gpus: Annotated[int, Option(min=0)] = 1,
    print_commands: Annotated[
        bool, Option("--print-commands", help="Print a line for each model; run nothing.")
    ] = False,
) -> None:
    """Train and score what a table of the paper needs, and write it as Markdown, CSV and LaTeX."""
    from sparsedoc.studies.plan import Study
    from sparsedoc.studies.runner import commands, run_study
    from sparsedoc.studies.tables import check_tables_replaceable, write_tables

    study = Study(
        name=table.lower().removeprefix("table"),
        out=out,
        train=train or (),
        val=val or (),
        test=test or (),
        minutes=minutes,
        settings=settings or (),
        num_gpus=num_gpus,
    )
    if print_commands:
        print(*commands(study), sep="\n")
        return
    check_tables_replaceable(study)  # Before days of training, not after them.
    run_study(study)
    print(write_tables(study))
