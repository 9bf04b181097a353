"""Comparing runs by a paired bootstrap, which shows the uncertainty of having only so many pages."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dataset_registry import Dataset
from sparsedoc.common.class_names import class_key
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.common.messages import text_table
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.report.summary import MAIN_FIGURES
from sparsedoc.evaluation.resampling import Resampler
from sparsedoc.evaluation.results import saved_evaluations

_ENOUGH_PAGES = 30


def compare_runs(folders: Sequence[Path], dataset: str | None, resamples: int) -> str:
    """Returns a table of the runs' scores, with 95% intervals, for each dataset that they all have.

    `dataset` limits it to the dataset of that name. All the runs are scored on the same resamples.
    """
    files_by_run = [saved_evaluations(folder) for folder in folders]
    for folder, files in zip(folders, files_by_run, strict=True):
        if not files:
            raise InputError(f"{folder}: holds no evaluation; give the output folder of a finished run")
    names = [name for name in files_by_run[0] if all(name in files for files in files_by_run)]
    if dataset is not None:
        names = [name for name in names if name == dataset]
    if not names:
        wanted = f"dataset {dataset!r}" if dataset else "dataset"
        available = some_of(list(files_by_run[0]))
        raise InputError(f"the runs have no {wanted} in common; {folders[0]} has {available}")

    tables = []
    for name in names:
        evaluations = [Evaluation.load(files[name]) for files in files_by_run]
        _check_same_truth(name, folders, evaluations)
        tables.append(_comparison_table(name, folders, evaluations, resamples))
    return "\n\n".join(tables)


class _TruthSummary(NamedTuple):
    """What must be equal for two runs' scores to be comparable. Pages are in order of their names."""

    classes: list[str]
    files: list[str]
    object_counts: list[int]
    box_sums: np.ndarray  # (pages, 4); the sum of each page's boxes.


def _order_by_name(truth: Dataset) -> np.ndarray:
    """Returns an order of the pages that is the same in whichever format the dataset was read."""
    return np.argsort(list(truth.pages.files), kind="stable")


def _summarise(truth: Dataset) -> _TruthSummary:
    order = _order_by_name(truth)
    pages, rows = truth.object_index()
    box_sums = np.zeros((len(truth), 4))
    np.add.at(box_sums, pages, truth.objects.boxes[rows])
    return _TruthSummary(
        classes=sorted(map(class_key, truth.classes)),
        files=sorted(truth.pages.files),
        object_counts=truth.objects_per_page()[order].tolist(),
        box_sums=box_sums[order],
    )


def _check_same_truth(name: str, folders: Sequence[Path], evaluations: Sequence[Evaluation]) -> None:
    first = _summarise(evaluations[0].truth)
    for folder, evaluation in zip(folders[1:], evaluations[1:], strict=True):
        other = _summarise(evaluation.truth)
        if other.classes != first.classes:
            raise InputError(
                f"{folder}: is scored on {some_of(other.classes, 8)}, but {folders[0]} on "
                f"{some_of(first.classes, 8)}. Evaluate again with --classes or --map"
            )
        has_same_pages = other.files == first.files and other.object_counts == first.object_counts
        if not has_same_pages or not np.allclose(other.box_sums, first.box_sums, atol=0.1):
            raise InputError(f"{folder}: its {name!r} has other pages or objects than that of {folders[0]}")


def _comparison_table(
    name: str, folders: Sequence[Path], evaluations: Sequence[Evaluation], resamples: int
) -> str:
    samples = [_bootstrap_samples(evaluation, resamples) for evaluation in evaluations]
    rows = []
    for index, (folder, evaluation) in enumerate(zip(folders, evaluations, strict=True)):
        thresholds = some_of(sorted(set(evaluation.thresholds)))
        rows.append([folder, *_intervals(samples[index], is_difference=False), thresholds])
        if index > 0:
            rows.append(
                ["  minus the first", *_intervals(samples[index] - samples[0], is_difference=True), ""]
            )
    page_count = len(evaluations[0].truth)
    lines = [
        f"{name}: {page_count:,} pages; 95% intervals from {resamples:,} resamples; * marks a "
        "difference whose interval excludes 0",
        text_table(["", *MAIN_FIGURES, "thresholds"], rows),
    ]
    if page_count < _ENOUGH_PAGES:
        lines.append("With so few pages the intervals are too narrow, and a * proves little.")
    return "\n".join(lines)


def _bootstrap_samples(evaluation: Evaluation, resamples: int) -> np.ndarray:
    """Returns (1 + resamples, MAIN_FIGURES) scores. The first row is for the dataset as it is."""
    page_count = len(evaluation.truth)
    resampler = Resampler(evaluation)
    # A fixed seed, and pages in order of their names, give every run the same resamples.
    random = np.random.default_rng(0)
    rank_by_name = np.argsort(_order_by_name(evaluation.truth))
    samples = [resampler.figures(np.ones(page_count))]
    for _ in range(resamples):
        copies = np.bincount(random.integers(page_count, size=page_count), minlength=page_count)
        samples.append(resampler.figures(copies[rank_by_name]))
    return np.array(samples)


def _intervals(samples: np.ndarray, is_difference: bool) -> list[str]:
    """Formats each score with its 95% interval, and stars a difference whose interval excludes 0."""
    spec = "+.1f" if is_difference else ".1f"
    lows, highs = np.nanpercentile(samples[1:], [2.5, 97.5], axis=0)
    cells = []
    for value, low, high in zip(samples[0], lows, highs, strict=True):
        mark = "*" if is_difference and low * high > 0 else " "
        cells.append(f"{value:{spec}} ({low:{spec}}, {high:{spec}}){mark}")
    return cells
