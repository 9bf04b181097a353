"""What an evaluation leaves in its folder, whether it follows training or stands alone."""

import logging
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from sparsedoc.common.files import write_json
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.report.page import write_report
from sparsedoc.evaluation.report.pictures import Refinement
from sparsedoc.evaluation.report.summary import summary_table
from sparsedoc.evaluation.scoring import score

logger = logging.getLogger(__name__)
RESULTS_VERSION = 1
_PREFIX, _SUFFIX = "detections-", ".npz"


def write_results(
    folder: Path,
    evaluations: Mapping[str, Evaluation],
    metrics: Path | None = None,
    refinement: Refinement | None = None,
) -> None:
    """
    Args:
        metrics: the run's `metrics.json`, for the report's training curves.
    """
    scores = {name: score(evaluation) for name, evaluation in evaluations.items()}
    for earlier in saved_evaluations(folder).values():
        earlier.unlink()
    for name, evaluation in evaluations.items():
        evaluation.save(folder / f"{_PREFIX}{quote(name, safe='')}{_SUFFIX}")
    write_report(folder / "report.html", evaluations, scores, metrics, refinement)
    # Last, because its presence marks a run as finished.
    write_json(folder / "results.json", {"format_version": RESULTS_VERSION, "datasets": scores})
    logger.info(
        "%s\nSee %s; all figures are in %s",
        summary_table(scores),
        folder / "report.html",
        folder / "results.json",
    )


def saved_evaluations(folder: Path) -> dict[str, Path]:
    return {
        unquote(file.stem.removeprefix(_PREFIX)): file for file in sorted(folder.glob(f"{_PREFIX}*{_SUFFIX}"))
    }
