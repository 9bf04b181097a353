"""Which pages belong to one document, and which are copies of one page."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from dataset_registry.dataset import Dataset
from dataset_registry.disjoint_sets import DisjointSets, positions_by_key
from dataset_registry.first_release import own_document_ids
from dataset_registry.page_copies import find_copies
from dataset_registry.page_names import (
    copies_by_name,
    documents_by_folder,
    is_running_number,
    numbered_series,
    parse_names,
)
from sparsedoc.common.errors import InputError
from sparsedoc.documents.labelled import split_reference

_MOST_COPIES_OF_A_DOCUMENT = 4


class Rule(Enum):
    """Why pages belong together. The value is how that is said to the user."""

    PATTERN = "your pattern"
    OWN_ID = "the set's own ids"
    FILE = "pages of one file"
    FOLDER = "folder"
    NAME = "name"
    COPY_BY_NAME = "names of copies"
    COPY_BY_PIXELS = "near-identical pixels"

    @property
    def finds_copies(self) -> bool:
        """Whether the pages that it joins are one page, which no split may ever separate."""
        return self in (Rule.COPY_BY_NAME, Rule.COPY_BY_PIXELS)


Links = dict[Rule, list[list[int]]]
"""For each rule, the positions of the pages in each of its groups."""


@dataclass(frozen=True)
class Grouping:
    """A dataset's documents."""

    documents: np.ndarray  # (pages,) the position of the first page of each page's document
    links: Links  # empty where the set's own ids name every document
    joins: Counter[Rule]  # how many of each rule's groups joined pages that were still apart
    own_ids: Sequence[str] = ()  # for each page, where these alone name the documents
    running_number: str = ""  # a file whose number was not taken for a page number

    def describe(self) -> str:
        """Returns how many documents were found, and by what rules."""
        count = len(np.unique(self.documents))
        text = f"{count:,} document{'s' if count != 1 else ''} in {len(self.documents):,} pages"
        rules = [f"{rule.value} ({groups:,})" for rule, groups in self.joins.items()]
        if rules:
            text += f", grouped by {', '.join(rules)}"
        else:
            text += ", since no id, folder, name or copy ties one page to another"
        if self.running_number:
            text += f". Names like {self.running_number} are taken to hold a running number, not a page's"
        return text


def group_pages(datasets: Sequence[Dataset], pattern: str = "", compare_pixels: bool = True) -> Grouping:
    """Finds the documents among the pages of these datasets, which are numbered on from one to the next.

    Args:
        pattern: a regular expression for the part of a file's name that names its document.
        compare_pixels: whether to look for copies by their pixels. It is never done where the datasets'
            own ids name every page's document.
    """
    given = [own for dataset in datasets for own in own_document_ids(dataset)]
    if not pattern and all(given):
        return _grouping_by_ids(given)
    references = [reference for dataset in datasets for reference in dataset.pages.files]
    matched = _pattern_keys(references, pattern) if pattern else [None] * len(references)
    own_ids = [own if own and not key else None for key, own in zip(matched, given, strict=True)]
    links = {Rule.PATTERN: positions_by_key(matched), Rule.OWN_ID: positions_by_key(own_ids)}

    names = parse_names(references)
    series = numbered_series(names)
    guesses = {
        Rule.FILE: _pages_of_files(references),
        Rule.FOLDER: documents_by_folder(names),
        Rule.NAME: [pages for pages in series if not is_running_number(names, pages)],
    }
    unnamed = {page for page in range(len(references)) if not matched[page] and not own_ids[page]}
    for rule, groups in guesses.items():
        links[rule] = [[page for page in pages if page in unnamed] for pages in groups]
    links[Rule.COPY_BY_NAME] = copies_by_name(names)
    if compare_pixels and not all(given):
        links = _with_copies(links, find_copies(references), len(references))

    grouping = _grouping_of(links, len(references))
    grouped = {page for rule in guesses for pages in links[rule] if len(pages) > 1 for page in pages}
    running = [references[pages[-1]] for pages in series if pages[-1] in unnamed and pages[-1] not in grouped]
    return replace(grouping, running_number=running[0].rpartition(os.sep)[2] if running else "")


