"""The `sparsedoc` command: argument parsing and printing only. Each command imports what it needs."""

from sparsedoc.cli import data, demo, evaluate, export, predict, profile, reproduce, train
from sparsedoc.cli.application import new_app, run_app
from sparsedoc.cli.options import ACCEPT_SETTINGS

app = new_app(help="Finds tables, figures and other page objects in documents.", no_args_is_help=True)
app.command()(predict.predict)
app.command(context_settings=ACCEPT_SETTINGS)(train.train)
app.command()(export.export)
app.command()(evaluate.evaluate)
app.command()(evaluate.compare)
app.command(context_settings=ACCEPT_SETTINGS)(reproduce.reproduce)
app.add_typer(data.app, name="data")
app.command(context_settings=ACCEPT_SETTINGS)(profile.profile)
app.command()(demo.demo)


def main() -> None:
    """Runs the `sparsedoc` command."""
    run_app(app)


def train_net() -> None:
    """Runs `sparsedoc train` as a program of its own."""
    alone = new_app()
    alone.command(context_settings=ACCEPT_SETTINGS)(train.train)
    run_app(alone)
