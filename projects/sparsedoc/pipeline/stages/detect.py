"""Running a detection model on each of a page's looks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sparsedoc.inference.detections import Detections, box_areas, box_overlaps, select_detections
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.analysis.text_samples import TextSamples
from sparsedoc.pipeline.joining import join_tiles
from sparsedoc.pipeline.looking import as_objects, detect_in
from sparsedoc.pipeline.state import Look, PageState
from sparsedoc.pipeline.tiling import split_look
from sparsedoc.schema.result import PageObject

_FULL_SHARE = 0.4  # Proposals repeat one another, so a model runs out well before its count.
_FEWEST_WHEN_FULL = 8
_MOST_SPLITS = 3
_SPLIT_SHARE = 0.62  # Two parts of this share, and no more, cover a side.
_TURNED_SHARE = 0.75  # How much of an object's text must run one way for it to count as turned.
_LEAST_GAP = 0.03  # The share of a look's short side that a blank band needs, to be cut along.
_CUT_OFF_WARNING = "it holds more objects than the model can find, so some may be missing"


class _Sight(NamedTuple):
    """What the model has seen in one look."""

    look: Look
    raw: Detections
    found: Detections  # One for each object that reaches its threshold.
    is_full: bool  # Whether the model may have run out of proposals.


@dataclass(frozen=True)
class Detect:
    """Adds a model's objects to the page, one for each thing that it finds."""

    runtime: Runtime
    thresholds: Sequence[float]
    splits_full_looks: bool = True

    def __call__(self, page: PageState) -> PageState:
        sights = [sight for look in page.looks for sight in self._look(page, look)]
        by_rotation: dict[int, list[PageObject]] = {}
        for rotation in dict.fromkeys(look.rotation for look in page.looks):
            found = self._joined([sight for sight in sights if sight.look.rotation == rotation])
            by_rotation[rotation] = as_objects(found, self.runtime.card.classes, rotation)
        warnings = (_CUT_OFF_WARNING,) if any(sight.is_full for sight in sights) else ()
        return replace(
            page,
            objects=(*page.objects, *_in_their_own_direction(by_rotation, page.samples)),
            guesses=sights[0].raw if len(sights) == 1 else None,
            warnings=page.warnings + warnings,
        )

    def _look(self, page: PageState, look: Look, splits: int = 0) -> Iterator[_Sight]:
        """Yields what the model sees in a look, or in its parts if it holds too many objects."""
        raw = detect_in(self.runtime, page.picture, look)
        found = self._selected(raw)
        capacity = self.runtime.capacity or len(raw.scores)
        # A threshold that the user has lowered lets through guesses, which say nothing of how full a page is.
        count = int((found.scores >= np.take(self.runtime.card.thresholds, found.labels)).sum())
        is_full = count >= max(_FULL_SHARE * capacity, _FEWEST_WHEN_FULL)
        if not is_full or splits == _MOST_SPLITS or not self.splits_full_looks:
            yield _Sight(look, raw, found, is_full)
            return
        sides = np.subtract(look.window[2:], look.window[:2])
        # At the same scale, since it is the number of objects that is too much and not their size.
        for part in split_look(look, page.grey, _SPLIT_SHARE * sides, _LEAST_GAP * sides.min()):
            yield from self._look(page, part._replace(canvas=look.canvas), splits + 1)

    def _joined(self, sights: Sequence[_Sight]) -> Detections:
        if len(sights) == 1:
            return sights[0].found
        looks = [sight.look for sight in sights]
        return self._selected(join_tiles(looks, [sight.found for sight in sights]))

    def _selected(self, raw: Detections) -> Detections:
        return select_detections(raw, self.thresholds, self.runtime.card.selection)


def _in_their_own_direction(
    by_rotation: dict[int, list[PageObject]], samples: TextSamples
) -> list[PageObject]:
    """Takes each object from the look in which its text is upright. The first look is the page's main one."""
    main, *_ = by_rotation
    if len(by_rotation) == 1:
        return by_rotation[main]

    def standing(item: PageObject) -> int:
        """Ranks how well an object's text bears out the look that found it. At 0 it is dropped."""
        votes = samples.within(item.box).votes()
        own = votes[item.rotation // 90]
        if own >= max(_TURNED_SHARE * votes.sum(), 1):
            return 3
        if item.rotation == 0 and own > 0:
            return 2  # Such as a chart with turned labels.
        return 1 if item.rotation == main else 0

    candidates = [item for found in by_rotation.values() for item in found if standing(item)]
    kept: list[PageObject] = []
    for item in sorted(candidates, key=lambda item: (-standing(item), -item.score)):
        if not any(other.rotation != item.rotation and _overlap(item, other) for other in kept):
            kept.append(item)
    return kept


def _overlap(first: PageObject, second: PageObject) -> bool:
    """Whether most of the smaller object lies in the other."""
    boxes = np.array([first.box, second.box])
    return bool(box_overlaps(*boxes)[0] > 0.5 * box_areas(boxes).min())
