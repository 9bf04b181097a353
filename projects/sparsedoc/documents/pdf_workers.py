"""A pool of processes that run PDFium, so that pages render side by side and a crash costs one page.

They are plain subprocesses. Those of `multiprocessing` would import the user's main script again, and
cannot be started from another library's workers.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sparsedoc.common.errors import InputError
from sparsedoc.common.parallel import abandonment

_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from sparsedoc.documents.pdf_server import serve; serve()"
_MOST_WORKERS = 16
_WATCH_PERIOD = 0.1  # seconds


class PdfWorker:
    """One process with a `PdfServer`, for one thread at a time.

    Attributes:
        open_file: the caller's key for the file that the process has open.
        uses: how often that file has been used since it was opened.
    """

    def __init__(self) -> None:
        self.open_file: Hashable = None
        self.uses = 0
        self._has_started = False
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent.
        )

    @property
    def is_alive(self) -> bool:
        """Whether the process still runs."""
        return self._process.poll() is None

    def call(self, method: str, *arguments: object, seconds: float) -> Any:
        """Calls a method of the server. An `InputError` gives the cause of a failure, stall or crash."""
        started = time.monotonic()
        try:
            if not self._has_started:
                pickle.load(self._process.stdout)
                self._has_started = True
                started = time.monotonic()
            with self._killed_after(seconds):
                pickle.dump((method, arguments, seconds), self._process.stdin)
                self._process.stdin.flush()
                answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.stop()
            if time.monotonic() - started >= seconds:
                raise InputError(f"was given up after {seconds:g} seconds; --timeout allows more") from error
            raise InputError(f"crashed the PDF renderer (status {self._process.returncode})") from error
        except BaseException:  # An answer is still on its way, which the next caller must not get.
            self.stop()
            raise
        if isinstance(answer, InputError):
            raise answer
        return answer

    def stop(self) -> None:
        """Ends the process."""
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
        with suppress(OSError):  # It tries to write what the process never read.
            self._process.stdin.close()

    @contextmanager
    def _killed_after(self, seconds: float) -> Iterator[None]:
        """Kills the process if the block lasts longer, or if nobody waits for it any more."""
        deadline = time.monotonic() + seconds
        abandoned = abandonment()
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(_WATCH_PERIOD):
                if abandoned.is_set() or time.monotonic() > deadline:
                    self._process.kill()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            finished.set()


class PdfWorkerPool:
    """Starts workers as they are needed, up to one for each core."""

    def __init__(self) -> None:
        self.forget_workers()

    def forget_workers(self) -> None:
        """Starts afresh, as a forked child must: the workers that it has inherited are its parent's."""
        self._idle: list[PdfWorker] = []
        self._lock = threading.Lock()
        self._vacancies = threading.Semaphore(min(max(os.cpu_count() or 1, 2), _MOST_WORKERS))

    def warm_up(self) -> None:
        """Starts a worker without waiting for it, so that it is ready when the first page is wanted."""
        with self.borrow(None):
            pass

    @contextmanager
    def borrow(self, file: Hashable) -> Iterator[PdfWorker]:
        """Lends a worker, if possible one that has this file open."""
        with self._vacancies:
            with self._lock:
                self._idle = [worker for worker in self._idle if worker.is_alive]
                self._idle.sort(key=lambda worker: worker.open_file == file)
                worker = self._idle.pop() if self._idle else PdfWorker()
            try:
                yield worker
            finally:
                with self._lock:
                    self._idle.append(worker)

    def stop(self) -> None:
        """Ends the idle workers."""
        with self._lock:
            while self._idle:
                self._idle.pop().stop()


POOL = PdfWorkerPool()
atexit.register(POOL.stop)
if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=POOL.forget_workers)
