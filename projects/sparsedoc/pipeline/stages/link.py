"""Numbering a page's objects, and linking each caption to its table or figure."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sparsedoc.documents.geometry import box_centres, points_within, transform_boxes, upright_matrix
from sparsedoc.pipeline.layout.roles import role_of
from sparsedoc.pipeline.layout.wording import caption_subject
from sparsedoc.pipeline.state import PageState
from sparsedoc.schema.result import CAPTION_OF, Link, PageObject

# Distances and costs are shares of the page's short side.
_FARTHEST = 0.15
_UNUSUAL_SIDE = 0.02  # A figure's caption is usually below it, and a table's above.
_BESIDE = 0.03
_OTHER_KIND = 0.1  # The caption says "Table" and the object is a figure, or the reverse.
_ALREADY_CAPTIONED = 0.05


def link(page: PageState) -> PageState:
    """Gives the objects ids from 1 as they are listed, and gives each caption the id of what it describes."""
    objects = [replace(item, id=number) for number, item in enumerate(page.objects, 1)]
    captions = [index for index, item in enumerate(objects) if role_of(item.label) == "caption"]
    targets = [index for index, item in enumerate(objects) if role_of(item.label) in ("table", "figure")]
    if not captions or not targets:
        return replace(page, objects=tuple(objects))
    costs = np.array([_costs(objects[index], [objects[one] for one in targets], page) for index in captions])
    for row, column in _pairs(costs):
        caption = objects[captions[row]]
        objects[captions[row]] = replace(caption, links=(Link(CAPTION_OF, targets[column] + 1),))
    return replace(page, objects=tuple(objects))


def _pairs(costs: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yields a column for each row that has a finite cost.

    The caption with the clearest choice goes first, and so settles those with a neighbour on both sides.
    """
    waiting = np.flatnonzero(np.isfinite(costs).any(1)).tolist()
    costs = np.column_stack([costs, np.full(len(costs), np.inf)])
    while waiting:
        ranked = np.sort(costs[waiting], axis=1)
        row = waiting.pop((ranked[:, 1] - ranked[:, 0]).argmax())
        column = int(costs[row].argmin())
        costs[:, column] += _ALREADY_CAPTIONED
        yield row, column


def _costs(caption: PageObject, targets: list[PageObject], page: PageState) -> np.ndarray:
    """Returns how unlikely the caption is to belong to each target, which is infinite for those far away."""
    boxes = np.array([item.box for item in (caption, *targets)])
    boxes = transform_boxes(boxes, upright_matrix(caption.rotation)) / min(page.box[2:])
    own = boxes[0]
    others = boxes[1:]
    across, down = np.maximum(others[:, :2] - own[2:], own[:2] - others[:, 2:]).clip(min=0).T
    distances = np.hypot(across, down)
    roles = np.array([role_of(item.label) for item in targets])
    is_above = box_centres(own[None])[0, 1] < box_centres(others)[:, 1]
    costs = distances + _UNUSUAL_SIDE * (is_above != (roles == "table")) + _BESIDE * (across > 0)
    if subject := caption_subject(_text(caption, page)):
        costs += _OTHER_KIND * (roles != subject)
    return np.where(distances <= _FARTHEST, costs, np.inf)


def _text(item: PageObject, page: PageState) -> str:
    if page.text is None:
        return ""
    characters = page.text.characters
    return "".join(
        map(chr, characters.codes[points_within(box_centres(characters.boxes), item.box)].tolist())
    )
