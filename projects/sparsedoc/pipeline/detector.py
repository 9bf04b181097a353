"""The Python interface."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from sparsedoc.common.errors import InputError
from sparsedoc.documents.document import Document, PageRef
from sparsedoc.documents.finding import find_files
from sparsedoc.documents.opening import Source, is_source, open_document
from sparsedoc.documents.page_ranges import PageRanges
from sparsedoc.documents.pdf import DEFAULT_TIMEOUT
from sparsedoc.inference.loading import Machine, load_runtime, model_file
from sparsedoc.inference.runtime import Runtime
from sparsedoc.pipeline.page import Page
from sparsedoc.pipeline.pipeline import Pipeline
from sparsedoc.pipeline.selection import Selection, Threshold

logger = logging.getLogger(__name__)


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
        """Loads a model.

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
        """The names of the classes that the model finds."""
        return list(self.runtime.card.classes)

    @property
    def thresholds(self) -> dict[str, float]:
        """The score that each class's objects must reach, unless `predict` is given others."""
        return dict(zip(self.classes, self.runtime.card.thresholds, strict=True))

    def predict(
        self,
        source: Source | Iterable[Source],
        *,
        pages: str | int | Iterable[int] | None = None,
        password: str | None = None,
        classes: str | Iterable[str] | None = None,
        threshold: Threshold = None,
        timeout: float = DEFAULT_TIMEOUT,
        bare: bool = False,
    ) -> Iterator[Page]:
        """Yields pages in order, working only a few ahead. One that cannot be read raises `InputError`.

        Args:
            source: a PDF or an image as a path, bytes or an open file; a folder; a Pillow image; an RGB
                array; or several of these.
            pages: of each document, as in "1-3,7,10-" or [1, 2].
            password: for the PDFs that are locked.
            classes: the only ones to report.
            threshold: one score for all classes, or some by name. The default is the model's own.
            timeout: the seconds after which a page of a PDF is given up.
            bare: give the model's own boxes from one look at each page, with no turning, tiling or snapping.
        """
        self.runtime.check_process()
        selection = Selection.from_card(self.runtime.card, classes, threshold)
        pipeline = Pipeline.for_model(self.runtime, selection, bare)
        sources: Any = [source] if is_source(source) or not isinstance(source, Iterable) else source
        documents = (document for one in sources for document in _documents(one, password, timeout))
        return _results(pipeline, documents, PageRanges.parse(pages))


def _documents(source: Source, password: str | None, timeout: float) -> Iterator[Document]:
    for one in find_files(source) if isinstance(source, str | os.PathLike) else [source]:
        yield open_document(one, password, timeout)


def _results(pipeline: Pipeline, documents: Iterable[Document], ranges: PageRanges) -> Iterator[Page]:
    unopened = []

    def wanted_pages() -> Iterator[PageRef]:
        try:
            for document in documents:
                for number in ranges.within(document.page_count()):
                    yield PageRef(document, number)
        except InputError as error:
            unopened.append(error)  # The pages before it are still on their way.

    with closing(pipeline.run(wanted_pages())) as results:
        for page in results:
            for warning in page.warnings:
                logger.warning("%s, page %d: %s", page.source, page.page, warning)
            yield page
    if unopened:
        raise unopened[0]
