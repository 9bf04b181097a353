"""Sharing out a page's lines of text among its objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparsedoc.common.class_names import class_positions
from sparsedoc.inference.detections import Detections, box_areas, box_overlaps
from sparsedoc.pipeline.analysis.ink import GreyPage
from sparsedoc.pipeline.layout.claims import Claims, are_filled, fitted_boxes, lines_held
from sparsedoc.pipeline.layout.containers import is_prose, keeps_text, weak_containers
from sparsedoc.pipeline.layout.cues import find_cues, with_cues
from sparsedoc.pipeline.layout.leftovers import place_leftovers
from sparsedoc.pipeline.layout.lines import NO_LINES, Lines, find_lines
from sparsedoc.pipeline.layout.paragraphs import mend_paragraphs
from sparsedoc.pipeline.layout.roles import role_of
from sparsedoc.pipeline.state import PageState
from sparsedoc.schema.model_card import ModelCard
from sparsedoc.schema.result import PageObject

_WEAKEST = 0.03  # A lower score says nothing.
_LEAST_CONTRAST = 30  # grey levels
_MOSTLY = 0.8
_CLEARLY_BETTER = 0.35  # in score


@dataclass(frozen=True)
class FitText:
    """Gives each line to one object, and fits the boxes of the card's text classes to their lines."""

    card: ModelCard
    thresholds: Sequence[float]

    @property
    def labels(self) -> list[int]:
        """The indices of the text classes."""
        return [index for index in class_positions(self.card.text_classes, self.card.classes) if index >= 0]

    def __call__(self, page: PageState) -> PageState:
        labels = self.labels
        if not labels:
            return page
        lines = NO_LINES if page.text is None else find_lines(page.text.characters)
        names = [self.card.classes[index] for index in labels]
        texts = [item for item in page.objects if item.label in names]
        others = [item for item in page.objects if item.label not in names]
        found = page.guesses or _as_detections(texts, self.card.classes)
        found = found.take(np.isin(found.labels, labels) & (found.scores >= _WEAKEST))
        claims = Claims.from_detections(found, lines)
        others = self._others(others, lines, claims, page)
        containers = _boxes(list(filter(keeps_text, others)))
        groups = claims.settle(lines, ~lines_held(containers, lines).any(0))

        won = _masks(groups, lines)
        pictured = _pictured(texts, others, lines, fitted_boxes(won, lines), page.grey)
        is_left = ~lines_held(_boxes(others + pictured), lines).any(0) & ~won.any(0)
        leftovers = [line for line in np.flatnonzero(is_left) if _has_ink(page.grey, lines.inks[line])]
        groups = place_leftovers(lines, groups, np.array(leftovers, int))
        likeliest = claims.votes(_masks(groups, lines), len(self.card.classes)).argmax(1)
        is_formula = np.array([role_of(name) == "formula" for name in self.card.classes])[likeliest]
        groups = mend_paragraphs(lines, groups, is_formula, page.looks[0].rotation)
        return replace(page, objects=(*others, *pictured, *self._objects(groups, lines, claims, page)))

    def _others(
        self, found: list[PageObject], lines: Lines, claims: Claims, page: PageState
    ) -> list[PageObject]:
        """Returns the objects of other classes than text, as the lines confirm them."""
        kept = [item for item in found if not is_prose(item, lines, claims)]
        if page.guesses is None:
            return kept
        for item in weak_containers(page.guesses, self.card, kept, lines, claims):
            if item.score >= self.thresholds[self.card.classes.index(item.label)]:
                kept.append(replace(item, box=tuple(np.clip(item.box, 0, page.box[2:] * 2).tolist())))
        return kept

    def _objects(
        self, groups: list[np.ndarray], lines: Lines, claims: Claims, page: PageState
    ) -> list[PageObject]:
        """Returns an object for each group of lines, of the class with the most votes for its threshold."""
        if not groups:
            return []
        card = self.card
        masks = _masks(groups, lines)
        boxes = fitted_boxes(masks, lines).clip(0, page.box[2:] * 2)
        cues = find_cues(lines, groups, boxes, page.box, page.looks[0].rotation)
        votes = with_cues(claims.votes(masks, len(card.classes)), cues, card.classes)
        labels = self.labels
        chosen = np.take(labels, (votes / np.maximum(card.thresholds, 0.01))[:, labels].argmax(1))
        scores = np.maximum(claims.best_scores(masks), np.take(card.thresholds, chosen))
        return [
            PageObject(card.classes[label], score, tuple(box), int(lines.rotations[members[0]]))
            for members, label, score, box in zip(
                groups, chosen, scores.tolist(), boxes.tolist(), strict=True
            )
            if score >= self.thresholds[label] and box_areas(np.array(box)) > 0
        ]


def _pictured(
    texts: list[PageObject], others: list[PageObject], lines: Lines, typed: np.ndarray, grey: GreyPage
) -> list[PageObject]:
    """Returns the objects whose text is there to see but is not in the layer, as all of a scan's are.

    One that lies mostly within a `typed` box, or within a clearly better table, figure or text, is left out.
    """
    boxes = _boxes(texts)
    rivals = [*texts, *filter(keeps_text, others)]
    rival_scores = np.r_[[item.score for item in rivals], np.full(len(typed), np.inf)]
    shared, _ = box_overlaps(boxes[:, None], np.vstack([_boxes(rivals), typed]))
    is_better = rival_scores > rival_scores[: len(texts), None] + _CLEARLY_BETTER
    is_within = (is_better & (shared > _MOSTLY * box_areas(boxes)[:, None])).any(1)
    is_typed = are_filled(boxes, fitted_boxes(lines_held(boxes, lines), lines))
    return [texts[index] for index in np.flatnonzero(~is_within & ~is_typed) if _has_ink(grey, boxes[index])]


def _has_ink(grey: GreyPage, box: np.ndarray) -> bool:
    on_page = (box[2:] > 0).all() and (box[:2] * grey.scale < grey.pixels.shape[::-1]).all()
    return bool(on_page and np.ptp(grey.under(box)[0]) >= _LEAST_CONTRAST)


def _boxes(objects: Sequence[PageObject]) -> np.ndarray:
    return np.array([item.box for item in objects], float).reshape(-1, 4)


def _as_detections(objects: Sequence[PageObject], classes: list[str]) -> Detections:
    labels = np.array([classes.index(item.label) for item in objects], int)
    return Detections(_boxes(objects), np.array([item.score for item in objects]), labels)


def _masks(groups: list[np.ndarray], lines: Lines) -> np.ndarray:
    masks = np.zeros((len(groups), len(lines.sizes)), bool)
    for mask, members in zip(masks, groups, strict=True):
        mask[members] = True
    return masks
