"""Writing TensorBoard's event file from the training thread.

PyTorch's own writer picks its file's name and writes from another thread, which prints a traceback
of its own when the disk is full.
"""

import time
from pathlib import Path

from detectron2.utils.events import EventWriter, get_event_storage
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class TensorBoardWriter(EventWriter):
    """Appends the scalars of Detectron2's event storage, smoothed over `window` steps, to a file."""

    def __init__(self, path: Path, window: int) -> None:
        self._records = RecordWriter(path.open("ab"))
        self._window = window
        self._last_step = -1
        self._append(Event(file_version="brain.Event:2"))

    def write(self) -> None:
        """Writes the scalars that have been recorded since the last call."""
        latest = get_event_storage().latest_with_smoothing_hint(self._window)
        newest = self._last_step
        for name, (value, step) in latest.items():
            if step > self._last_step:
                self._append(
                    Event(step=step, summary=Summary(value=[Summary.Value(tag=name, simple_value=value)]))
                )
                newest = max(newest, step)
        self._last_step = newest
        self._records.flush()

    def close(self) -> None:
        """Closes the file."""
        self._records.close()

    def _append(self, event: Event) -> None:
        event.wall_time = time.time()
        self._records.write(event.SerializeToString())
