"""Doing work ahead of its use, in threads."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar

_abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


def prefetch_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Like `map`, but each thread works on a later item. Memory does not grow with the items."""
    if not threads:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=_abandoned.set, initargs=(abandoned,))
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def abandonment() -> threading.Event:
    """Returns an event that is set once nobody waits for this thread's work, so that long work can stop."""
    return _abandoned.get(None) or threading.Event()
