"""What the stages pass from one to the next."""

from collections.abc import Callable
from dataclasses import dataclass

from sparsedoc.documents.images import Picture
from sparsedoc.documents.text_layer import TextLayer
from sparsedoc.schema.result import PageObject


@dataclass(frozen=True)
class PageState:
    """A page on its way through the pipeline. All boxes are in the unit of the picture's width and height."""

    picture: Picture
    text: TextLayer | None = None  # None for a page that is only pixels
    objects: tuple[PageObject, ...] = ()
    warnings: tuple[str, ...] = ()


Stage = Callable[[PageState], PageState]
"""Returns the page improved. It knows nothing of files or other stages, and may be called by many threads."""
