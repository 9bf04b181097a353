"""The one way from the picture of a page to raw detections, for evaluation and prediction alike."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Picture
from sparsedoc.documents.resizing import fitted
from sparsedoc.inference.detections import Detections
from sparsedoc.schema.model_card import ModelCard

GPU_BATCH = 8
_Request = tuple[np.ndarray, Future[Detections]]


class Runtime(ABC):
    """One loaded model. Any number of threads may call `detect`, and their pages are batched."""

    capacity: int | None = None  # The most objects that one look can give, unless every look gives that many.

    def __init__(self, card: ModelCard, description: str, batch_size: int = 1, streams: int = 1) -> None:
        """
        Args:
            streams: how many batches can run side by side.
        """
        self.card = card
        self.description = description
        self.batch_size = batch_size
        self.streams = streams
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._waiting: list[_Request] = []
        # The model has threads of its own, because libraries keep buffers and helpers for each that they see.
        self._model_threads = ThreadPoolExecutor(streams)

    @abstractmethod
    def run(self, pages: np.ndarray) -> Iterable[Detections]:
        """Returns each page's top detections in its own pixels, given (pages, height, width, 3) RGB bytes.

        Raises `MemoryError` if the device has too little memory for the batch.
        """

    @property
    def pages_in_flight(self) -> int:
        """How many pages should be in work at once, so that the model never waits for decoding."""
        return 2 * self.streams * self.batch_size + 1

    def detect(self, picture: Picture) -> Detections:
        """Returns the model's top detections on a picture, in the unit of its width and height."""
        self.check_process()
        pixels = fitted(picture, self.card.short_side, self.card.long_limit)
        answer: Future[Detections] = Future()
        with self._lock:
            self._waiting.append((pixels, answer))
        self._model_threads.submit(self._run_waiting)
        boxes, scores, labels = answer.result()
        rows, columns = pixels.shape[:2]
        boxes = boxes.astype(float) / ((columns, rows) * 2) * ((picture.width, picture.height) * 2)
        has_area = (boxes[:, 2:] > boxes[:, :2]).all(1)
        return Detections(boxes, scores.astype(float), labels).take(has_area)

    def check_process(self) -> None:
        """Fails in a forked child, which has the model but not its threads and would wait for ever."""
        if os.getpid() != self._process:
            raise InputError(
                "this detector was loaded before the process was forked. Call Detector.load() in each "
                "worker instead: in a multiprocessing pool's initializer, or under gunicorn without --preload"
            )

    def _run_waiting(self) -> None:
        """Answers the oldest request, and with it others of the same size."""
        with self._lock:
            # Only pages of one size share a batch, so that no page's result depends on padding for another.
            alike = [
                index
                for index, (pixels, _) in enumerate(self._waiting)
                if pixels.shape == self._waiting[0][0].shape
            ]
            batch = [self._waiting.pop(index) for index in reversed(alike[: self.batch_size])]
        if not batch:  # An earlier batch has taken this call's page.
            return
        try:
            results = self._run_within_memory(np.stack([pixels for pixels, _ in batch]))
        except BaseException as error:
            for _, answer in batch:
                answer.set_exception(error)
        else:
            for (_, answer), result in zip(batch, results, strict=True):
                answer.set_result(result)

    def _run_within_memory(self, pages: np.ndarray) -> list[Detections]:
        """Runs a batch, halving it from now on if the device has too little memory."""
        try:
            return list(self.run(pages))
        except MemoryError as error:
            if len(pages) == 1:
                raise InputError(
                    f"out of memory on one page of {pages.shape[2]}×{pages.shape[1]} pixels "
                    f"({self.description}). Free the GPU, or choose --device cpu (MODEL.DEVICE cpu)"
                ) from error
        # Outside the handler, whose traceback holds on to the memory.
        self.batch_size = len(pages) // 2
        return [found for half in np.array_split(pages, 2) for found in self._run_within_memory(half)]
