"""The report's charts, each as a title and an SVG image in a data URL."""

import base64
import io
import json
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.metrics.average_precision import IOU_THRESHOLDS

Values = Sequence[float] | np.ndarray
Line = tuple[Values, Values]  # Its x and y values.
_MAX_LINES = 13
_COLOURS = 10  # Matplotlib's colours repeat after this many, so further lines are dashed.
_MAX_MARKED_POINTS = 49
# Class names stay text: the browser draws them in its own fonts, and a $ starts no formula.
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def score_charts(evaluation: Evaluation) -> list[dict[str, str]]:
    """Returns a chart of F1 against IoU, and charts of precision against recall at IoU 0.5 and 0.75."""
    matches = evaluation.matches
    commonest_first = np.argsort(-matches.true_counts, kind="stable").tolist()
    labels = {
        evaluation.truth.classes[label]: label for label in commonest_first if matches.true_counts[label]
    }
    pooled = {"(all classes)": None} if len(labels) != 1 else {}
    lines: dict[str, Line] = {}
    for name, label in (pooled | labels).items():
        _, _, f1 = matches.rates(label)
        lines[name] = (IOU_THRESHOLDS, 100 * f1)
    charts = [_line_chart("F1 against IoU", "IoU threshold", lines)]
    if not labels:
        return charts

    recalls = np.arange(101)
    for iou in (0.5, 0.75):
        precisions = 100 * evaluation.curves[IOU_THRESHOLDS.tolist().index(iou)]
        lines = {name: (recalls, precisions[:, label]) for name, label in labels.items()}
        charts.append(_line_chart(f"Precision against recall at IoU {iou}", "recall", lines))
    return charts


def training_charts(metrics: Path) -> list[dict[str, str]]:
    """Returns charts of the loss and the validation scores, as far as a run's `metrics.json` has them."""
    lines = _read_metrics(metrics)
    charts = []
    if "total_loss" in lines:
        charts.append(_line_chart("Training loss", "step", {"total": lines["total_loss"]}, is_percent=False))
    prefix = "validation/"
    validation = {name.removeprefix(prefix): line for name, line in lines.items() if name.startswith(prefix)}
    if validation:
        charts.append(_line_chart("Validation", "step", validation))
    return charts


def _read_metrics(path: Path) -> dict[str, Line]:
    """Returns each metric's steps and values. A step that a resumed run repeated has its later value."""
    values_by_step: dict[str, dict[int, float]] = {}
    for text in path.read_text(encoding="utf-8").splitlines():
        with suppress(ValueError):  # A run that was killed can leave half a line.
            record = json.loads(text)
            for name, value in record.items():
                values_by_step.setdefault(name, {})[record["iteration"] + 1] = value
    lines: dict[str, Line] = {}
    for name, values in values_by_step.items():
        steps = sorted(values)
        lines[name] = (steps, [values[step] for step in steps])
    return lines


def _line_chart(
    title: str, x_label: str, lines: Mapping[str, Line], is_percent: bool = True
) -> dict[str, str]:
    svg = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        # It does not matter that Matplotlib's font lacks a character, since the browser draws the text.
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(4.6, 3.3))
        axes = figure.add_axes((0.11, 0.15, 0.86, 0.75), title=title, xlabel=x_label)
        names = list(lines)[:_MAX_LINES]
        handles = []
        for index, name in enumerate(names):
            x, y = lines[name]
            marker = "." if len(x) <= _MAX_MARKED_POINTS else ""
            linestyle = "-" if index < _COLOURS else "--"
            handles += axes.plot(x, y, marker=marker, linestyle=linestyle)
        axes.set_ylim(0, 102 if is_percent else None)
        axes.grid(alpha=0.3)
        axes.legend(handles, names, fontsize=8)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return {"title": title, "image": "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()}
