"""A study's results as Markdown, CSV and LaTeX."""

import csv
import io
import json
import re
from collections.abc import Sequence

from sparsedoc.common.class_names import class_key
from sparsedoc.common.files import write_text
from sparsedoc.evaluation.scoring import Scores
from sparsedoc.studies.paper import TABLE_AND_FIGURE
from sparsedoc.studies.plan import Study, short_name

Lines = Sequence[Sequence[str]]
_TEXT_COLUMNS = 3
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def write_tables(study: Study) -> str:
    """Returns the Markdown."""
    rows, columns = study.rows(), study.table.columns
    with_paper = any(row.paper for row in rows)
    lines = [
        ["Model", "Trained on", "Tested on", *columns, *(f"{name} (paper)" for name in columns if with_paper)]
    ]
    for row in rows:
        scores = next(iter(json.loads(study.evaluation(row).results.read_bytes())["datasets"].values()))
        trained_on = ", ".join(map(short_name, study.train)) or row.config.partition("/")[0]
        figures = (
            "" if value is None else f"{value:.1f}" for value in (*_figures(scores, columns), *row.paper)
        )
        lines.append([row.model, trained_on, short_name(row.test), *figures])
    departures = study.departures()
    note = f"Not the paper's set-up: {'; '.join(departures)}." if departures else ""
    caption = f"{study.table.title}. {note}".strip()
    texts = {"md": _markdown(caption, lines), "csv": _csv(note, lines), "tex": _latex(caption, lines)}
    for suffix, text in texts.items():
        write_text(study.out / f"table-{study.name}.{suffix}", text)
    return texts["md"]


def _figures(scores: Scores, columns: tuple[str, ...]) -> list[float | None]:
    if columns != TABLE_AND_FIGURE:
        return [scores[name] for name in columns]
    by_class = {class_key(name): figures["AP"] for name, figures in scores["classes"].items()}
    table, figure = by_class.get("table"), by_class.get("figure")
    return [table, figure, None if table is None or figure is None else (table + figure) / 2]


def _markdown(caption: str, lines: Lines) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\|*`<>\[\]]|(?<!\w)_|_(?!\w))", r"\\\1", text)

    header, *body = ("| " + " | ".join(escaped(cell) or "–" for cell in line) + " |" for line in lines)
    rule = "|" + "---|" * _TEXT_COLUMNS + "--:|" * (len(lines[0]) - _TEXT_COLUMNS)
    return "\n".join([escaped(caption), "", header, rule, *body, ""])


def _csv(note: str, lines: Lines) -> str:
    writer = csv.writer(text := io.StringIO())
    for line, last in zip(lines, ["Note", *[note] * (len(lines) - 1)], strict=True):
        # A spreadsheet would take a name that starts like a formula for one.
        writer.writerow(
            [f"'{cell}" if cell.startswith(tuple("=+-@\t\r")) else cell for cell in (*line, last)]
        )
    return text.getvalue()


def _latex(caption: str, lines: Lines) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\~^<>&%$#_{}]", lambda found: _LATEX.get(found[0], "\\" + found[0]), text)

    header, *body = (" & ".join(escaped(cell) or "--" for cell in line) + r" \\" for line in lines)
    columns = "l" * _TEXT_COLUMNS + "r" * (len(lines[0]) - _TEXT_COLUMNS)
    opening = [
        r"\begin{table}",
        rf"\caption{{{escaped(caption)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
    ]
    return "\n".join([*opening, header, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}", ""])
