"""When a run saves its state: on a timer, and when the scheduler or the user asks."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, Self

from qarena.errors import QarenaError
from qarena.storage.checkpoint import load_checkpoint, save_checkpoint

_logger = logging.getLogger(__name__)


class Interrupted(QarenaError):
    """The run was told to end, and saved its state first."""


class Checkpointer:
    """Saves every `interval` seconds and on SIGUSR1; saves and ends on SIGTERM and Ctrl-C.

    A signal only sets a flag. The run calls `poll` wherever its state is whole:

        with Checkpointer(path, config_hash=..., interval=300) as checkpointer:
            restore(checkpointer.load())
            while not finished:
                work()
                checkpointer.poll(state)
        write_results()
        checkpointer.discard()
    """

    def __init__(self, path: Path, *, config_hash: str, interval: float) -> None:
        self.path = path
        self._config_hash = config_hash
        self._interval = interval
        self._due = time.monotonic() + interval
        self._ending: signal.Signals | None = None
        self._previous_handlers: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT):
                self._previous_handlers[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._previous_handlers.items():
            signal.signal(number, handler)

    def load(self) -> dict[str, Any] | None:
        return load_checkpoint(self.path, config_hash=self._config_hash)

    def poll(self, state: Callable[[], dict[str, Any] | None]) -> None:
        """Save `state()` if it is time to. A run whose state is None cannot be saved."""
        if time.monotonic() < self._due and self._ending is None:
            return
        self._due = time.monotonic() + self._interval
        snapshot = state()
        if snapshot is not None:
            save_checkpoint(self.path, snapshot, config_hash=self._config_hash)
            _logger.info("saved %s", self.path)
        if self._ending is not None:
            outcome = "start again" if snapshot is None else f"resume from {self.path}"
            raise Interrupted(f"ended by {self._ending.name}; the same command will {outcome}")

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def _note(self, number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT and self._ending is not None:
            raise KeyboardInterrupt  # a second Ctrl-C does not wait for the checkpoint
        self._due = 0.0
        if number != signal.SIGUSR1:
            self._ending = signal.Signals(number)
