"""The `sparsedoc` command: argument parsing and printing only. Each command imports what it needs."""

from sparsedoc.cli import data, demo, train
from sparsedoc.cli.running import new_app, run_app

app = new_app(help="Finds tables, figures and other page objects in documents.", no_args_is_help=True)
app.command(context_settings=train.ACCEPT_SETTINGS)(train.train)
app.add_typer(data.app, name="data")
app.command()(demo.demo)


def main() -> None:
    run_app(app)


def train_net() -> None:
    """`sparsedoc train` as a program of its own."""
    alone = new_app()
    alone.command(context_settings=train.ACCEPT_SETTINGS)(train.train)
    run_app(alone)
