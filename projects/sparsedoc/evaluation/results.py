"""What an evaluation leaves in its folder, whether it follows training or stands alone."""

import json
import logging
import zipfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from sparsedoc.common.errors import InputError
from sparsedoc.common.output_folder import EarlierFiles, OutputFolder
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.report.page import is_report, render_report
from sparsedoc.evaluation.report.pictures import Refinement
from sparsedoc.evaluation.report.summary import summary_table
from sparsedoc.evaluation.scoring import score

logger = logging.getLogger(__name__)
RESULTS_VERSION = 1
RESULTS_FILE = "results.json"
REPORT_FILE = "report.html"
_PREFIX = "detections-"
_SUFFIX = ".npz"


def write_results(
    folder: OutputFolder,
    evaluations: Mapping[str, Evaluation],
    metrics: Path | None = None,
    refinement: Refinement | None = None,
) -> None:
    """Writes the figures, the report and the detections, in place of those of an earlier evaluation.

    Args:
        metrics: the run's `metrics.json`, for the report's training curves.
    """
    results = folder.path / RESULTS_FILE
    report = folder.path / REPORT_FILE
    detections = {name: _detections_file(folder.path, name) for name in evaluations}
    folder.check_replaceable(results, report, *detections.values())
    scores = {name: score(evaluation) for name, evaluation in evaluations.items()}
    page = render_report(folder.path.resolve().name, evaluations, scores, metrics, refinement)
    folder.remove(saved_evaluations(folder.path).values())
    for name, evaluation in evaluations.items():
        with folder.open(detections[name]) as file:
            evaluation.save(file)
    folder.write_bytes(report, page.encode(errors="replace"))
    # Last, because its presence marks a run as finished.
    folder.write_json(results, {"format_version": RESULTS_VERSION, "datasets": scores})
    logger.info("%s\nSee %s; all figures are in %s", summary_table(scores), report, results)


def evaluation_folder(path: Path, overwrite: bool) -> OutputFolder:
    """Returns the folder for an evaluation that stands alone, after checking that nothing would be lost."""
    folder = OutputFolder(path, lambda path: EarlierFiles(earlier_result_files(path)))
    if (path / "config.yaml").exists() and (path / "log.txt").exists():
        raise InputError(f"{path}: holds a training run; choose another --out")
    folder.check_replaceable(path / RESULTS_FILE, path / REPORT_FILE, _detections_file(path, "test"))
    if not overwrite and any(map(folder.owns, result_files(path))):
        raise InputError(f"{path}: already holds results; pass --overwrite to replace them")
    return folder


def _detections_file(folder: Path, dataset: str) -> Path:
    return folder / f"{_PREFIX}{quote(dataset, safe='')}{_SUFFIX}"


def saved_evaluations(folder: Path) -> dict[str, Path]:
    """Returns the `detections-*.npz` files of a folder, by the name of their dataset."""
    files = sorted(folder.glob(f"{_PREFIX}*{_SUFFIX}"))
    return {unquote(file.stem.removeprefix(_PREFIX)): file for file in files}


def result_files(folder: Path) -> list[Path]:
    """Returns the names that an evaluation takes in a folder."""
    return [folder / RESULTS_FILE, folder / REPORT_FILE, *saved_evaluations(folder).values()]


def earlier_result_files(folder: Path) -> list[Path]:
    """Returns those of `result_files` whose contents show that sparsedoc wrote them."""
    recognisers = {RESULTS_FILE: _is_results, REPORT_FILE: is_report}
    return [
        file
        for file in result_files(folder)
        if file.is_file() and recognisers.get(file.name, _is_saved_evaluation)(file)
    ]


def _is_results(file: Path) -> bool:
    try:
        content = json.loads(file.read_bytes())
        datasets = content["datasets"].values()
        return content.keys() == {"format_version", "datasets"} and all(
            "weighted_F1" in one for one in datasets
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return False


def _is_saved_evaluation(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return {"header.npy", "found_counts.npy"} <= set(archive.namelist())
    except zipfile.BadZipFile:
        return False
