"""The work on pages, which is the same in this process and on a cluster."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sparsedoc.common.errors import InputError
from sparsedoc.common.parallel import prefetch_map
from sparsedoc.documents.document import PageRef
from sparsedoc.pipeline.pipeline import Pipeline
from sparsedoc.writers.outputs import Outputs


class Task(NamedTuple):
    """A page that is still to be done."""

    page: PageRef
    name: str  # What the files of its document are called.
    progress: float  # The share of the job that ends with this page.


class Outcome(NamedTuple):
    """What has become of a task."""

    result: dict[str, Any] | InputError  # The page's line of `detections.jsonl`, or why it has none.
    files: dict[str, bytes]  # By their paths within the output folder.
    progress: float


@dataclass(frozen=True)
class Worker:
    """Takes pages through the pipeline and the writers. It writes nothing itself."""

    pipeline: Pipeline
    outputs: Outputs

    def run(self, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        """Yields an outcome for each task, in order. A page that cannot be read does not stop the rest."""
        return prefetch_map(self._outcome, tasks, self.pipeline.pages_in_flight)

    def _outcome(self, task: Task) -> Outcome:
        try:
            page, files = self.outputs.encode(self.pipeline.process(task.page), task.name)
        except InputError as error:
            return Outcome(error, {}, task.progress)
        return Outcome(page.to_dict(), files, task.progress)
