"""The Python interface."""

import os
from collections.abc import Iterable, Iterator
from io import IOBase
from typing import NamedTuple

import numpy as np
from PIL import Image

from sparsedoc.common.errors import InputError
from sparsedoc.documents.bitmaps import ImageInMemory
from sparsedoc.documents.document import Document
from sparsedoc.documents.finding import PageRanges, find_files, open_document
from sparsedoc.documents.images import Picture
from sparsedoc.inference.loading import Machine, load_runtime, model_file
from sparsedoc.inference.page import Page
from sparsedoc.inference.runtime import Runtime
from sparsedoc.inference.selection import Selection, Threshold

Source = str | os.PathLike | Image.Image | np.ndarray
# Rendered any smaller, hairlines and small print come out darker than on the pages of a dataset.
_LEAST_RENDERED_SIDE = 800


class PageOf(NamedTuple):
    document: Document
    number: int


class Detector:
    """Finds objects on pages.

    >>> detector = Detector.load()
    >>> for page in detector.predict("report.pdf"):
    ...     print(page.page, [(item.label, item.box) for item in page.objects])
    """

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    @classmethod
    def load(
        cls,
        model: str | os.PathLike | None = None,
        *,
        device: str = "auto",
        runtime: str = "auto",
        precision: str = "auto",
        threads: int = 0,
    ) -> "Detector":
        """
        Args:
            model: an exported .onnx file; or a model.safetensors or its run's folder, which need Detectron2.
                The default is the starter model, which finds tables, figures and formulas.
            device: cpu, cuda or cuda:N.
            runtime: openvino or onnxruntime, for an exported model.
            precision: float32, bfloat16 or float16. The default is the narrowest that runs natively.
            threads: the most that an exported model may use; 0 for all cores.
        """
        return cls(load_runtime(model_file(model), Machine(device, runtime, precision, threads)))

    @property
    def classes(self) -> list[str]:
        return list(self.runtime.card.classes)

    @property
    def thresholds(self) -> dict[str, float]:
        return dict(zip(self.classes, self.runtime.card.thresholds, strict=True))

    def predict(
        self,
        source: Source | Iterable[Source],
        *,
        pages: str | int | Iterable[int] | None = None,
        password: str | None = None,
        classes: str | Iterable[str] | None = None,
        threshold: Threshold = None,
    ) -> Iterator[Page]:
        """Yields pages in order, working only a few ahead. One that cannot be read raises InputError.

        Args:
            source: a PDF, an image file, a folder, a Pillow image, an RGB array, or several of these.
            pages: of each document, as in "1-3,7,10-" or [1, 2].
            threshold: one score for all classes, or some by name. The default is the model's own.
        """
        selection = Selection.of(self.runtime.card, classes, threshold)
        sources = (
            [source]
            if isinstance(source, Source | bytes | IOBase) or not isinstance(source, Iterable)
            else source
        )
        return self._predict(sources, PageRanges.parse(pages), password, selection)

    def _predict(
        self, sources: Iterable[object], ranges: PageRanges, password: str | None, selection: Selection
    ) -> Iterator[Page]:
        unopened = []

        def wanted() -> Iterator[PageOf]:
            try:
                for document in (one for source in sources for one in _documents(source, password)):
                    yield from (PageOf(document, number) for number in ranges.within(document.page_count()))
            except InputError as error:
                unopened.append(error)  # The pages before it are still on their way.

        for page in self.detect(wanted(), selection):
            if isinstance(page, InputError):
                raise page
            yield page
        if unopened:
            raise unopened[0]

    def detect(self, pages: Iterable[PageOf], selection: Selection) -> Iterator[Page | InputError]:
        """One result for each of `pages`, for jobs that go on after a failure."""
        for (document, number), found in self.runtime.detect(pages, self.read):
            if isinstance(found, InputError):
                yield found
                continue
            objects = selection.objects(found.raw)
            yield Page(
                document.source,
                number,
                found.width,
                found.height,
                document.unit,
                objects,
                document,
                selection.classes,
            )

    def read(self, page: PageOf) -> Picture:
        card = self.runtime.card

        def scale(*sides: float) -> float:
            short_side = max(card.short_side, _LEAST_RENDERED_SIDE)
            return min(short_side / min(sides), max(card.long_limit, 2 * short_side) / max(sides))

        return page.document.read(page.number, scale, card.short_side)


def _documents(source: object, password: str | None) -> Iterator[Document]:
    if isinstance(source, Image.Image | np.ndarray):
        return iter([ImageInMemory(source)])
    if isinstance(source, str | os.PathLike):
        return (open_document(file, password) for file in find_files(source))
    raise InputError(f"cannot predict on {type(source).__name__}; give a path, a Pillow image or an array")
