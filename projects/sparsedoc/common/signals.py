"""Turning Ctrl-C and SIGTERM into a request that can wait for the end of a step."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def handling_stop_signals(handle: Callable[[int], None]) -> Iterator[None]:
    """Calls `handle` with the signal's number, in place of stopping, for the duration."""
    previous = {
        number: signal.signal(number, lambda received, _: handle(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
