"""What every command shares: expected failures become one message and an exit status."""

import io
import os
import signal
import sys
import warnings
from pathlib import Path

import typer

from sparsedoc.common.errors import InputError, StoppedBySignal
from sparsedoc.common.extras import require_detectron2
from sparsedoc.common.messages import show_messages


def new_app(help: str | None = None, no_args_is_help: bool = False) -> typer.Typer:
    """Returns a Typer application with plain help and plain tracebacks."""
    return typer.Typer(
        help=help,
        no_args_is_help=no_args_is_help,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def prepare_process(model: Path) -> None:
    """Makes the process-wide settings that suit running this model, which only a command may make."""
    import cv2

    from sparsedoc.inference.loading import is_exported

    cv2.setNumThreads(1)  # Several pages are in work at once.
    if not is_exported(model):
        require_detectron2(f"{model}: a model that has not been exported")
        from sparsedoc.engine.machine import tune_process

        tune_process()


def run_app(app: typer.Typer) -> None:
    """Runs an application, and turns the failures that a user can put right into one line."""
    if sys.getfilesystemencoding() == "ascii":
        # Python could not open any file whose name is not ASCII.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Class and file names need not fit the locale.
    # Damage and size are reported by file name, and Pillow's own warnings would only repeat that.
    warnings.filterwarnings("ignore", module="PIL")
    show_messages()
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
    except StoppedBySignal as stop:
        print(
            f"Stopped by {signal.Signals(stop.args[0]).name} after saving. Add --resume to go on.",
            file=sys.stderr,
        )
        sys.exit(128 + stop.args[0])
