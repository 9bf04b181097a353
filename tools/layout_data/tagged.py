"""Chooses varied pages from tagged PDFs, and writes them as COCO files with a corpus of their text.

python -m tools.layout_data.tagged FOLDER... --out layout
"""

import argparse
import hashlib
import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from dataset_registry.assembly import assemble
from dataset_registry.disjoint_sets import DisjointSets, positions_by_key
from dataset_registry.draft import Draft
from dataset_registry.formats.tagged_pdf import add_tagged_page, label_pdf, pdf_files
from dataset_registry.tagged.labelling import LabelledPage
from dataset_registry.tagged.regions import area, gap_across, gap_down
from dataset_registry.writing import write_coco
from sparsedoc.common.errors import InputError
from sparsedoc.common.files import write_text

logger = logging.getLogger(__name__)
_WORTH = {
    "table": 2,
    "figure": 2,
    "caption": 2,
    "footnote": 1,
    "title": 3,
    "formula": 3,
    "section_header": 0.5,
}
_MOST_DOUBT = 0.3
_MOST_VALIDATION_DOUBT = 0.08
_MOST_REPEATED = 0.9  # the share of a page's text that chosen pages may already have
_PAGES_PER_DOCUMENT = 150
_VALIDATION_PAGES_PER_FAMILY = 10
_LARGEST_VALIDATION_FAMILY = 45  # pages, all of which are lost to training
_CORPUS_BYTES = 3_000_000
_PROSE = re.compile(r"[A-Z“\"][A-Za-z0-9 ,.;:!?%$&()/'\"\u2018\u2019“”\u2013\u2014-]+")


class Page(NamedTuple):
    """A labelled page of a file."""

    file: Path
    number: int
    labels: LabelledPage


def write_tagged(folders: Sequence[Path], out: Path, pages: int = 5000, validation_pages: int = 300) -> None:
    """Writes tagged-train.json, tagged-val.json and corpus.txt from the tagged PDFs in these folders."""
    found = []
    for file in (file for folder in folders for file in pdf_files(folder.resolve())):
        try:
            found += [Page(file, number, labels) for number, labels in label_pdf(file).items() if labels]
        except InputError as error:
            logger.warning("%s; it is left out.", error)
    if not found:
        raise InputError(f"{', '.join(map(str, folders))}: no PDF has usable tags")
    write_pages(found, out, pages, validation_pages)


