"""What the stages pass from one to the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sparsedoc.documents.geometry import Box
from sparsedoc.documents.images import Picture
from sparsedoc.documents.text_layer import TextLayer
from sparsedoc.inference.detections import Detections
from sparsedoc.pipeline.analysis.ink import GreyPage
from sparsedoc.pipeline.analysis.text_samples import NO_SAMPLES, TextSamples
from sparsedoc.schema.result import PageObject


class Look(NamedTuple):
    """A part of a page, as a model is to see it."""

    window: Box  # The part that is shown.
    canvas: Box  # All that the model sees. Outside the window it is blank paper.
    rotation: int = 0  # The degrees clockwise by which the part is turned on the page, and is turned back.


@dataclass(frozen=True)
class PageState:
    """A page on its way through the pipeline. All boxes are in the unit of the picture's width and height."""

    picture: Picture
    grey: GreyPage
    looks: tuple[Look, ...]
    text: TextLayer | None = None  # None for a page that is only pixels
    samples: TextSamples = NO_SAMPLES
    objects: tuple[PageObject, ...] = ()
    guesses: Detections | None = (
        None  # All of the model's boxes, however weak, if it saw the page in one look.
    )
    warnings: tuple[str, ...] = ()
    to_given: np.ndarray | None = None  # (3, 3) affine, from a straightened page to the page as given
    read_larger: Callable[[float], Picture] | None = None  # Gives the picture with so many times the detail.

    @classmethod
    def from_picture(cls, picture: Picture, text: TextLayer | None = None) -> "PageState":
        """Returns a page that nothing is known of yet, and that is to be seen in one look."""
        whole = (0, 0, picture.width, picture.height)
        return cls(picture, GreyPage.from_picture(picture), (Look(whole, whole),), text)

    @property
    def box(self) -> Box:
        """The whole page."""
        return (0, 0, self.picture.width, self.picture.height)

    def enlarged(self, factor: float) -> "PageState":
        """Returns the page with `factor` times as many pixels a side, as far as its document has them."""
        if self.read_larger is None:
            return self
        picture = self.read_larger(factor)
        grey = GreyPage.from_picture(picture, round(1.5 * factor * min(self.grey.pixels.shape)))
        return replace(self, picture=picture, grey=grey, read_larger=None)


Stage = Callable[[PageState], PageState]
"""Returns the page improved. It knows nothing of files or other stages, and may be called by many threads."""
