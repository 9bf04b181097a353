"""A prediction job from start to end."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from sparsedoc.batch.journal import DETECTIONS_FILE, JOURNAL_FILE, JobHeader
from sparsedoc.batch.options import PredictionJob
from sparsedoc.batch.prediction_folder import PredictionFolder, is_output
from sparsedoc.batch.worker import Outcome, Task, Worker
from sparsedoc.common.errors import InputError, counted
from sparsedoc.common.extras import require_extra
from sparsedoc.common.files import file_digest
from sparsedoc.common.parallel import prefetch_map
from sparsedoc.documents.content import Content
from sparsedoc.documents.document import PageRef
from sparsedoc.documents.finding import find_files
from sparsedoc.documents.opening import open_content, open_document
from sparsedoc.documents.pdf_workers import POOL
from sparsedoc.inference.loading import load_runtime
from sparsedoc.pipeline.analysis.text_probe import load_probe
from sparsedoc.pipeline.pipeline import Pipeline
from sparsedoc.pipeline.selection import Selection

logger = logging.getLogger(__name__)
_WRITING_THREADS = 4  # Each waits for the disk.


@dataclass
class Tally:
    """What a job has done."""

    pages: int = 0
    objects: int = 0
    earlier_pages: int = 0
    failures: int = 0
    _last_warnings: tuple[str, object] = field(default=("", ()), repr=False)

    def fail(self, error: InputError) -> None:
        """Reports a file or page that is skipped."""
        logger.error("%s", error)
        self.failures += 1

    def add(self, line: dict) -> None:
        """Counts a finished page, and reports its warnings unless they are those of the page before."""
        self.pages += 1
        self.objects += len(line["objects"])
        if "warnings" in line and self._last_warnings != (line["source"], line["warnings"]):
            self._last_warnings = (line["source"], line["warnings"])
            logger.warning("%s, page %d: %s", line["source"], line["page"], "; ".join(line["warnings"]))


def predict(job: PredictionJob) -> Tally:
    """Runs a job. It reports each file or page that cannot be read, and goes on."""
    start = time.monotonic()
    if job.ray:
        require_extra("ray", "--ray")
    files = _input_files(job)
    _warm_up(files, job)
    if job.overwrite and job.out.exists():
        _check_any_opens(files, job)
    if job.ray:
        from sparsedoc.batch.cluster import RayWorker  # Slow to import.

        with closing(RayWorker(job)) as cluster:
            tally = _run(job, files, cluster.selection, cluster.run)
        description = "Ray"
    else:
        runtime = load_runtime(job.model, job.machine)
        selection = Selection.from_card(runtime.card, job.classes, job.threshold)
        worker = Worker(Pipeline.for_model(runtime, selection, job.bare), job.outputs)
        tally = _run(job, files, selection, worker.run)
        description = runtime.description
    logger.info(
        "%s: %s on %s in %.1f s (%s)%s",
        job.out / DETECTIONS_FILE,
        counted(tally.objects, "object"),
        counted(tally.pages, "page"),
        time.monotonic() - start,
        description,
        f", after {tally.earlier_pages:,} that were already done" if tally.earlier_pages else "",
    )
    return tally


def _run(
    job: PredictionJob,
    files: Sequence[str],
    selection: Selection,
    work: Callable[[Iterable[Task]], Generator[Outcome, None, None]],
) -> Tally:
    outputs = job.outputs
    header = JobHeader(
        file_digest(job.model),
        selection.wanted,
        selection.thresholds,
        frozenset(outputs.formats),
        outputs.margin,
        outputs.dpi,
        job.bare,
    )
    folder = PredictionFolder(job.out, header, outputs)
    tally = Tally()

    def write_files(outcome: Outcome) -> Outcome:
        folder.write_files(outcome.files)
        return outcome

    with folder.opened(job.overwrite):
        with (
            closing(work(_tasks(job, files, folder, tally))) as outcomes,
            closing(
                prefetch_map(write_files, outcomes, _WRITING_THREADS if outputs.formats else 0)
            ) as written,
        ):
            _record(written, folder, tally)
        if not (tally.pages or tally.earlier_pages or tally.failures):
            raise InputError("no document has any of the pages that --pages names")
        folder.finish(has_new_pages=tally.pages > 0)
    return tally


def _warm_up(files: Sequence[str], job: PredictionJob) -> None:
    """Starts what the first page will need, so that it gets ready while the model loads."""
    if files[0].lower().endswith(".pdf"):
        POOL.warm_up()
    elif not (job.bare or job.ray):
        threading.Thread(target=load_probe).start()


def _input_files(job: PredictionJob) -> list[str]:
    for given in map(Path, job.inputs):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
        if given.resolve() == job.out.resolve() and not (job.out / JOURNAL_FILE).exists():
            raise InputError(f"{given}: is an input, which is never written to; choose another --out")
    files = [file for given in job.inputs for file in find_files(given, skip=is_output)]
    if job.overwrite:
        out = job.out.resolve()
        for file in files:
            folder = Path(file).resolve().parent
            if folder.parent == out and is_output(folder):
                raise InputError(f"{file}: is among what --overwrite deletes; choose another --out")
    return files


def _check_any_opens(files: Sequence[str], job: PredictionJob) -> None:
    """Fails unless a file can be opened, so that a mistyped password does not cost the earlier results."""
    for file in files:
        try:
            open_document(file, job.password, job.timeout).page_count()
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
            content = Content(file)
            entry = folder.register(file, content.digest)
            if entry.source in seen:
                continue
            seen.add(entry.source)
            document = open_content(content, job.password, job.timeout)
            wanted = job.pages.within(document.page_count())
        except InputError as error:
            tally.fail(error)
            continue
        document.source = entry.source
        numbers = [number for number in wanted if number not in folder.done.get(entry.source, ())]
        tally.earlier_pages += len(wanted) - len(numbers)
        for position, number in enumerate(numbers, 1):
            progress = (index + position / len(numbers)) / len(files)
            yield Task(PageRef(document, number), entry.name, progress)


def _record(outcomes: Iterable[Outcome], folder: PredictionFolder, tally: Tally) -> None:
    console = Console(stderr=True)
    columns = (BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        row = bar.add_task("", total=1)
        for result, _, progress in outcomes:
            if isinstance(result, InputError):
                tally.fail(result)
            else:
                folder.add_page(result)
                tally.add(result)
            bar.update(row, completed=progress, description=f"{tally.pages:,} pages")