def write_pages(found: list[Page], out: Path, pages: int, validation_pages: int) -> None:
    """Divides pages by their families of documents, and writes the best of each side."""
    validation: list[Page] = []
    training: list[Page] = []
    for family in sorted(_families(found), key=lambda family: _shuffled(family[0].file.name)):
        sure = [page for page in family if page.labels.doubt <= _MOST_VALIDATION_DOUBT]
        is_wanted = len(validation) < min(validation_pages, len(found) // 10)
        if is_wanted and sure and len(family) <= _LARGEST_VALIDATION_FAMILY:
            validation += _best(sure, _VALIDATION_PAGES_PER_FAMILY)
        else:
            training += family
    root = Path(os.path.commonpath([page.file.parent for page in found]))
    for name, chosen in (("train", _best(training, pages)), ("val", validation)):
        if chosen:
            draft = Draft(root)
            for page in sorted(chosen, key=lambda page: (page.file, page.number)):
                add_tagged_page(draft, *page)
            write_coco(assemble(draft), out / f"tagged-{name}.json")
    write_text(out / "corpus.txt", _corpus(training))


def _shuffled(text: str) -> bytes:
    """Returns a key for an order that is random, and the same in every run."""
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _passages(page: Page) -> set[str]:
    """Returns the letters of each sentence, so that revisions and filled-in templates have equal ones."""
    sentences = (part for region in page.labels.regions for part in re.split(r"\. |\n", region.text))
    return {letters for sentence in sentences if (letters := re.sub(r"[\W\d]+", "", sentence))}


def _families(pages: list[Page]) -> list[list[Page]]:
    """Groups the pages of documents that share a fifth of their long sentences, as revisions do."""
    documents = [[pages[row] for row in rows] for rows in positions_by_key(page.file for page in pages)]
    texts = [{text for page in own for text in _passages(page) if len(text) > 40} for own in documents]
    sets = DisjointSets(len(documents))
    for one, other in combinations(range(len(documents)), 2):
        if len(texts[one] & texts[other]) > 0.2 * min(len(texts[one]), len(texts[other])):
            sets.join((one, other))
    return [[page for row in rows for page in documents[row]] for rows in positions_by_key(sets.roots())]


def _worth(page: Page) -> float:
    """Scores a page for its rare classes, columns and shape, less its doubt."""
    objects = [region for region in page.labels.regions if not region.is_crowd]
    boxes = [region.box for region in objects if region.label in ("text", "list_item")]
    has_columns = any(gap_across(*pair) > 0 and gap_down(*pair) < -20 for pair in combinations(boxes, 2))
    worth = sum(_WORTH.get(label, 0) for label in sorted({region.label for region in objects}))
    worth += 2 * has_columns + (page.labels.width > page.labels.height) + min(len(objects), 20) / 20
    crowds = sum(area(region.box) for region in page.labels.regions if region.is_crowd)
    return worth - 6 * (page.labels.doubt + crowds / (page.labels.width * page.labels.height))


def _best(pages: list[Page], count: int) -> list[Page]:
    """Takes the worthiest pages that say something new. Each makes its document's next worth less."""
    ranked = []
    for rows in positions_by_key(page.file for page in pages):
        sound = [row for row in rows if pages[row].labels.doubt <= _MOST_DOUBT]
        worths = sorted(((_worth(pages[row]), row) for row in sound), reverse=True)[:_PAGES_PER_DOCUMENT]
        ranked += [(worth - rank / 30, row) for rank, (worth, row) in enumerate(worths)]
    chosen: list[Page] = []
    seen: set[str] = set()
    for _, row in sorted(ranked, reverse=True):
        passages = _passages(pages[row])
        repeated = sum(len(text) for text in passages if text in seen)
        if len(chosen) < count and repeated <= _MOST_REPEATED * sum(map(len, passages)):
            chosen.append(pages[row])
            seen.update(passages)
    return chosen


def _corpus(pages: list[Page]) -> str:
    """Returns whole paragraphs and headings, one a line, taking from all documents in turn."""
    documents = defaultdict(list)
    seen = set()
    words = {word for page in pages for region in page.labels.regions for word in region.text.lower().split()}
    for page in pages:
        for region in page.labels.regions:
            text = _cleaned(region.text, words)
            key = re.sub(r"[\W\d]+", "", text).lower()[:80]
            if not region.is_crowd and key not in seen and _is_prose(text, region.label):
                seen.add(key)
                documents[page.file].append(text)
    turns = sorted((turn, text) for texts in documents.values() for turn, text in enumerate(texts))
    lines = []
    size = 0
    for _, text in turns:
        size += len(text) + 1
        if size <= _CORPUS_BYTES:
            lines.append(f"{text}\n")
    return "".join(sorted(lines, key=_shuffled))


def _cleaned(text: str, words: set[str]) -> str:
    """Removes a leading bullet or number, footnote marks, and the hyphens that divide known words."""
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"^(?:[^\w“\"(]+|\(?\w{1,3}[.)] |[\d.]+ )", "", text)
    text = re.sub(r"(?<=[a-z)][.,”]) ?\d{1,3}(?= [A-Z]|$)", "", text)
    for divided in re.findall(r"[A-Za-z]+- [a-z]+", text):
        if (whole := divided.replace("- ", "")).lower() in words:
            text = text.replace(divided, whole)
    return re.sub(r"(?<=[a-z]-) (?!and |or )| (?=[.,;:)](?: |$))", "", text)


def _is_prose(text: str, label: str) -> bool:
    words = text.split()
    if (
        not _PROSE.fullmatch(text)
        or max(map(len, words)) > 24
        or sum(map(str.isalpha, text)) < 0.74 * len(text)
    ):
        return False
    if label in ("section_header", "title"):
        return 5 <= len(text) <= 90
    return label in ("text", "list_item") and len(words) >= 8 and text.endswith((".", "?"))


def main() -> None:
    """Runs the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="+", type=Path, help="folders of PDFs, searched with their subfolders"
    )
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--pages", type=int, default=5000, help="the most training pages")
    parser.add_argument("--validation-pages", type=int, default=300)
    arguments = parser.parse_args()
    try:
        write_tagged(arguments.folders, arguments.out, arguments.pages, arguments.validation_pages)
    except InputError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
