"""What the user sees of a run: the log, the progress bar, TensorBoard and `metrics.json`."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from detectron2.engine import HookBase
from detectron2.utils import comm
from detectron2.utils.events import JSONWriter, TensorboardXWriter
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from sparsedoc.common.files import writing_to
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.trainer import Trainer

logger = logging.getLogger(__name__)
_WRITE_PERIOD = 20  # steps
_LINE_PERIOD = 30  # seconds between lines, where there is no terminal to draw a bar on


@contextmanager
def logging_to(folder: RunFolder) -> Iterator[None]:
    if not comm.is_main_process():
        yield
        return
    handler = logging.FileHandler(folder.log, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    # On a full disk, the message that matters is the one from saving the run.
    handler.handleError = lambda record: None  # type: ignore[method-assign]
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        with suppress(OSError):
            handler.close()


class Reporting(HookBase):
    """For the main process only."""

    trainer: Trainer

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder.path
        self._writers = [JSONWriter(str(folder.metrics)), TensorboardXWriter(str(folder.path))]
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
        self._began_at, self._began_from = time.monotonic(), self.trainer.progress
        self._last_line = -float("inf")
        self._bar.start()

    def after_step(self) -> None:
        trainer, now = self.trainer, time.monotonic()
        validated = trainer.storage.latest().get("validation/AP", (0, -1))[1] == trainer.storage.iter
        if trainer.iter % _WRITE_PERIOD == 0 or validated or trainer.stop_signal:
            with writing_to(self._folder):
                for writer in self._writers:
                    writer.write()
        left = (
            (now - self._began_at) * (1 - trainer.progress) / max(trainer.progress - self._began_from, 1e-9)
        )
        status = (
            f"step {trainer.iter}, epoch {trainer.iter / trainer.pages.order.steps_per_epoch:.1f}, "
            f"loss {trainer.storage.history('total_loss').median(_WRITE_PERIOD):.2f}, "
            f"{timedelta(seconds=round(left))} left"
        )
        self._bar.update(self._task, completed=trainer.progress, description=status)
        if self._bar.disable and now - self._last_line >= _LINE_PERIOD:
            logger.info("%3.0f%%  %s", 100 * trainer.progress, status)
            self._last_line = now

    def after_train(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
        for writer in self._writers:
            with suppress(OSError):  # It would hide the error that ended the run.
                writer.close()
