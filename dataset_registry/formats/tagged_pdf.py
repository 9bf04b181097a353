"""Tagged PDFs, whose structure trees are their annotations."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dataset_registry.draft import Draft
from dataset_registry.problems import Kind
from dataset_registry.source import Source, Splits, files_in, folders_under, split_named_in, subfolders
from dataset_registry.tagged.labelling import LabelledPage, label_document
from sparsedoc.common.class_names import LAYOUT_CLASSES
from sparsedoc.common.errors import InputError
from sparsedoc.common.parallel import prefetch_map
from sparsedoc.documents.content import Content
from sparsedoc.documents.labelled import page_reference
from sparsedoc.documents.pdf import PdfFile

_SAMPLE = 200  # how many of a folder's PDFs are opened to find one with tags
_PAGES_AT_ONCE = 300  # A page takes half a megabyte until it is labelled.
_THREADS = 4


def tagged_pdf_splits(path: Path) -> Splits:
    """Returns the splits of a PDF or a folder, or none unless there is a tagged PDF."""
    if not any(map(_is_tagged, islice(pdf_files(path), _SAMPLE))):
        return {}
    folders = [folder for folder in subfolders(path) if any(pdf_files(folder))]
    splits = {split_named_in(folder.name): Source("tagged pdf", folder) for folder in folders}
    if len(splits) == len(folders) > 1 and "" not in splits and not files_in(path, ".pdf"):
        return splits
    return {"": Source("tagged pdf", path)}


def pdf_files(path: Path) -> Iterator[Path]:
    """Yields the file itself, or the PDFs in a folder and below it."""
    if path.is_file():
        yield path
        return
    for folder in folders_under(path):
        with suppress(PermissionError):
            yield from (folder / name for name in files_in(folder, ".pdf"))


def read_tagged_pdfs(draft: Draft, source: Source) -> None:
    """Adds every page whose tags can be trusted, and names the files and pages that are left out."""
    files = list(pdf_files(source.path))
    draft.inputs += map(str, (*folders_under(source.path), *files))
    for file, result in zip(files, prefetch_map(_labels_or_error, files, _THREADS), strict=True):
        if isinstance(result, InputError):
            draft.report(Kind.UNREADABLE_ANNOTATION, result)
        elif not result:
            draft.report(Kind.UNTAGGED_PDF, file)
        else:
            for number, page in result.items():
                if page is None:
                    draft.report(Kind.POOR_TAGS, f"{file}#page={number}")
                else:
                    add_tagged_page(draft, file, number, page)


def label_pdf(file: Path) -> dict[int, LabelledPage | None]:
    """Returns each page by its number, or None for one with poor tags. An untagged file has no pages."""
    pdf = PdfFile(Content(str(file)))
    numbers = range(1, pdf.page_count() + 1)
    if not pdf.is_tagged():
        return {}
    labelled: dict[int, LabelledPage | None] = dict.fromkeys(numbers)
    for start in range(0, len(numbers), _PAGES_AT_ONCE):
        pages = {number: pdf.tagged_page(number) for number in numbers[start : start + _PAGES_AT_ONCE]}
        labelled |= label_document({number: page for number, page in pages.items() if page})
    return labelled


def add_tagged_page(draft: Draft, file: Path, number: int, page: LabelledPage) -> None:
    """Adds a page and its objects. The draft gets all the layout classes, whether they occur or not."""
    draft.in_pixels = False
    for name in LAYOUT_CLASSES:
        draft.label(name)
    document = file.relative_to(draft.source) if draft.source in file.parents else file.name
    index = draft.add_page(page_reference(str(file), number), (page.width, page.height), str(document))
    width, height = draft.sizes[index]  # in whole points
    scales = (width / page.width, height / page.height) * 2
    for region in page.regions:
        edges = zip(region.box, scales, (width, height) * 2, strict=True)
        corners = [round(min(max(edge * scale, 0), limit), 2) for edge, scale, limit in edges]
        draft.add_box(index, region.label, corners, region.is_crowd)


def _labels_or_error(file: Path) -> dict[int, LabelledPage | None] | InputError:
    try:
        return label_pdf(file)
    except InputError as error:
        return error


def _is_tagged(file: Path) -> bool:
    try:
        return PdfFile(Content(str(file))).is_tagged()
    except InputError:
        return False
