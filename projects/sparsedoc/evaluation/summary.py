"""The main figures as a table for the terminal."""

from collections.abc import Mapping

from sparsedoc.evaluation.scoring import Scores
from sparsedoc.messages import text_table

MAIN_FIGURES = ("AP", "AP50", "AP75", "weighted_F1")


def summary_table(results: Mapping[str, Scores]) -> str:
    rows = []
    for dataset, scores in results.items():
        parts = [(dataset, scores), *((f"  {name}", figures) for name, figures in scores["classes"].items())]
        rows += [
            [name, *("–" if part[key] is None else f"{part[key]:.1f}" for key in MAIN_FIGURES)]
            for name, part in parts
        ]
    return text_table(["", *MAIN_FIGURES], rows)
