"""The main figures as a table for the terminal."""

from collections.abc import Iterator, Mapping

from sparsedoc.common.class_names import class_key
from sparsedoc.common.errors import some_of
from sparsedoc.common.messages import text_table
from sparsedoc.evaluation.scoring import Scores

MAIN_FIGURES = ("AP", "AP50", "AP75", "weighted_F1")


def summary_table(results: Mapping[str, Scores]) -> str:
    rows = []
    for dataset, scores in results.items():
        parts = [(dataset, scores), *((f"  {name}", figures) for name, figures in scores["classes"].items())]
        rows += [
            [name, *("–" if part["AP"] is None else f"{part[key]:.1f}" for key in MAIN_FIGURES)]
            for name, part in parts
        ]
    return "\n".join(
        [
            text_table(["", *MAIN_FIGURES], rows),
            *(note for pair in results.items() for note in _class_notes(*pair)),
        ]
    )


def _class_notes(dataset: str, scores: Scores) -> Iterator[str]:
    for own, theirs in scores["class_mapping"].items():
        if class_key(own) != class_key(theirs):
            yield f"{dataset}: the model's {own} is scored as {theirs}."
    for side, names in scores["unscored_classes"].items():
        if names:
            yield f"{dataset}: not scored, because only the {side} has them: {some_of(names, 12)}."
