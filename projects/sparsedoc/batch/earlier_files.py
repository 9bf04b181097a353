"""Recognising what a job wrote in a folder that has no ledger, as those of version 0.1.0 have not."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sparsedoc.batch.journal import DETECTIONS_FILE, JOURNAL_FILE, read_header, read_sources, whole_lines
from sparsedoc.common.files import file_digest
from sparsedoc.common.output_folder import EarlierFiles
from sparsedoc.schema.result import PageResult, parse_page
from sparsedoc.writers.base import page_stem, safe_name


def find_earlier_files(folder: Path) -> EarlierFiles:
    """Returns the files that the folder's journal and detections account for."""
    journal = folder / JOURNAL_FILE
    detections = folder / DETECTIONS_FILE
    header = read_header(journal)
    if header is None:
        return EarlierFiles()
    files = []
    logs = [journal]
    with suppress(OSError, ValueError, KeyError, RecursionError):  # What lies past damage is not proved.
        names = {line.source: line.name for line in read_sources(journal)}
        coco = folder / "annotations.json"
        if coco.is_file() and {"coco": file_digest(coco)} in map(json.loads, whole_lines(journal)):
            files.append(coco)
        if not detections.stat().st_size:
            logs.append(detections)
        for page in map(parse_page, whole_lines(detections)):
            files += (folder / file for file in _page_files(page, names[page.source], header.formats))
            logs = [journal, detections]
    return EarlierFiles(files, logs)


def _page_files(page: PageResult, name: str, formats: frozenset[str]) -> Iterator[str]:
    stem = page_stem(name, page.page)
    if "overlays" in formats:
        yield f"overlays/{stem}.jpg"
    if "page_xml" in formats:
        yield f"page/{stem}.xml"
    if page.image_file:
        yield f"images/{stem}.jpg"
    if "crops" in formats:
        for number, item in enumerate(page.objects, 1):
            yield f"crops/{stem}-{number:02}-{safe_name(item.label)}.png"
