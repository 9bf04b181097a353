"""The output folder, and the rule that one run never overwrites another unasked."""

import itertools
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from detectron2.utils import comm

from sparsedoc.common.errors import InputError
from sparsedoc.common.output_folder import OutputFolder
from sparsedoc.evaluation.results import saved_evaluations


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.model = self.path / "model.safetensors"
        self.checkpoint = self.path / "checkpoint.pth"
        self.results = self.path / "results.json"
        self.config = self.path / "config.yaml"
        self.metrics = self.path / "metrics.json"
        self.log = self.path / "log.txt"

    def check_is_free(self, resume: bool) -> None:
        if resume and (self.checkpoint.exists() or not self.results.exists()):
            return
        if used := next(
            (file for file in (self.checkpoint, self.model, self.results) if file.exists()), None
        ):
            go_on = "--resume to go on with that run, " if self.checkpoint.exists() else ""
            raise InputError(
                f"{self.path}: already holds a run's {used.name}. Pass {go_on}--overwrite "
                "to replace it, or another --output"
            )

    def clear(self) -> None:
        """Deletes what a run writes, and nothing else."""
        self.clear_results()
        for file in (self.checkpoint, self.model, self.metrics, *self.path.glob("events.out.tfevents.*")):
            file.unlink(missing_ok=True)

    def clear_results(self) -> None:
        for file in (self.results, self.path / "report.html", *saved_evaluations(self.path).values()):
            file.unlink(missing_ok=True)

    def for_evaluation(self, overwrite: bool) -> "RunFolder":
        """This folder, or a new one inside it where results would be replaced. A training run's never are."""
        if not self.config.exists() and (overwrite or not self.results.exists()):
            return self
        return next(
            RunFolder(path) for n in itertools.count(1) if not (path := self.path / f"eval-{n}").exists()
        )

    def held(self) -> AbstractContextManager[None]:
        return OutputFolder(self.path).locked() if comm.is_main_process() else nullcontext()
