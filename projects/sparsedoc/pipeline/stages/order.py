"""Putting a page's objects in reading order."""

from dataclasses import replace

import numpy as np

from sparsedoc.documents.geometry import transform_boxes
from sparsedoc.pipeline.layout.direction import reading_matrix
from sparsedoc.pipeline.layout.reading_order import reading_order
from sparsedoc.pipeline.layout.roles import role_of
from sparsedoc.pipeline.state import PageState

_PARTS = {"page_header": 0, "footnote": 2, "page_footer": 3}
_BODY = 1


def order(page: PageState) -> PageState:
    """Sorts the objects: page headers, the body across its columns, footnotes, and page footers."""
    if not page.objects:
        return page
    boxes = transform_boxes(np.array([item.box for item in page.objects]), reading_matrix(page))
    roles = np.array([role_of(item.label) for item in page.objects])
    parts = np.array([_PARTS.get(role, _BODY) for role in roles])
    ordered = []
    for part in np.unique(parts):
        own = np.flatnonzero(parts == part)
        ordered += own[reading_order(boxes[own], np.isin(roles[own], ("title", "section_header")))].tolist()
    return replace(page, objects=tuple(page.objects[index] for index in ordered))
