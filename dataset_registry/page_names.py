"""What the names of pages' files and folders say about their documents."""

import functools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from dataset_registry.disjoint_sets import positions_by_key
from dataset_registry.page_copies import plausible_copies
from sparsedoc.documents.labelled import split_reference


class Evidence(Enum):
    """How surely a name means a page of a document. The value is the share of a set that it may join."""

    SURE = 1.0  # "report page 3"
    LIKELY = 0.9  # "report_3"
    WEAK = 0.2  # "scan_0003" or "report3", which are more often running numbers


class PageName(NamedTuple):
    """A page's reference, taken apart. Names are in lower case, with one space between their words."""

    folder: str
    name: str  # without the extension, and without what marks a copy
    page: int  # within the file
    is_copy: bool
    document: str  # the name without its page number
    evidence: Evidence | None  # None where the name has no page number


_ROBOFLOW_SUFFIX = re.compile(r"(?:[_.][a-z0-9]{3,4})?\.rf\.[0-9a-z]+$", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"(?!(?:19|20)\d\d[01]\d[0-3]\d)[0-9a-f]{8}(?:__|-)(?=.)")  # But not a date.
_SEPARATORS = re.compile(r"[\W_]+")
_COPY_WORD = r"(?:copy|kopie|copie|copia|cópia|копия|副本|コピー|aug|augmented|flipped|rotated|resized)"
_COPY_MARK = re.compile(rf"^(?:copy (?:\d+ )?of )+|(?: {_COPY_WORD}(?: ?\d{{1,3}})?){{1,4}}$")
_FILE_TYPE = re.compile(r" (?:pdf|tiff?|png|jpe?g|docx?|ori)\b")
_PAGE_WORD = r"(?:page|pag|pg|seite|p[aá]gina|strona|sayfa|sheet|slide|folio|blatt|страница|стр)"
_TOTAL = r"(?: ?(?:of|von|de|sur|di) ?\d+)"
_NUMBER = r"0*(?:\d{1,3}|1[0-8]\d\d)"  # A larger one is a year or a serial number.
# The first that matches counts. Each captures the document's name.
_PAGE_NUMBERS = [
    (re.compile(pattern), evidence)
    for pattern, evidence in (
        (rf"(.+?) ?{_PAGE_WORD} ?(?:no |nr )?\d+(?![^ o]).*", Evidence.SURE),
        (rf"(.+?)(?: |(?<=\d))p ?{_NUMBER}{_TOTAL}?", Evidence.SURE),
        (rf"(.+?) \d+{_TOTAL}", Evidence.SURE),
        (r"(.+?) ?第? ?\d+ ?(?:页|頁|ページ|페이지|쪽)", Evidence.SURE),
        (rf"(?:{_PAGE_WORD}|p) ?\d+{_TOTAL}?()", Evidence.WEAK),
        (rf"(?:{_PAGE_WORD}|p) ?{_NUMBER} (?:of )?(.+)", Evidence.LIKELY),
        (rf"(.+?) (?:[sf] ?)?{_NUMBER}[abrv]?", Evidence.LIKELY),
        (rf"(.+?) p{_NUMBER} .+", Evidence.LIKELY),
        (rf"(.*\D|){_NUMBER}", Evidence.WEAK),
        (rf"{_NUMBER} (.+)", Evidence.WEAK),
    )
]
# What scanners, cameras and scripts call any file.
_GENERIC_NAME = re.compile(
    r"(?:scan(?:ned)?|img|image|im|pic|picture|photo|dsc|frame|screenshot|untitled|file|doc|document|page"
    r"|sample|data|output|out|train|val|valid|test|table|form|invoice|receipt| )*"
)
# Folders that sort files by type or by split, and so say nothing about documents.
_GENERIC_FOLDER = re.compile(
    r"(?:(?:train(?:ing)?|val(?:id|idation)?|dev|test(?:ing)?)(?:set|20\d\d)?"
    r"|images?|imgs?|pages?|scans?|png|jpe?g|tiff?|pdfs?|data|default|[-_ ])+",
    re.IGNORECASE,
)
_LARGEST_FOLDER_OF_UNRELATED_NAMES = 100


def parse_names(references: Sequence[str]) -> list[PageName]:
    """Takes each page's reference apart."""
    places = []
    for reference in references:
        file, page = split_reference(reference)
        folder, _, name = file.rpartition(os.sep)
        stem, copy_marks = _ROBOFLOW_SUFFIX.subn("", name.rsplit(".", 1)[0])
        places.append((folder, stem, page, bool(copy_marks)))
    # Label Studio gives each upload a prefix of its own. One that files share is a document's id.
    prefix_uses = Counter(stem[:8] for stem in {place[1] for place in places})
    names = []
    for folder, stem, page, is_copy in places:
        prefix = _UPLOAD_PREFIX.match(stem)
        if prefix and prefix_uses[stem[:8]] == 1:
            stem = stem[prefix.end() :]
            is_copy = True
        words = _SEPARATORS.sub(" ", unicodedata.normalize("NFKC", unquote(stem)).casefold()).strip()
        name, copy_marks = _COPY_MARK.subn("", _FILE_TYPE.sub("", words))
        names.append(PageName(folder, name, page, is_copy or bool(copy_marks), *_without_page_number(name)))
    return names


