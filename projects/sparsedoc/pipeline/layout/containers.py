"""Weighing tables and figures, which keep the text in them, against the claims of text classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from sparsedoc.documents.geometry import enclosing_box
from sparsedoc.inference.detections import Detections, box_areas, box_overlaps
from sparsedoc.pipeline.layout.claims import Claims, lines_held
from sparsedoc.pipeline.layout.lines import Lines
from sparsedoc.pipeline.layout.roles import role_of
from sparsedoc.schema.model_card import ModelCard
from sparsedoc.schema.result import PageObject

_WEAKEST = 0.1
_FEWEST_CELLS = 8
_LEAST_OVERLAP = 0.1
_STRONGER = 1.5  # How many times the score of the claims on its lines.


def keeps_text(item: PageObject) -> bool:
    """Whether the text within an object is part of it."""
    return role_of(item.label) in ("table", "figure")


def is_prose(item: PageObject, lines: Lines, claims: Claims) -> bool:
    """Whether what the model took for a table or figure is more likely the running text that fills it."""
    return keeps_text(item) and claims.strengths(lines_held(np.array([item.box]), lines))[0] > item.score


def weak_containers(
    guesses: Detections, card: ModelCard, known: Sequence[PageObject], lines: Lines, claims: Claims
) -> Iterator[PageObject]:
    """Yields the tables and figures below their thresholds whose many lines nothing else claims as strongly.

    Each of their cells and labels would otherwise become an object.
    """
    is_container = np.array([role_of(name) in ("table", "figure") for name in card.classes])
    weak = guesses.take(is_container[guesses.labels] & (guesses.scores >= _WEAKEST))
    weak = weak.take(np.argsort(-weak.scores))
    held = lines_held(weak.boxes, lines)
    is_likely = (held.sum(1) >= _FEWEST_CELLS) & (weak.scores > _STRONGER * claims.strengths(held))
    taken = np.array([item.box for item in known], float).reshape(-1, 4)
    for index in np.flatnonzero(is_likely):
        box = enclosing_box(lines.boxes[held[index]])
        label = weak.labels[index]
        if role_of(card.classes[label]) == "figure":
            box = enclosing_box(np.array([box, weak.boxes[index]]))
        if (
            box_overlaps(box, taken)[0] > _LEAST_OVERLAP * np.minimum(box_areas(box), box_areas(taken))
        ).any():
            continue
        taken = np.vstack([taken, box])
        score = max(float(weak.scores[index]), card.thresholds[label])
        rotation = int(np.bincount(lines.rotations[held[index]]).argmax())
        yield PageObject(card.classes[label], score, tuple(box.tolist()), rotation)
