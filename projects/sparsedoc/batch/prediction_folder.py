"""A job's output folder, which remembers enough for the same command to go on where it stopped."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sparsedoc.batch import journal
from sparsedoc.batch.earlier_files import find_earlier_files
from sparsedoc.batch.journal import DETECTIONS_FILE, JOURNAL_FILE, JobHeader, SourceLine
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.common.output_folder import OutputFolder
from sparsedoc.schema.result import PageResult, parse_page
from sparsedoc.writers import WRITERS
from sparsedoc.writers.base import FinishedJob, document_name, safe_name
from sparsedoc.writers.outputs import Outputs


def _entries() -> set[str]:
    """Returns the names that writers take in an output folder."""
    return {writer.entry for writer in WRITERS.values()}


def is_output(folder: Path) -> bool:
    """Whether a job made this folder, so that its images are not to be taken for documents."""
    header = journal.read_header(folder.parent / JOURNAL_FILE) if folder.name in _entries() else None
    if header is None:
        return False
    writers = Outputs(header.formats & WRITERS.keys()).writers.values()
    return any(writer.entry == folder.name for writer in writers) or OutputFolder(folder.parent).lists_any_in(
        folder
    )


class PredictionFolder(OutputFolder):
    """The journal, the detections and the writers' files of one job.

    Attributes:
        done: the numbers of each source's finished pages.
    """

    def __init__(self, path: Path, header: JobHeader, outputs: Outputs) -> None:
        super().__init__(path, find_earlier_files)
        self.journal = path / JOURNAL_FILE
        self.detections = path / DETECTIONS_FILE
        self.done: dict[str, set[int]] = defaultdict(set)
        self._header = header
        self._outputs = outputs
        self._by_source: dict[str, SourceLine] = {}
        self._by_path: dict[str, SourceLine] = {}
        self._taken_names: set[str] = set()
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
        self._has_first_line = False

    @contextmanager
    def opened(self, overwrite: bool) -> Iterator[None]:
        """Takes up the job that the folder holds, or starts one, and keeps other jobs out meanwhile."""
        with self.locked():
            self.check_replaceable(self.journal)
            self._check_subfolders()
            if overwrite:
                self._delete_earlier_job()
            if self._can_resume():
                self._resume()
            else:
                self._start()
            self._take_names_of_files()
            with self.appending_to(self.detections):
                yield

    def register(self, source: str, digest: str) -> SourceLine:
        """Returns a file's entry, which has the spelling that the file was first given in."""
        path = os.path.abspath(source)  # noqa: PTH100 (resolving would merge links that differ in name)
        earlier = self._by_path.get(path) or self._by_source.get(source)
        if earlier and earlier.digest == digest:
            return earlier
        if earlier and self.done[earlier.source]:
            raise InputError(
                f"{source}: has changed since its pages were written to {self.path}; "
                "pass --overwrite, or another --out"
            )
        name = earlier.name if earlier else self._free_name(safe_name(Path(source).stem))
        line = SourceLine(source, path, digest, name)
        journal.add_line(self.journal, asdict(line))
        self._remember(line)
        return line

    def write_files(self, files: Mapping[str, bytes]) -> None:
        """Writes a page's files, given by their paths within the folder. Several threads may do so."""
        for name, content in files.items():
            self.write_bytes(self.path / name, content)

    def add_page(self, line: dict[str, Any]) -> None:
        """Adds a page's line to the detections, which marks it and its files as done."""
        journal.add_line(self.detections, line)
        if not self._has_first_line:
            self.adopt(self.detections, "log")
            self._has_first_line = True

    def finish(self, has_new_pages: bool) -> None:
        """Writes the formats that have one file for the whole job."""
        job = FinishedJob(self.path, self._header.classes, self._named_pages)
        for writer in self._outputs.job_writers:
            file = self.path / writer.entry
            if not file.exists() or self.owns(file):
                with self.open(file) as opened:
                    writer.write_job(opened, job)
            elif has_new_pages:
                raise InputError(
                    f"{file}: has been edited, so the new pages are not in it; move it and run again"
                )

    def _check_subfolders(self) -> None:
        for writer in self._outputs.page_writers:
            folder = self.path / writer.entry
            is_free = not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir()))
            if not is_free and not is_output(folder):
                raise InputError(f"{folder}: is not from sparsedoc predict; choose another --out")

    def _delete_earlier_job(self) -> None:
        self.check_replaceable(self.detections)
        wanted = [self.path / writer.entry for writer in self._outputs.job_writers]
        # An edited dataset is worth keeping, and is of no use without its images.
        self.check_replaceable(*wanted, *filter(self.lists, (self.path / entry for entry in _entries())))
        names = _entries() | {JOURNAL_FILE, DETECTIONS_FILE}
        files = [file for file in self.own_files() if file.relative_to(self.path).parts[0] in names]
        # The journal last, so that the same command can finish what a kill interrupts.
        self.remove(sorted(files, key=lambda file: file == self.journal))

    def _can_resume(self) -> bool:
        earlier = journal.read_header(self.journal)
        if earlier is None or not self.detections.exists():
            return False
        changed = self._header.differences(earlier)
        if changed and self.detections.stat().st_size:
            raise InputError(
                f"{self.path}: holds predictions that differ in {some_of(changed)}. "
                "Pass --overwrite to replace them, or another --out"
            )
        return not changed

    def _resume(self) -> None:
        try:
            for line in journal.read_sources(self.journal):
                self._remember(line)
            for page in map(parse_page, journal.whole_lines(self.detections)):
                self._check_page(page)
                self.done[page.source].add(page.page)
        except (ValueError, RecursionError) as error:
            self.check_replaceable(self.detections)
            raise InputError(
                f"{self.path}: its files are damaged; pass --overwrite to start again"
            ) from error
        if self.done:  # Lines that all belong to this job prove it, even if some have been taken out.
            self.adopt(self.detections, "log")
        self.check_replaceable(self.detections)
        journal.drop_cut_line(self.journal)
        journal.drop_cut_line(self.detections)

    def _check_page(self, page: PageResult) -> None:
        numbers = [number for item in page.objects for number in (item.score, *item.box)]
        is_sane = all(0 <= number < 1e9 for number in numbers) and 0 < min(page.width, page.height) < 1e9
        has_known_labels = all(item.label in self._header.classes for item in page.objects)
        if not (page.source in self._by_source and has_known_labels and is_sane):
            raise ValueError(f"not a page of this job: {page.source}")

    def _start(self) -> None:
        """Starts a job. If an earlier one's detections have been moved away, its other files stay."""
        self.check_replaceable(self.detections)
        if self.detections.exists() and self.detections.stat().st_size:
            raise InputError(
                f"{self.detections}: has lost its {JOURNAL_FILE}; pass --overwrite to start again"
            )
        for file in (self.path / writer.entry for writer in self._outputs.job_writers):
            self.check_replaceable(file)
            if file.exists():
                raise InputError(f"{file}: is from an earlier job; pass --overwrite, or another --out")
        lines = [self._header.to_dict()]
        with suppress(FileNotFoundError, ValueError, RecursionError):
            lines += (asdict(replace(line, earlier=True)) for line in journal.read_sources(self.journal))
        self.write_bytes(self.journal, b"".join(map(journal.encode_line, lines)))
        self.adopt(self.journal, "log")
        self.write_bytes(self.detections, b"")

    def _take_names_of_files(self) -> None:
        """Keeps new sources from the names of files that are there already, whoever wrote them."""
        for folder in (self.path / writer.entry for writer in self._outputs.page_writers):
            self.remove_partial_files(folder)
            names = (document_name(file.name) for file in folder.glob("*"))
            self._taken_names.update(name.casefold() for name in names if name)

    def _remember(self, line: SourceLine) -> None:
        if not line.earlier:
            self._by_source[line.source] = line
            self._by_path[line.path] = line
            self._taken_names.add(line.name.casefold())

    def _free_name(self, stem: str) -> str:
        numbered = (f"{stem}~{number}" for number in self._numbers[stem.casefold()])
        candidates = itertools.chain([stem], numbered)
        return next(name for name in candidates if name.casefold() not in self._taken_names)

    def _named_pages(self) -> Iterator[tuple[str, PageResult]]:
        for page in map(parse_page, journal.whole_lines(self.detections)):
            yield self._by_source[page.source].name, page
