"""Labels the pages of PDFs by rules on their fonts and geometry, and writes COCO for the layout model.

    python -m tools.layout_data.untagged FOLDER... --out layout/untagged-train.json

PDFium runs in this process, so give it only files that you trust.
"""

import argparse
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium

from dataset_registry.assembly import assemble
from dataset_registry.draft import Draft
from dataset_registry.formats.tagged_pdf import add_tagged_page, pdf_files
from dataset_registry.tagged.labelling import LabelledPage
from dataset_registry.tagged.regions import area
from dataset_registry.writing import check_coco_replaceable, write_coco
from sparsedoc import Detector, InputError
from tools.layout_data.rules.content import PageContent, read_page
from tools.layout_data.rules.labelling import label_document

_MOST_DOUBT = 0.25  # the share of a page's boxed area that may be crowds
_PLAIN_PAGES = 4  # Pages of nothing but prose and lists are plentiful, so a document gives few.
_WANTED = {"title", "footnote", "table", "figure", "formula"}


def write_untagged(folders: Sequence[Path], out: Path) -> None:
    """Writes a COCO file of the pages worth training on, from all PDFs in these folders and below."""
    check_coco_replaceable(out, overwrite=True)
    files = [file for folder in folders for file in pdf_files(folder.resolve())]
    detector = Detector.load()
    documents = {file: choose_pages(_read(file, detector)) for file in files}
    if not any(documents.values()):
        raise InputError(f"{', '.join(map(str, folders))}: no PDF has a page that the rules can label")
    write_pages(documents, out)


def _read(file: Path, detector: Detector) -> list[PageContent]:
    try:
        with closing(pdfium.PdfDocument(file)) as document:
            return [read_page(page, detector) for page in document]
    except (pdfium.PdfiumError, OSError) as error:
        raise InputError(f"{file}: it cannot be read as a PDF") from error


def choose_pages(pages: list[PageContent]) -> dict[int, LabelledPage]:
    """Labels a document, and returns the pages that the rules are sure of, by their numbers from 1."""
    chosen = {}
    plain_count = 0
    for number, (page, regions) in enumerate(zip(pages, label_document(pages), strict=True), 1):
        sure = [region for region in regions if not region.is_crowd]
        if len(sure) < max(3, len(regions) / 2):
            continue
        doubt = 1 - sum(area(region.box) for region in sure) / sum(area(region.box) for region in regions)
        is_plain = _WANTED.isdisjoint(region.label for region in sure)
        if doubt <= _MOST_DOUBT and not (is_plain and plain_count >= max(_PLAIN_PAGES, number / 4)):
            chosen[number] = LabelledPage(page.width, page.height, regions, doubt)
            plain_count += is_plain
    return chosen


def write_pages(documents: Mapping[Path, Mapping[int, LabelledPage]], out: Path) -> None:
    """Writes the chosen pages of each file."""
    draft = Draft(Path(os.path.commonpath([file.parent for file in documents])))
    for file, pages in documents.items():
        for number, page in pages.items():
            add_tagged_page(draft, file, number, page)
    write_coco(assemble(draft), out)


def main() -> None:
    """Runs the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="+", type=Path, help="folders of PDFs, searched with their subfolders"
    )
    parser.add_argument("--out", type=Path, required=True, help="the COCO file to write")
    arguments = parser.parse_args()
    try:
        write_untagged(arguments.folders, arguments.out)
    except InputError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
