"""The work on pages, which is the same in this process and on a cluster."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sparsedoc.batch.writers import Outputs
from sparsedoc.common.errors import InputError
from sparsedoc.common.parallel import prefetch_map
from sparsedoc.inference.detector import Detector, PageOf
from sparsedoc.inference.page import Page
from sparsedoc.inference.selection import Selection


class Task(NamedTuple):
    page: PageOf
    name: str  # see `PredictionFolder.name_of`
    progress: float  # the share of the job that ends with this page


class Outcome(NamedTuple):
    result: dict[str, Any] | InputError  # the page's line, once its other files are written
    progress: float


@dataclass(frozen=True)
class Worker:
    selection: Selection
    outputs: Outputs
    folder: Path

    def run(self, detector: Detector, tasks: Iterable[Task]) -> Iterator[Outcome]:
        tasks, wanted = itertools.tee(tasks)
        pages = detector.detect((task.page for task in wanted), self.selection)
        threads = detector.runtime.streams + 1 if self.outputs.entries() else 0
        return prefetch_map(lambda pair: self._finish(*pair), zip(pages, tasks, strict=True), threads)

    def _finish(self, page: Page | InputError, task: Task) -> Outcome:
        if isinstance(page, InputError):
            return Outcome(page, task.progress)
        return Outcome(self.outputs.write(page, task.name, self.folder), task.progress)
