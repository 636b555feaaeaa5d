"""When a run saves its state: on a timer, and when the scheduler or the user asks."""

import contextlib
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
from qarena.storage.lock import claimed

# The seconds for which a run that was told to end may go on towards a point where it can be saved.
_PATIENCE = {signal.SIGINT: 3.0, signal.SIGTERM: 20.0}

LARGE_BYTES = 32 * 2**20
"""A checkpoint of k times this size is written k times less often."""

_logger = logging.getLogger(__name__)

State = Callable[[], dict[str, Any] | None]


class Interrupted(QarenaError):
    """The run was told to end, and saved its state first if it could."""

    by: signal.Signals | None = None


class _Stop(BaseException):
    """Leaves an agent's own loop, past any `except Exception` in it."""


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

    No other process can run in the same folder meanwhile. Without a `path` nothing is saved.
    `settings_hash` is as in `load_checkpoint`.
    """

    def __init__(
        self, path: Path | None, *, config_hash: str, interval: float, settings_hash: str = ""
    ) -> None:
        self.path = path
        self._hashes = config_hash, settings_hash
        self._interval = interval
        self._due = time.monotonic() + interval
        self._ending: signal.Signals | None = None
        self._deadline = 0.0
        self._waits = True
        self._held = contextlib.ExitStack()
        self._previous_handlers: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        if self.path is not None:
            self._held.enter_context(claimed(self.path.parent))
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT):
                self._previous_handlers[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        for number, handler in self._previous_handlers.items():
            signal.signal(number, handler)
        self._held.close()
        if kind is _Stop:
            raise self._interrupted() from None

    def load(self) -> dict[str, Any] | None:
        config_hash, settings_hash = self._hashes
        if self.path is None:
            return None
        return load_checkpoint(self.path, config_hash=config_hash, settings_hash=settings_hash)

    def save(self, state: State) -> None:
        """Save `state()` now. A run whose state is None cannot be saved."""
        if self.path is not None and (snapshot := state()) is not None:
            save_checkpoint(self.path, snapshot, config_hash=self._hashes[0])

    def poll(self, state: State) -> None:
        """Save `state()` if it is time to, and end the run if it was told to."""
        if time.monotonic() < self._due and self._ending is None:
            return
        self._due = time.monotonic() + self._interval
        self.save(state)
        if self.path is not None and self.path.exists():
            _logger.info("saved %s", self.path)
            if self._due:  # or a signal came meanwhile
                self._due = time.monotonic() + self._interval * max(1, self.path.stat().st_size / LARGE_BYTES)
        if self._ending is not None:
            raise self._interrupted()

    def stop_waiting(self) -> None:
        """For a run that has nothing to save: from now on a signal ends it wherever it is."""
        self._waits = False
        if self._ending is not None:
            raise _Stop

    def check_patience(self) -> None:
        """End a run that was told to some time ago, and has not come to `poll` since."""
        if self._ending is not None and time.monotonic() > self._deadline:
            raise _Stop

    def discard(self) -> None:
        if self.path is not None:
            self.path.unlink(missing_ok=True)

    def _is_saved(self) -> bool:
        return self.path is not None and self.path.exists()

    def _interrupted(self) -> Interrupted:
        assert self._ending is not None
        outcome = f"resume from {self.path}" if self._is_saved() else "start again"
        error = Interrupted(f"ended by {self._ending.name}; the same command will {outcome}")
        error.by = self._ending
        return error

    def _note(self, number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT and self._ending is not None:
            raise KeyboardInterrupt  # a second Ctrl-C does not wait for the checkpoint
        self._due = 0.0
        if number != signal.SIGUSR1 and self._ending is None:
            self._ending = signal.Signals(number)
            self._deadline = time.monotonic() + _PATIENCE[self._ending]
            if not self._waits:
                raise _Stop
