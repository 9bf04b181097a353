"""Leaving the objects that the user asked for."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from sparsedoc.pipeline.state import PageState
from sparsedoc.schema.result import PageObject


@dataclass(frozen=True)
class Select:
    """Keeps the wanted classes, by their ids or else the best first, and rounds their figures.

    It comes after detection, or a figure would come out under its second-best label.
    """

    classes: Collection[str]

    def __call__(self, page: PageState) -> PageState:
        wanted = [item for item in page.objects if item.label in self.classes]
        ids = {item.id for item in wanted}
        ranked = sorted(wanted, key=lambda item: (item.id is None, item.id, -item.score))
        return replace(page, objects=tuple(_rounded(_linked_within(item, ids)) for item in ranked))


def _linked_within(item: PageObject, ids: Collection[int | None]) -> PageObject:
    return replace(item, links=tuple(link for link in item.links if link.target in ids))


def _rounded(item: PageObject) -> PageObject:
    return replace(item, box=tuple(np.round(item.box, 3).tolist()), score=float(np.round(item.score, 5)))
