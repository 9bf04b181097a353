import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sparsedoc.common.errors import InputError
from sparsedoc.documents.images import Picture
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.runtime import Runtime
from sparsedoc.schema.model_card import ModelCard


class Echo(Runtime):
    """Gives each page's shade as its score. It starts only once all the test's pages are waiting."""

    def __init__(self, pages, room):
        super().__init__(ModelCard(["a"], [0.5], 0, 0), "test", batch_size=4)
        self.room = room
        self.batches = []
        self._model_threads.submit(self._wait_for, pages)

    def _wait_for(self, pages):
        while len(self._waiting) < pages:
            threading.Event().wait(0.01)

    def run(self, pages):
        if len(pages) > self.room:
            raise MemoryError
        self.batches.append(pages.shape[:2])
        return [Detections(np.array([[0, 0, 1, 1]]), page[0, 0, :1], np.array([0])) for page in pages]


def scores(runtime, heights):
    pictures = [
        Picture(np.full((height, 4, 3), shade, np.uint8), 4, height) for shade, height in enumerate(heights)
    ]
    with ThreadPoolExecutor(len(heights)) as pool:
        return [found.scores.item() for found in pool.map(runtime.detect, pictures)]


def test_pages_of_one_size_share_a_batch_and_each_gets_its_own_answer():
    runtime = Echo(pages=8, room=4)
    assert scores(runtime, [5, 6, 5, 5, 6, 5, 5, 5]) == list(range(8))
    assert sorted(runtime.batches) == [(2, 5), (2, 6), (4, 5)]


def test_a_batch_that_does_not_fit_is_halved_and_a_page_that_does_not_is_explained():
    assert scores(Echo(pages=4, room=1), [5] * 4) == list(range(4))
    with pytest.raises(InputError, match=r"out of memory on one page of 4×5 .*--device cpu"):
        scores(Echo(pages=1, room=0), [5])


def test_threads_that_start_openvino_together_do_not_deadlock(ink_model):
    # In a fresh process, as only the first call can. Through `run`, the threads seldom meet closely enough.
    script = f"""
import sys, threading
from sparsedoc import Detector
Detector.load({str(ink_model)!r}, runtime="openvino")
barrier = threading.Barrier(16)
def start():
    barrier.wait()
    sys.modules["openvino"].Type.u8.to_dtype()
for _ in range(16):
    threading.Thread(target=start).start()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_a_signal_is_handled_after_models_are_freed_in_the_order_of_loading(ink_model):
    script = f"""
import gc, signal
from sparsedoc import Detector
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background shell ignores it.
first, second = (Detector.load({str(ink_model)!r}, runtime="openvino") for _ in range(2))
del first
gc.collect()
del second
gc.collect()
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "interrupted\n"
