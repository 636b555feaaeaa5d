"""Room for an agent's own training loop to end by itself, so that the code after the loop runs."""

import sys
import time
from typing import Any, Self

from qarena.agents.ledger import Ledger

STEPS = 4096
SECONDS = 10.0


class Overtime:
    """Within the block, steps past the budget go on for a while. They enter no record.

    Stable-Baselines3's `learn` returns at once, whatever number of steps it was given.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.steps = 0
        self._deadline = 0.0
        self._stopped_callbacks: tuple[Any, Any] | None = None

    def __enter__(self) -> Self:
        self._ledger.overtime = self._allows
        return self

    def __exit__(self, *exception: object) -> None:
        self._ledger.overtime = lambda: False
        if self._stopped_callbacks:
            callback_class, on_step = self._stopped_callbacks
            callback_class.on_step = on_step

    def _allows(self) -> bool:
        if not self.steps:
            self._ledger.stop_clock()
            self._deadline = time.monotonic() + SECONDS
            # Every algorithm asks its callback after each step whether to go on, and has no other way out.
            if callbacks := sys.modules.get("stable_baselines3.common.callbacks"):
                self._stopped_callbacks = callbacks.BaseCallback, callbacks.BaseCallback.on_step
                callbacks.BaseCallback.on_step = lambda callback: False
        self.steps += 1
        return self.steps <= STEPS and time.monotonic() < self._deadline
