"""The main figures as a table for the terminal."""

from collections.abc import Iterator, Mapping

from sparsedoc.common.class_names import class_key
from sparsedoc.common.errors import some_of
from sparsedoc.common.messages import text_table
from sparsedoc.evaluation.scoring import Scores

MAIN_FIGURES = ("AP", "AP50", "AP75", "weighted_F1")


def summary_table(results: Mapping[str, Scores]) -> str:
    """Returns a row for each dataset and each of its classes, followed by notes on the classes."""
    rows = []
    notes: list[str] = []
    for dataset, scores in results.items():
        rows.append(_row(dataset, scores))
        for class_name, class_scores in scores["classes"].items():
            rows.append(_row(f"  {class_name}", class_scores))
        notes.extend(_class_notes(dataset, scores))
    return "\n".join([text_table(["", *MAIN_FIGURES], rows), *notes])


def _row(name: str, scores: Scores) -> list[str]:
    if scores["AP"] is None:  # There was no true object to find.
        return [name] + ["–"] * len(MAIN_FIGURES)
    return [name] + [f"{scores[key]:.1f}" for key in MAIN_FIGURES]


def _class_notes(dataset: str, scores: Scores) -> Iterator[str]:
    """Yields a sentence for each class that is scored under another name, and for those not scored."""
    for model_class, dataset_class in scores["class_mapping"].items():
        if class_key(model_class) != class_key(dataset_class):
            yield f"{dataset}: the model's {model_class} is scored as {dataset_class}."
    for side, names in scores["unscored_classes"].items():
        if names:
            yield f"{dataset}: not scored, because only the {side} has them: {some_of(names, 12)}."
