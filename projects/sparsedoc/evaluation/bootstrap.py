"""Setting runs side by side, with the uncertainty that comes from having only so many pages."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sparsedoc.common.class_names import class_key
from sparsedoc.common.errors import InputError, some_of
from sparsedoc.common.messages import text_table
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.metrics.average_precision import IOU_THRESHOLDS, coco_evaluation, id_ranks
from sparsedoc.evaluation.metrics.matching import weighted_f1
from sparsedoc.evaluation.report.summary import MAIN_FIGURES
from sparsedoc.evaluation.results import saved_evaluations

_ENOUGH_PAGES = 30
_RECALLS = np.linspace(0, 1, 101)


class Resampler:
    """Gives MAIN_FIGURES for a dataset in which each page occurs a given number of times."""

    def __init__(self, evaluation: Evaluation) -> None:
        truth, matches = evaluation.truth, evaluation.matches
        pages, rows = truth.object_index()
        counted = ~truth.objects.crowds[rows]
        self.true = np.zeros((len(truth), len(truth.classes)))
        np.add.at(self.true, (pages[counted], truth.objects.labels[rows][counted]), 1)
        found_on = np.repeat(np.arange(len(truth)), [len(page.scores) for page in evaluation.selected])
        self.hits, self.found = np.zeros((2, len(truth), len(IOU_THRESHOLDS)))
        np.add.at(self.hits, found_on, matches.hits)
        np.add.at(self.found, found_on, matches.counted)

        # Matching happens within a page, so it is done once and holds for every resample.
        page_of_rank = np.argsort(id_ranks(truth))
        cells = [
            cell for cell in coco_evaluation(truth, evaluation.raw).evalImgs if cell and len(cell["dtScores"])
        ]
        self.ranked = []
        for label in range(len(truth.classes)):
            own = [cell for cell in cells if cell["category_id"] == label + 1]
            order = np.argsort(-np.concatenate([[], *(cell["dtScores"] for cell in own)]), kind="stable")
            ranks = np.repeat(
                [cell["image_id"] for cell in own], [len(cell["dtScores"]) for cell in own]
            ).astype(int)
            matched, ignored = (
                np.hstack([np.empty((len(IOU_THRESHOLDS), 0)), *(cell[key] for cell in own)]).astype(bool)[
                    :, order
                ]
                for key in ("dtMatches", "dtIgnore")
            )
            places = [
                (np.flatnonzero(hit & ~skip), np.flatnonzero(skip))
                for hit, skip in zip(matched, ignored, strict=True)
            ]
            self.ranked.append((page_of_rank[ranks[order] - 1], places))

    def figures(self, copies: np.ndarray) -> np.ndarray:
        true = copies @ self.true
        precisions = [
            self._average_precision(copies, *self.ranked[label], true[label])
            for label in np.flatnonzero(true)
        ]
        by_iou = np.mean(precisions, axis=0) if precisions else np.full(len(IOU_THRESHOLDS), np.nan)
        f1 = 2 * (copies @ self.hits) / np.maximum(copies @ self.found + true.sum(), 1)
        return 100 * np.array([by_iou.mean(), by_iou[0], by_iou[5], weighted_f1(f1)])

    @staticmethod
    def _average_precision(copies: np.ndarray, pages: np.ndarray, places: list, true: float) -> list[float]:
        weights = copies[pages]
        seen, results = weights.cumsum(), []
        for hits, ignored in places:
            right = weights[hits].cumsum()
            skipped = np.r_[0, weights[ignored].cumsum()][np.searchsorted(ignored, hits)]
            precision = np.r_[right / np.maximum(seen[hits] - skipped, 1), 0]
            best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
            results.append(float(best_from_here[np.searchsorted(right / true, _RECALLS)].mean()))
        return results


def compare_runs(folders: Sequence[Path], dataset: str | None, resamples: int) -> str:
    """A table for each dataset that all the runs were scored on. All runs see the same resamples."""
    saved = [saved_evaluations(folder) for folder in folders]
    for folder, files in zip(folders, saved, strict=True):
        if not files:
            raise InputError(f"{folder}: holds no evaluation; give the output folder of a finished run")
    names = [name for name in saved[0] if all(name in files for files in saved) and dataset in (None, name)]
    if not names:
        raise InputError(
            f"the runs have no dataset{f' {dataset!r}' if dataset else ''} in common; "
            f"{folders[0]} has {some_of(list(saved[0]))}"
        )
    return "\n\n".join(
        _compare(name, folders, [Evaluation.load(files[name]) for files in saved], resamples)
        for name in names
    )


def _compare(name: str, folders: Sequence[Path], evaluations: Sequence[Evaluation], resamples: int) -> str:
    # By name, since two formats of one dataset may list its pages in different orders.
    orders = [np.argsort(list(one.truth.pages.files), kind="stable") for one in evaluations]
    contents = [_truth_content(one, order) for one, order in zip(evaluations, orders, strict=True)]
    for folder, (names, boxes) in zip(folders, contents, strict=True):
        if names[2] != contents[0][0][2]:
            raise InputError(
                f"{folder}: is scored on {some_of(names[2], 8)}, but {folders[0]} on "
                f"{some_of(contents[0][0][2], 8)}. Evaluate again with --classes or --map"
            )
        if names != contents[0][0] or not np.allclose(boxes, contents[0][1], atol=0.1):
            raise InputError(f"{folder}: its {name!r} has other pages or objects than that of {folders[0]}")
    count, table, samples = len(orders[0]), [], []
    for folder, evaluation, order in zip(folders, evaluations, orders, strict=True):
        resampler, random, position = Resampler(evaluation), np.random.default_rng(0), np.argsort(order)
        draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(resamples))
        samples.append(
            np.array(
                [
                    resampler.figures(np.ones(count)),
                    *(resampler.figures(copies[position]) for copies in draws),
                ]
            )
        )
        table.append(
            [folder, *_cells(samples[-1], signed=False), some_of(sorted(set(evaluation.thresholds)))]
        )
        if len(samples) > 1:
            table.append(["  minus the first", *_cells(samples[-1] - samples[0], signed=True), ""])
    lines = [
        f"{name}: {count:,} pages; 95% intervals from {resamples:,} resamples; * marks a "
        "difference whose interval excludes 0",
        text_table(["", *MAIN_FIGURES, "thresholds"], table),
    ]
    if count < _ENOUGH_PAGES:
        lines.append("With so few pages the intervals are too narrow, and a * proves little.")
    return "\n".join(lines)


def _truth_content(evaluation: Evaluation, order: np.ndarray) -> tuple[list, np.ndarray]:
    """What must be equal for scores to compare: names and counts, and each page's summed boxes."""
    truth = evaluation.truth
    pages, rows = truth.object_index()
    boxes = np.zeros((len(truth), 4))
    np.add.at(boxes, pages, truth.objects.boxes[rows])
    return [
        sorted(truth.pages.files),
        truth.objects_per_page()[order].tolist(),
        sorted(map(class_key, truth.classes)),
    ], boxes[order]


def _cells(samples: np.ndarray, signed: bool) -> list[str]:
    style = "+.1f" if signed else ".1f"
    lows, highs = np.nanpercentile(samples[1:], [2.5, 97.5], axis=0)
    return [
        f"{value:{style}} ({low:{style}}, {high:{style}}){'*' if signed and low * high > 0 else ' '}"
        for value, low, high in zip(samples[0], lows, highs, strict=True)
    ]
