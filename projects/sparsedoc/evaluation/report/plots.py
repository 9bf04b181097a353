"""The report's charts, each as the address of an embedded SVG image."""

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

Lines = Mapping[str, tuple[Sequence[float] | np.ndarray, Sequence[float] | np.ndarray]]
_MOST_LINES = 13
# Class names stay text: the browser draws them in its own fonts, and a $ starts no formula.
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _chart(title: str, across: str, lines: Lines, percent: bool = True) -> dict[str, str]:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(4.6, 3.3))
        axes = figure.add_axes((0.11, 0.15, 0.86, 0.75), title=title, xlabel=across)
        shown = list(lines)[:_MOST_LINES]
        drawn = [
            axes.plot(
                *lines[name],
                marker="." if len(lines[name][0]) < 50 else "",
                linestyle="--" if index >= 10 else "-",
            )[0]
            for index, name in enumerate(shown)
        ]
        axes.set_ylim(0, 102 if percent else None)
        axes.grid(alpha=0.3)
        axes.legend(drawn, shown, fontsize=8)
        figure.savefig(content := io.BytesIO(), format="svg", metadata={"Date": None})
    return {
        "title": title,
        "image": "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode(),
    }


def score_charts(evaluation: Evaluation) -> list[dict[str, str]]:
    matches = evaluation.matches
    commonest = [
        label
        for label in np.argsort(-matches.true_counts, kind="stable").tolist()
        if matches.true_counts[label]
    ]
    labels = {evaluation.truth.classes[label]: label for label in commonest}
    pooled = {"(all classes)": None} if len(labels) != 1 else {}
    f1 = {name: (IOU_THRESHOLDS, 100 * matches.rates(label)[2]) for name, label in (pooled | labels).items()}
    charts = [_chart("F1 against IoU", "IoU threshold", f1)]
    for index in (0, 5) if labels else ():
        curves = {
            name: (np.arange(101), 100 * evaluation.curves[index, :, label]) for name, label in labels.items()
        }
        charts.append(_chart(f"Precision against recall at IoU {IOU_THRESHOLDS[index]}", "recall", curves))
    return charts


def training_charts(metrics: Path) -> list[dict[str, str]]:
    series: dict[str, dict[int, float]] = {}
    for line in metrics.read_text(encoding="utf-8").splitlines():
        with suppress(ValueError):  # A kill can leave half a line.
            figures = json.loads(line)
            for name, value in figures.items():
                series.setdefault(name, {})[figures["iteration"] + 1] = value
    lines = {
        name: (sorted(values), [values[step] for step in sorted(values)]) for name, values in series.items()
    }
    validation = {
        name.partition("/")[2]: line for name, line in lines.items() if name.startswith("validation/")
    }
    charts = (
        [_chart("Training loss", "step", {"total": lines["total_loss"]}, percent=False)]
        if "total_loss" in lines
        else []
    )
    return charts + ([_chart("Validation", "step", validation)] if validation else [])