def group_copies(dataset: Dataset, grouping: Grouping) -> np.ndarray:
    """Returns, for each page, the position of its first copy. These are the finest groups to split by."""
    links = {rule: groups for rule, groups in grouping.links.items() if rule.finds_copies}
    references = list(dataset.pages.files)
    if Rule.COPY_BY_NAME not in links:
        links[Rule.COPY_BY_NAME] = copies_by_name(parse_names(references))
    if Rule.COPY_BY_PIXELS not in links:
        links[Rule.COPY_BY_PIXELS] = find_copies(references)
    links[Rule.FILE] = positions_by_key(references)  # A page that is listed twice.
    return _grouping_of(links, len(references)).documents


def pattern_matches(dataset: Dataset, pattern: str) -> bool:
    """Whether the pattern names the document of any page."""
    return any(_search_names(list(dataset.pages.files), pattern))


def relative_paths(references: Sequence[str]) -> list[str]:
    """Returns the pages' paths below the folder that holds them all, with forward slashes."""
    shared = os.path.commonprefix(list(references))  # noqa: RUF071 (commonpath takes seconds on large sets)
    start = shared.rfind(os.sep) + 1
    return [reference[start:].replace(os.sep, "/") for reference in references]


def _grouping_by_ids(ids: Sequence[str]) -> Grouping:
    first_pages: dict[str, int] = {}
    documents = np.fromiter(map(first_pages.setdefault, ids, range(len(ids))), np.int64, len(ids))
    return Grouping(documents, {}, Counter({Rule.OWN_ID: len(first_pages)}), own_ids=ids)


def _with_copies(links: Links, copies: list[list[int]], count: int) -> Links:
    """Adds the copies. A page that many documents include, such as a firm's terms, belongs to none of them.

    It would otherwise tie them all into one.
    """
    documents = _grouping_of(links, count).documents
    boilerplate = set()
    for pages in copies:
        if len(set(documents[pages].tolist())) > _MOST_COPIES_OF_A_DOCUMENT:
            boilerplate.update(pages)
    result = dict(links)
    for rule, groups in links.items():
        if boilerplate and not rule.finds_copies:
            result[rule] = [[page for page in pages if page not in boilerplate] for pages in groups]
    result[Rule.COPY_BY_PIXELS] = copies
    return result


def _grouping_of(links: Links, count: int) -> Grouping:
    documents = DisjointSets(count)
    joins: Counter[Rule] = Counter()
    for rule, groups in links.items():
        for pages in groups:
            has_joined = len(pages) > 1 and documents.join(pages)
            if has_joined or (pages and rule in (Rule.PATTERN, Rule.OWN_ID)):
                joins[rule] += 1
    return Grouping(np.array(documents.roots(), np.int64), links, joins)


def _pages_of_files(references: Sequence[str]) -> list[list[int]]:
    return positions_by_key(split_reference(reference)[0] for reference in references)


def _pattern_keys(references: Sequence[str], pattern: str) -> list[tuple[str, ...] | None]:
    keys = _search_names(references, pattern)
    if references and not any(keys):
        raise InputError(f"{references[0]}: the pattern '{pattern}' matches neither this page nor any other")
    return keys


def _search_names(references: Sequence[str], pattern: str) -> list[tuple[str, ...] | None]:
    """Returns what the pattern captures in each file's name, or in its path if the pattern has a slash."""
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"'{pattern}': not a regular expression to group pages by ({error})") from error
    if "/" in pattern:
        texts = relative_paths(references)
    else:
        texts = [reference.rpartition(os.sep)[2] for reference in references]
    matches = map(expression.search, texts)
    return [found and (found.groups("") or (found[0],)) for found in matches]
