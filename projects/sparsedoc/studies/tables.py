"""A study's results as Markdown, CSV and LaTeX."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path

from sparsedoc.common.class_names import class_key
from sparsedoc.common.output_folder import EarlierFiles, OutputFolder
from sparsedoc.evaluation.scoring import Scores
from sparsedoc.studies.paper import TABLE_AND_FIGURE, TABLES
from sparsedoc.studies.plan import Study, short_name

Lines = Sequence[Sequence[str]]
_TEXT_HEADER = ("Model", "Trained on", "Tested on")
_TEXT_COLUMNS = len(_TEXT_HEADER)
_SUFFIXES = ("md", "csv", "tex")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def check_tables_replaceable(study: Study) -> None:
    """Raises an `InputError` if a file that is not sparsedoc's stands where a table would go."""
    _output_folder(study).check_replaceable(*_table_files(study.out, study.name))


def write_tables(study: Study) -> str:
    """Writes the study's table in each format, and returns the Markdown."""
    lines = _table_lines(study)
    departures = study.departures()
    note = f"Not the paper's set-up: {'; '.join(departures)}." if departures else ""
    caption = f"{study.table.title}. {note}".strip()
    texts = _texts(caption, note, lines)
    check_tables_replaceable(study)
    output = _output_folder(study)
    for file, text in zip(_table_files(study.out, study.name), texts, strict=True):
        output.write_text(file, text)
    return texts[0]


def _texts(caption: str, note: str, lines: Lines) -> list[str]:
    """Returns the table in the format of each of `_SUFFIXES`."""
    return [_markdown(caption, lines), _csv(note, lines), _latex(caption, lines)]


def _table_files(out: Path, name: str) -> list[Path]:
    return [out / f"table-{name}.{suffix}" for suffix in _SUFFIXES]


def _output_folder(study: Study) -> OutputFolder:
    return OutputFolder(study.out, _earlier_tables)


def _earlier_tables(out: Path) -> EarlierFiles:
    """Recognises the tables of a release without a ledger: those that their CSV file gives again exactly."""
    recognised = []
    for name, table in TABLES.items():
        files = _table_files(out, name)
        try:
            header, *body = csv.reader(io.StringIO(files[1].read_bytes().decode(), newline=""))
            note = body[0][-1]
        except (OSError, ValueError, IndexError, csv.Error):
            continue
        if header[:_TEXT_COLUMNS] != list(_TEXT_HEADER) or any(len(line) != len(header) for line in body):
            continue
        lines = [[re.sub(r"^'(?=[-=+@\t\r])", "", cell) for cell in line[:-1]] for line in (header, *body)]
        texts = _texts(f"{table.title}. {note}".strip(), note, lines)
        same = [
            file
            for file, text in zip(files, texts, strict=True)
            if file.is_file() and file.read_bytes() == text.encode()
        ]
        if len(same) > 1:  # The CSV file alone would only vouch for itself.
            recognised += same
    return EarlierFiles(recognised)


def _table_lines(study: Study) -> Lines:
    """Returns the header and a line for each row, as text."""
    rows = study.rows()
    columns = study.table.columns
    header = [*_TEXT_HEADER, *columns]
    if any(row.paper for row in rows):
        header += [f"{name} (paper)" for name in columns]
    lines = [header]
    for row in rows:
        results = json.loads(study.evaluation(row).results.read_bytes())
        scores = next(iter(results["datasets"].values()))
        trained_on = ", ".join(map(short_name, study.train)) or row.config.partition("/")[0]
        values = (*_figures(scores, columns), *row.paper)
        figures = ["" if value is None else f"{value:.1f}" for value in values]
        lines.append([row.model, trained_on, short_name(row.test), *figures])
    return lines


def _figures(scores: Scores, columns: tuple[str, ...]) -> list[float | None]:
    if columns != TABLE_AND_FIGURE:
        return [scores[name] for name in columns]
    by_class = {class_key(name): figures["AP"] for name, figures in scores["classes"].items()}
    table = by_class.get("table")
    figure = by_class.get("figure")
    mean = None if table is None or figure is None else (table + figure) / 2
    return [table, figure, mean]


def _markdown(caption: str, lines: Lines) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\|*`<>\[\]]|(?<!\w)_|_(?!\w))", r"\\\1", text)

    header, *body = ("| " + " | ".join(escaped(cell) or "–" for cell in line) + " |" for line in lines)
    rule = "|" + "---|" * _TEXT_COLUMNS + "--:|" * (len(lines[0]) - _TEXT_COLUMNS)
    return "\n".join([escaped(caption), "", header, rule, *body, ""])


def _csv(note: str, lines: Lines) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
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
