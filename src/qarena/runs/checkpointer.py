"""When a run saves its state: on a timer, and when the scheduler or the user asks."""

import contextlib
import logging
import signal
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FrameType
from typing import Any, Self

from qarena.errors import QarenaError
from qarena.storage.checkpoint import save_checkpoint, set_aside, usable_checkpoint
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
    The hashes are as in `usable_checkpoint`.
    """

    def __init__(
        self, path: Path | None, *, config_hash: str, interval: float, settings_hashes: Sequence[str] = ()
    ) -> None:
        self.path = path
        self.is_inherited = False
        """Whether what `load` gave is another release's."""
        self._config_hash, self._settings_hashes = config_hash, settings_hashes
        self._releases: list[str] = []
        self._interval = interval
        self._due = time.monotonic() + interval
        self._ending: signal.Signals | None = None
        self._deadline = 0.0
        self._waits = True
        self._raised: type[BaseException] | None = None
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
        # Raised within a compiled kernel, an exception comes out as a SystemError.
        if kind is _Stop or (kind is not None and self._raised is _Stop):
            raise self._interrupted() from None
        if kind is not None and self._raised:
            raise KeyboardInterrupt from None

    def load(self) -> dict[str, Any] | None:
        """The saved state, if there is one to go on from."""
        found = self.path and usable_checkpoint(
            self.path, config_hash=self._config_hash, settings_hashes=self._settings_hashes
        )
        if not found:
            return None
        self._releases, self.is_inherited = found.releases, found.is_inherited
        if self.is_inherited:
            _logger.warning("%s is of qarena %s; today's code takes it over", self.path, found.releases[-1])
        return found.state

    def start_afresh(self, reason: str) -> None:
        """Set aside what `load` gave. The `reason` completes a sentence about the file."""
        assert self.path is not None
        set_aside(self.path, reason)
        self._releases, self.is_inherited = [], False

    def save(self, state: State) -> None:
        """Save `state()` now. A run whose state is None cannot be saved."""
        if self.path is not None and (snapshot := state()) is not None:
            save_checkpoint(self.path, snapshot, config_hash=self._config_hash, releases=self._releases)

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
        """For a user's loop that has nothing to save: from now on a signal ends it wherever it is."""
        self._waits = False
        self.check()

    def check(self) -> None:
        """End work that was told to, and has nothing to save."""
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
            self._raised = KeyboardInterrupt  # a second Ctrl-C does not wait for the checkpoint
            raise KeyboardInterrupt
        self._due = 0.0
        if number != signal.SIGUSR1 and self._ending is None:
            self._ending = signal.Signals(number)
            self._deadline = time.monotonic() + _PATIENCE[self._ending]
            if not self._waits:
                self._raised = _Stop
                raise _Stop
