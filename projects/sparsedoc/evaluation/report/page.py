"""Gathering what the report shows, and filling its template."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.metrics.matching import true_objects
from sparsedoc.evaluation.metrics.mistakes import KINDS, NONE, Outcomes, explain
from sparsedoc.evaluation.report.pictures import Refinement, thumbnail
from sparsedoc.evaluation.scoring import Scores

_TITLE = re.compile(rb"<title>[^<]*: sparsedoc report</title>")
_WORST_PAGES = 24
_MOST_PAGES = 60
_MOST_CLASSES_IN_MATRIX = 30


def is_report(file: Path) -> bool:
    """Whether a file has the title that `render_report` gives."""
    with file.open("rb") as opened:
        return _TITLE.search(opened.read(2048)) is not None


def render_report(
    title: str,
    evaluations: Mapping[str, Evaluation],
    scores: Mapping[str, Scores],
    metrics: Path | None,
    refinement: Refinement | None,
) -> str:
    """Returns the report as one HTML page that needs no other file."""
    from sparsedoc.evaluation.report import plots  # Matplotlib is slow to import.

    loader = jinja2.PackageLoader("sparsedoc.evaluation.report", ".")
    template = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    ).get_template("report.html")
    datasets = [
        {
            "name": name,
            "source": Path(one.truth.source).name,
            "scores": scores[name],
            "charts": plots.score_charts(one),
            **_analysis(one),
        }
        for name, one in reversed(list(evaluations.items()))  # Test sets first.
    ]
    return template.render(
        title=title,
        kinds=KINDS,
        datasets=datasets,
        training=plots.training_charts(metrics) if metrics is not None and metrics.exists() else [],
        refinement=refinement,
        refined_page=refinement and thumbnail(evaluations[refinement.dataset].truth, refinement.page),
    )


def _analysis(evaluation: Evaluation) -> dict[str, Any]:
    truth = evaluation.truth
    classes = truth.classes
    objects = [true_objects(truth, page) for page in range(len(truth))]
    outcomes = [explain(*true, found) for true, found in zip(objects, evaluation.selected, strict=True)]
    counts = Counter(mistake for page in outcomes for mistake in page.mistakes)

    # The last row and column, at index NONE, stand for "nothing".
    matrix = np.zeros((len(classes) + 1,) * 2, int)
    true_labels = np.concatenate([labels for _, labels, _ in objects])
    real = ~np.concatenate([crowds for _, _, crowds in objects])
    np.add.at(matrix, (true_labels[real], np.concatenate([page.found_as for page in outcomes])[real]), 1)
    matrix[NONE, :NONE] = [
        counts["false", label] + counts["false alarm", label] for label in range(len(classes))
    ]

    pages = []
    for page in _pages_to_show(outcomes):
        boxes, labels, _ = objects[page]
        pages.append(
            thumbnail(truth, page)
            | {
                "mistakes": sorted({(kind, int(label)) for kind, label in outcomes[page].mistakes}),
                "summary": Counter(kind for kind, _ in outcomes[page].mistakes).most_common(),
                "objects": list(zip(boxes.tolist(), labels.tolist(), outcomes[page].objects, strict=True)),
                "detections": list(
                    zip(
                        *(column.tolist() for column in evaluation.selected[page]),
                        outcomes[page].detections,
                        strict=True,
                    )
                ),
            }
        )
    return {
        "classes": classes,
        "counts": counts,
        "matrix": matrix.tolist() if len(classes) <= _MOST_CLASSES_IN_MATRIX else None,
        "pages": pages,
        "faulty_pages": sum(bool(page.mistakes) for page in outcomes),
    }


def _pages_to_show(outcomes: Sequence[Outcomes]) -> list[int]:
    """Those with the most mistakes, and the worst for each kind and class, for the filters to find."""
    ranked = sorted(
        (page for page, one in enumerate(outcomes) if one.mistakes),
        key=lambda page: -len(outcomes[page].mistakes),
    )
    shown = ranked[:_WORST_PAGES]
    seen = {mistake for page in shown for mistake in outcomes[page].mistakes}
    for page in ranked[_WORST_PAGES:]:
        if len(shown) < _MOST_PAGES and not seen.issuperset(outcomes[page].mistakes):
            shown.append(page)
            seen.update(outcomes[page].mistakes)
    return shown
