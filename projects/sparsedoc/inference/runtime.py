"""The one way from pictures of pages to raw detections, for evaluation and prediction alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np

from sparsedoc.common.errors import InputError
from sparsedoc.common.parallel import Item, prefetch_map
from sparsedoc.documents.images import Picture
from sparsedoc.documents.resizing import fitted
from sparsedoc.inference.detections import Detections


@dataclass(frozen=True)
class ModelCard:
    """What it takes to use a model, besides its weights."""

    classes: list[str]
    thresholds: list[float]
    short_side: int
    long_limit: int


class Found(NamedTuple):
    """A page's size, and the model's top detections in the same unit."""

    width: float
    height: float
    raw: Detections


class Runtime(ABC):
    card: ModelCard
    description: str
    batch_size = 1
    streams = 1  # How many batches can run side by side.

    @abstractmethod
    def run(self, pages: np.ndarray) -> Iterable[Detections]:
        """Each page's top detections in its own pixels, given (pages, height, width, 3) RGB bytes."""

    def detect(
        self, items: Iterable[Item], read: Callable[[Item], Picture]
    ) -> Generator[tuple[Item, Found | InputError], None, None]:
        """In order, with decoding ahead of the model. A page that cannot be read does not stop the rest."""

        def prepare(item: Item) -> tuple[Item, Picture | InputError]:
            try:
                picture = read(item)
            except InputError as error:
                return item, error
            return item, picture._replace(pixels=fitted(picture, self.card.short_side, self.card.long_limit))

        with (
            closing(prefetch_map(prepare, items, self.streams + min(self.batch_size, 7))) as prepared,
            closing(prefetch_map(self._detect_batch, self._batches(prepared), self.streams)) as batches,
        ):
            for batch in batches:
                yield from batch

    def _batches(self, prepared: Iterable[tuple[Item, Any]]) -> Iterator[list[tuple[Item, Any]]]:
        # Only pages of one size share a batch, so that no page's result depends on padding for another.
        for _, run in groupby(prepared, lambda pair: isinstance(pair[1], Picture) and pair[1].pixels.shape):
            while batch := list(islice(run, self.batch_size)):
                yield batch

    def _detect_batch(self, batch: list[tuple[Item, Any]]) -> list[tuple[Item, Found | InputError]]:
        if isinstance(batch[0][1], InputError):
            return batch
        found = self.run(np.stack([picture.pixels for _, picture in batch]))
        return [(item, _on_page(picture, raw)) for (item, picture), raw in zip(batch, found, strict=True)]


def _on_page(picture: Picture, raw: Detections) -> Found:
    rows, columns = picture.pixels.shape[:2]
    boxes = raw.boxes.astype(float) / ((columns, rows) * 2) * ((picture.width, picture.height) * 2)
    visible = (boxes[:, 2:] > boxes[:, :2]).all(1)
    return Found(
        picture.width, picture.height, Detections(boxes, raw.scores.astype(float), raw.labels).take(visible)
    )
