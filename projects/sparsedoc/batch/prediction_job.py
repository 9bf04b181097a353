"""A prediction job from start to end."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from sparsedoc.batch.folder import PredictionFolder, digest, is_output
from sparsedoc.batch.journal import add_line
from sparsedoc.batch.worker import Outcome, Task, Worker
from sparsedoc.batch.writers import Outputs
from sparsedoc.common.errors import InputError, counted
from sparsedoc.common.extras import require_extra
from sparsedoc.common.output_folder import OutputFolder
from sparsedoc.documents.finding import PageRanges, find_files, open_document
from sparsedoc.inference.detector import Detector, PageOf
from sparsedoc.inference.loading import Machine, load_runtime
from sparsedoc.inference.selection import Selection, Threshold

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PredictionJob:
    inputs: Sequence[str]
    model: Path
    out: Path
    pages: PageRanges = field(default_factory=PageRanges)
    password: str | None = field(default=None, repr=False)
    classes: Sequence[str] | None = None
    threshold: Threshold = None
    outputs: Outputs = field(default_factory=Outputs)
    machine: Machine = field(default_factory=Machine)
    ray: str | None = None
    overwrite: bool = False


@dataclass
class Tally:
    pages: int = 0
    objects: int = 0
    earlier_pages: int = 0
    failures: int = 0

    def fail(self, error: InputError) -> None:
        logger.error("%s", error)
        self.failures += 1


def predict(job: PredictionJob) -> Tally:
    """Reports each file or page that cannot be read, and goes on."""
    start, tally = time.monotonic(), Tally()
    if job.ray:
        require_extra("ray", "--ray")
    files = _files(job)
    if job.overwrite and job.out.exists():
        _check_any_opens(files, job.password)
    detector = Detector(load_runtime(job.model, job.machine))
    selection = Selection.of(detector.runtime.card, job.classes, job.threshold)
    classes = [selection.classes[label] for label in selection.wanted]
    settings = {"model": digest(job.model), "classes": classes, "thresholds": selection.thresholds}
    with OutputFolder(job.out).locked():
        folder = PredictionFolder(job.out, settings, job.outputs, job.overwrite)
        worker, tasks = Worker(selection, job.outputs, job.out.absolute()), _tasks(job, files, folder, tally)
        if job.ray:
            from sparsedoc.batch.cluster import run_on_ray  # Slow to import.

            outcomes = run_on_ray(job.ray, worker, job.model, job.machine, tasks)
        else:
            outcomes = worker.run(detector, tasks)
        _record(outcomes, folder, tally)
        if not (tally.pages or tally.earlier_pages or tally.failures):
            raise InputError("no document has any of the pages that --pages names")
        if job.outputs.coco:
            folder.write_coco(classes, is_outdated=tally.pages > 0)
    logger.info(
        "%s: %s on %s in %.1f s (%s)%s",
        folder.detections,
        counted(tally.objects, "object"),
        counted(tally.pages, "page"),
        time.monotonic() - start,
        "Ray" if job.ray else detector.runtime.description,
        f", after {tally.earlier_pages:,} that were already done" if tally.earlier_pages else "",
    )
    return tally


def _files(job: PredictionJob) -> list[str]:
    for given in map(Path, job.inputs):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
        if (
            job.overwrite
            and any(map(is_output, (given.resolve(), *given.resolve().parents)))
            and given.resolve().is_relative_to(job.out.resolve())
        ):
            raise InputError(f"{given}: is among what --overwrite deletes; choose another --out")
    return [file for given in job.inputs for file in find_files(given, skip=is_output)]


def _check_any_opens(files: Sequence[str], password: str | None) -> None:
    """So that a mistyped password does not cost the earlier results."""
    for file in files:
        try:
            open_document(file, password).page_count()
            return
        except InputError:
            if file is files[-1]:
                raise


def _tasks(
    job: PredictionJob, files: Sequence[str], folder: PredictionFolder, tally: Tally
) -> Iterator[Task]:
    seen = set()
    for index, file in enumerate(files):
        try:
            source = folder.register(file)
            if source in seen:
                continue
            seen.add(source)
            document = open_document(file, job.password)
            wanted = job.pages.within(document.page_count())
        except InputError as error:
            tally.fail(error)
            continue
        document.source = source
        numbers = [number for number in wanted if number not in folder.done.get(source, ())]
        tally.earlier_pages += len(wanted) - len(numbers)
        for position, number in enumerate(numbers, 1):
            yield Task(
                PageOf(document, number),
                folder.name_of(source),
                (index + position / len(numbers)) / len(files),
            )


def _record(outcomes: Iterable[Outcome], folder: PredictionFolder, tally: Tally) -> None:
    console = Console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        row = bar.add_task("", total=1)
        for result, progress in outcomes:
            if isinstance(result, InputError):
                tally.fail(result)
            else:
                add_line(folder.detections, result)
                tally.pages += 1
                tally.objects += len(result["objects"])
            bar.update(row, completed=progress, description=f"{tally.pages:,} pages")
