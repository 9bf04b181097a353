"""A page as an annotation describes it, before its image has been found."""

from collections.abc import Sequence
from typing import NamedTuple

from dataset_registry.draft import Draft
from dataset_registry.formats.shapes import Region
from dataset_registry.image_search import ImageRequest, ImageSearch


class AnnotatedPage(NamedTuple):
    """What a reader found for one page."""

    image: ImageRequest
    size: tuple[float, float]  # width and height, or zeros where the annotation gives none
    regions: Sequence[Region]


def add_pages(draft: Draft, search: ImageSearch, pages: Sequence[AnnotatedPage]) -> None:
    """Finds the pages' images, and adds the pages and their objects to the draft."""
    files = search.find_all([page.image for page in pages])
    for page, file in zip(pages, files, strict=True):
        index = draft.add_page(file, page.size)
        for name, corners in page.regions:
            draft.add_box(index, name, corners)
