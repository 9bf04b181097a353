"""The files of a run, and the rule that a run replaces only what sparsedoc wrote, and only when asked."""

import itertools
import logging
import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from detectron2.config import CfgNode
from detectron2.utils import comm

from sparsedoc.common.errors import InputError
from sparsedoc.common.files import writing_to
from sparsedoc.common.output_folder import LEDGER_NAME, LOCK_NAME, EarlierFiles, OutputFolder
from sparsedoc.engine import earlier_runs
from sparsedoc.engine.earlier_runs import EVENTS_PREFIX
from sparsedoc.evaluation.results import RESULTS_FILE, result_files

logger = logging.getLogger(__name__)


class RunFolder:
    """The output folder of a training run or an evaluation. Making one touches nothing.

    Attributes:
        output: everything is written through this, which keeps the proof of who wrote it.
    """

    def __init__(
        self,
        path: str | Path,
        find_earlier_files: Callable[[Path], EarlierFiles] = earlier_runs.find_earlier_files,
    ) -> None:
        self.path = Path(path)
        self.output = OutputFolder(self.path, find_earlier_files)
        self.model = self.path / "model.safetensors"
        self.checkpoint = self.path / "checkpoint.pth"
        self.results = self.path / RESULTS_FILE
        self.config = self.path / "config.yaml"
        self.metrics = self.path / "metrics.json"
        self.log = self.path / "log.txt"

    def check_can_train(self, *, resume: bool, overwrite: bool) -> None:
        """Refuses a folder in which training would replace the user's files, or a run without being asked."""
        self.output.check_replaceable(self.checkpoint, self.model, self.metrics)
        self.check_can_evaluate()
        # The user may edit a run's config before resuming it; `save_config` keeps their file.
        if not (resume and (self.checkpoint.exists() or self.output.lists(self.config))):
            self.output.check_replaceable(self.config)
        if overwrite or (resume and (self.checkpoint.exists() or not self.results.exists())):
            return
        for file in (self.checkpoint, self.model, self.results):
            if file.exists():
                go_on = "--resume to go on with that run, " if self.checkpoint.exists() else ""
                raise InputError(
                    f"{self.path}: already holds a run's {file.name}. Pass {go_on}--overwrite "
                    "to replace it, or another --output"
                )

    def check_can_evaluate(self) -> None:
        """Refuses a folder in which results or the log would replace the user's files."""
        self.output.check_replaceable(self.log, *result_files(self.path))

    def check_spares_weights(self, weights: Path) -> None:
        """Refuses to start from weights that the new run would itself delete or replace."""
        if any(file.exists() and file.samefile(weights) for file in (self.model, self.checkpoint)):
            raise InputError(
                f"{weights}: holds the starting weights, which a run in {self.path} would replace. "
                "Choose another --output"
            )

    def save_config(self, cfg: CfgNode) -> None:
        """Writes the run's full config. One that the user has edited is first moved aside."""
        text = cfg.dump()
        if os.path.lexists(self.config) and not self.output.owns(self.config):
            aside = self._first_free("config-edited-{}.yaml")
            with writing_to(aside):
                self.config.rename(aside)
            logger.info("%s had been edited, and is kept as %s.", self.config, aside.name)
        self.output.write_text(self.config, text)

    def clear(self) -> None:
        """Deletes the earlier run's files and its evaluations. Any other file stays."""
        for child in self.path.iterdir():
            if re.fullmatch(r"eval-\d+", child.name) and child.is_dir() and not child.is_symlink():
                RunFolder(child)._delete_evaluation()
        self.clear_results()
        self.output.remove([self.checkpoint, self.model, self.metrics, *self.path.glob(f"{EVENTS_PREFIX}*")])

    def clear_results(self) -> None:
        """Deletes the run's scores, report and detections."""
        self.output.remove(result_files(self.path))

    def for_evaluation(self, overwrite: bool) -> "RunFolder":
        """Returns this folder, or a new one inside it if this one holds a training run or results to keep."""
        holds_results = self.output.owns(self.results)
        if self.config.exists() or (holds_results and not overwrite):
            return RunFolder(self._first_free("eval-{}"))
        return self

    def held(self) -> AbstractContextManager[None]:
        """Returns a context that makes the folder and keeps other runs out of it."""
        return self.output.locked() if comm.is_main_process() else nullcontext()

    def _first_free(self, pattern: str) -> Path:
        paths = (self.path / pattern.format(number) for number in itertools.count(1))
        return next(path for path in paths if not os.path.lexists(path))

    def _delete_evaluation(self) -> None:
        files = [self.log, *result_files(self.path)]
        if self.config.exists() or not any(map(self.output.owns, files)):  # It is not an evaluation of ours.
            return
        with self.output.locked():
            self.output.remove(files)
        if not self.output.own_files():
            for name in (LEDGER_NAME, LOCK_NAME, earlier_runs.LOCK_NAME):
                (self.path / name).unlink(missing_ok=True)
            with suppress(OSError):  # It also holds files of the user's.
                self.path.rmdir()
