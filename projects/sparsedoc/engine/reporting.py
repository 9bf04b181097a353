"""What the user sees of a run: the log, the progress bar, TensorBoard and `metrics.json`."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta

from detectron2.engine import HookBase
from detectron2.utils import comm
from detectron2.utils.events import EventWriter, JSONWriter
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from sparsedoc.common.files import writing_to
from sparsedoc.engine.earlier_runs import EVENTS_PREFIX
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.tensorboard_writer import TensorBoardWriter
from sparsedoc.engine.trainer import Trainer

logger = logging.getLogger(__name__)
_WRITE_PERIOD = 20  # steps
_LINE_PERIOD = 30  # seconds between lines, where there is no terminal to draw a bar on


class _LogFileHandler(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Stays silent. On a full disk, the message that matters is the one from saving the run."""


@contextmanager
def logging_to(folder: RunFolder) -> Iterator[None]:
    """Appends the main process's messages to the folder's log for the duration."""
    if not comm.is_main_process():
        yield
        return
    with folder.output.appending_to(folder.log):
        with writing_to(folder.log):
            handler = _LogFileHandler(folder.log, encoding="utf-8", errors="backslashreplace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger().addHandler(handler)
        try:
            yield
        finally:
            logging.getLogger().removeHandler(handler)
            with suppress(OSError):
                handler.close()


class Reporting(HookBase):
    """Shows progress and records losses and scores. It is for the main process only."""

    trainer: Trainer

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._open_files = ExitStack()
        self._writers: list[EventWriter] = []
        console = Console(stderr=True)
        self._bar = Progress(
            BarColumn(20),
            TaskProgressColumn(),
            "{task.description}",
            console=console,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("", total=1)

    def before_train(self) -> None:
        """Opens the files and shows the bar."""
        folder = self._folder
        events = folder.path / f"{EVENTS_PREFIX}{time.time():.6f}.sparsedoc"
        for file in (folder.metrics, events):
            self._open_files.enter_context(folder.output.appending_to(file))
        with writing_to(folder.path):
            self._writers.append(JSONWriter(str(folder.metrics), _WRITE_PERIOD))
            self._writers.append(TensorBoardWriter(events, _WRITE_PERIOD))
        self._began_at = time.monotonic()
        self._progress_at_start = self.trainer.progress
        self._last_line = -float("inf")
        self._bar.start()

    def after_step(self) -> None:
        """Writes the figures every few steps and after a validation, and updates the progress shown."""
        trainer = self.trainer
        _, validated_at = trainer.storage.latest().get("validation/AP", (0, -1))
        if trainer.iter % _WRITE_PERIOD == 0 or validated_at == trainer.storage.iter or trainer.stop_signal:
            with writing_to(self._folder.path):
                for writer in self._writers:
                    writer.write()
        self._show_progress()

    def after_train(self) -> None:
        """Closes the bar and the files, however the run ended."""
        if not self._bar.disable:
            self._bar.stop()
        for writer in self._writers:
            with suppress(OSError):  # It would hide the error that ended the run.
                writer.close()
        self._open_files.close()

    def _show_progress(self) -> None:
        trainer = self.trainer
        now = time.monotonic()
        done_since_start = max(trainer.progress - self._progress_at_start, 1e-9)
        seconds_left = (now - self._began_at) * (1 - trainer.progress) / done_since_start
        status = (
            f"step {trainer.iter}, epoch {trainer.iter / trainer.pages.order.steps_per_epoch:.1f}, "
            f"loss {trainer.storage.history('total_loss').median(_WRITE_PERIOD):.2f}, "
            f"{timedelta(seconds=round(seconds_left))} left"
        )
        self._bar.update(self._task, completed=trainer.progress, description=status)
        if self._bar.disable and now - self._last_line >= _LINE_PERIOD:
            logger.info("%3.0f%%  %s", 100 * trainer.progress, status)
            self._last_line = now
