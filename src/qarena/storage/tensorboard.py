"""Live curves for TensorBoard."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qarena.errors import QarenaError

POINTS = 100
"""Of each curve over a run, and one more whenever `SECONDS` have passed without."""
SECONDS = 10.0


class Curves:
    """An event file in `folder`. A run that starts or resumes at `step` replaces what came after it."""

    def __init__(self, folder: Path, step: int) -> None:
        # TensorBoard's own writers start a thread, which a worker process must not inherit.
        from tensorboard.compat.proto.event_pb2 import SessionLog

        self._file = folder / f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"
        self._due = 0.0, 0.0
        self._append(file_version="brain.Event:2")
        self._append(step=step + 1, session_log=SessionLog(status=SessionLog.START))

    def is_due(self, progress: float) -> bool:
        """Whether to write a point, at this share of the run."""
        if progress < self._due[0] and time.monotonic() < self._due[1]:
            return False
        self._due = progress + 1 / POINTS, time.monotonic() + SECONDS
        return True

    def write(self, step: int, scalars: Mapping[str, Any]) -> None:
        """Add a point to each of these curves."""
        values = [{"tag": tag, "simple_value": float(value)} for tag, value in scalars.items()]
        self._append(step=step, summary={"value": values})

    def _append(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as stream:
                RecordWriter(stream).write(Event(wall_time=time.time(), **fields).SerializeToString())
        except OSError as error:
            raise QarenaError(f"{self._file}: cannot be written ({error.strerror})") from None