def copies_by_name(names: Sequence[PageName]) -> list[list[int]]:
    """Returns the positions of each group of pages that are named as copies of one page."""
    groups = []
    for pages in positions_by_key((_telling_folder(one.folder), one.name, one.page) for one in names):
        if len(pages) == 1:
            continue
        if any(names[page].is_copy for page in pages):
            groups.append(pages)
        else:  # Some sets use the same names in each split, for other pages.
            groups += _by_folder(names, pages)
    # Many uploads may all have been called image.jpg.
    few = plausible_copies(len(names))
    return [
        pages
        for pages in groups
        if len(pages) <= (few if _is_generic(names[pages[0]].name) else max(few, len(names) // 2))
    ]


def numbered_series(names: Sequence[PageName]) -> list[list[int]]:
    """Returns the positions of each group of pages whose names differ only in a number."""
    series: dict[str, list[int]] = {one.document: [] for one in names if one.evidence is not None}
    for page, one in enumerate(names):
        # A first page often has no number: "report.png" comes before "report (2).png".
        for name in dict.fromkeys((one.document, one.name)):
            if name in series:
                series[name].append(page)
    parts = [part for pages in series.values() for part in _apart_if_names_repeat(names, pages)]
    return [pages for pages in parts if len({names[page].name for page in pages}) > 1]


def is_running_number(names: Sequence[PageName], series: list[int]) -> bool:
    """Whether a numbered series is too large a share of its set to be taken for one document."""
    share = max((evidence.value for page in series if (evidence := names[page].evidence)), default=0)
    return len(series) > share * len(names)


def documents_by_folder(names: Sequence[PageName]) -> list[list[int]]:
    """Returns the positions of the pages of each folder that seems to hold one document."""
    folders = positions_by_key(_telling_folder(one.folder) for one in names)
    if len(folders) == 1:
        return []
    paths = [_telling_folder(names[pages[0]].folder) for pages in folders]
    above_others = {path[:length] for path in paths for length in range(len(path))}
    folders_per_name = Counter(name for name, _ in {(one.name, _telling_folder(one.folder)) for one in names})
    pages_per_document = Counter({one.name: one.document for one in names}.values())

    def holds_one_document(pages: list[int]) -> bool:
        """Tells a document's folder from a collection, such as a batch or a category."""
        documents = {names[page].name: names[page].document for page in pages}
        # Page numbers start again in each folder, whereas a running number goes on.
        repeated = sum(folders_per_name[name] > 1 for name in documents)
        if repeated > len(documents) / 2 or (repeated and len(set(documents.values())) == 1):
            return True
        if sum(pages_per_document[document] > 1 for document in set(documents.values())) > 1:
            return False
        return len(pages) <= min(len(names) / 3, _LARGEST_FOLDER_OF_UNRELATED_NAMES)

    groups: list[list[int]] = []
    for path, pages in zip(paths, folders, strict=True):
        if path not in above_others:
            groups += filter(holds_one_document, _apart_if_names_repeat(names, pages))
    return groups


def _without_page_number(name: str) -> tuple[str, Evidence | None]:
    for pattern, evidence in _PAGE_NUMBERS:
        if found := pattern.fullmatch(name):
            return found[1], Evidence.WEAK if _is_generic(found[1]) else evidence
    return name, None


def _is_generic(name: str) -> bool:
    return bool(_GENERIC_NAME.fullmatch(name))


@functools.lru_cache(4096)
def _telling_folder(folder: str) -> tuple[str, ...]:
    """Returns the parts of a folder's path that may name a document."""
    return tuple(part for part in PurePath(folder).parts if not _GENERIC_FOLDER.fullmatch(part))


def _by_folder(names: Sequence[PageName], pages: list[int]) -> list[list[int]]:
    folders = positions_by_key(names[page].folder for page in pages)
    return [[pages[position] for position in positions] for positions in folders]


def _apart_if_names_repeat(names: Sequence[PageName], pages: list[int]) -> list[list[int]]:
    """Divides the pages by folder if two folders each have their own "page 1"."""
    first_uses: dict[str, PageName] = {}
    for page in pages:
        one = names[page]
        first = first_uses.setdefault(one.name, one)
        # Copies of one page may lie in the folders of several splits.
        is_copy = one.is_copy and _telling_folder(one.folder) == _telling_folder(first.folder)
        if one.folder != first.folder and not is_copy:
            return _by_folder(names, pages)
    return [pages]
