"""Making train, val and test from an export, which may be split already."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dataset_registry.checking import find_leaks
from dataset_registry.dataset import Dataset, Objects, Pages
from dataset_registry.first_release import own_document_ids
from dataset_registry.grouping import group_pages
from dataset_registry.problems import raise_or_warn
from dataset_registry.splitting import choose_sides, parts_of
from dataset_registry.strings import Strings
from sparsedoc.common.class_names import distinct_classes
from sparsedoc.common.errors import InputError

logger = logging.getLogger(__name__)


def divide_export(
    source: str,
    given: Mapping[str, Dataset],
    shares: Mapping[str, float],
    seed: int = 0,
    pattern: str = "",
    keep_leaks: bool = False,
) -> dict[str, Dataset]:
    """Returns "train", and those of "val" and "test" that the export has or that `shares` asks for.

    The export's own splits are kept, and a missing one is cut from "train". A document that is in
    several splits goes to "train" whole, and other documents take the place of its pages.

    Args:
        source: names the export in messages.
        given: the export's splits. One that is not split is all "train".
        shares: the share of all pages for each split that may have to be cut.
        pattern: a regular expression for the part of a file's name that names its document.
        keep_leaks: whether every page of the export's own "val" and "test" stays there regardless.
    """
    names = [name for name in ("train", "val", "test") if name in given or shares.get(name)]
    own = {name: given[name] for name in names if name in given}
    whole = _concatenate(source, list(own.values()))
    grouping = group_pages([whole], pattern)
    logger.info("%s: %s.", source, grouping.describe())
    counts = [
        len(own[name]) if name in own else max(1, round(shares[name] * len(whole))) for name in names[1:]
    ]
    if len(own) == 1:
        sides = choose_sides(whole, grouping, counts, seed)
    else:
        _announce_own_splits(source, own, names)
        raise_or_warn(source, find_leaks(own, grouping))
        before = np.repeat([names.index(name) for name in own], [len(part) for part in own.values()])
        if keep_leaks:
            sides = _cut_missing_only(whole, before, counts, seed, pattern)
        else:
            sides = choose_sides(whole, grouping, counts, seed, before)
            _announce_moves(source, int(((before > 0) & (sides != before)).sum()))
    parts = parts_of(whole, sides, len(names))
    if not all(parts):
        cause = "are too few, or too many of them are copies, to divide and still train on every class"
        raise InputError(f"{source}: its {len(whole):,} pages {cause}")
    return {name: _with_distinct_ids(part) for name, part in zip(names, parts, strict=True)}


def _cut_missing_only(
    whole: Dataset, before: np.ndarray, counts: Sequence[int], seed: int, pattern: str
) -> np.ndarray:
    sides = before.copy()
    missing = [side for side in range(1, len(counts) + 1) if side not in before]
    if missing:
        train = whole.take(np.flatnonzero(before == 0))
        wanted = [counts[side - 1] for side in missing]
        sides[before == 0] = np.array([0, *missing])[
            choose_sides(train, group_pages([train], pattern), wanted, seed)
        ]
    return sides


def _announce_own_splits(source: str, own: Mapping[str, Dataset], names: Sequence[str]) -> None:
    sizes = ", ".join(f"{name} ({len(part):,} pages)" for name, part in own.items())
    cuts = "".join(f" The {name} pages are cut from train." for name in names if name not in own)
    logger.info("%s: is already split into %s, so those splits are used.%s", source, sizes, cuts)


def _announce_moves(source: str, moved: int) -> None:
    if moved:
        logger.warning(
            "%s: %s pages left val or test to join their documents, and other documents took their place. "
            "--keep-leaks writes the export's splits as they are.",
            source,
            f"{moved:,}",
        )


def _concatenate(source: str, datasets: Sequence[Dataset]) -> Dataset:
    """Returns one dataset with the pages of all, and with only the document ids that can be trusted."""
    documents = Strings.of(own for dataset in datasets for own in own_document_ids(dataset))
    if len(datasets) == 1:
        return replace(datasets[0], source=source, pages=datasets[0].pages._replace(documents=documents))
    classes = distinct_classes(name for dataset in datasets for name in dataset.classes)
    datasets = [dataset.with_classes(classes) for dataset in datasets]
    pages = [dataset.pages for dataset in datasets]
    objects = [dataset.objects for dataset in datasets]
    starts = np.cumsum([0, *(len(own.boxes) for own in objects[:-1])])
    outlines = [own.outlines if len(own.outlines) else Strings.of([""] * len(own.boxes)) for own in objects]
    return replace(
        datasets[0],
        source=source,
        problems=(),
        pages=Pages(
            ids=_joined([own.ids for own in pages]),
            files=_joined([own.files for own in pages]),
            documents=documents,
            sizes=np.concatenate([own.sizes for own in pages]),
            spans=np.concatenate([own.spans + start for own, start in zip(pages, starts, strict=True)]),
        ),
        objects=Objects(
            boxes=np.concatenate([own.boxes for own in objects]),
            labels=np.concatenate([own.labels for own in objects]),
            crowds=np.concatenate([own.crowds for own in objects]),
            areas=np.concatenate([own.areas for own in objects]),
            outlines=_joined(outlines),
        ),
    )


def _joined(columns: Sequence[Strings]) -> Strings:
    starts = np.cumsum([0, *(len(column.content) for column in columns[:-1])])
    spans = [column.spans + start for column, start in zip(columns, starts, strict=True)]
    return Strings(np.concatenate([column.content for column in columns]), np.concatenate(spans))


def _with_distinct_ids(dataset: Dataset) -> Dataset:
    """Numbers the pages afresh if those from different splits have the same ids."""
    if len({own.strip('"') for own in dataset.pages.ids}) == len(dataset):
        return dataset
    ids = Strings.of(str(number) for number in range(1, len(dataset) + 1))
    return replace(dataset, pages=dataset.pages._replace(ids=ids))
