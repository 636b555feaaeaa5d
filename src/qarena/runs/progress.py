"""A run's progress in words."""

import sys

from qarena.agents.ledger import Ledger
from qarena.config.run import RunSettings


def best_so_far(ledger: Ledger) -> str:
    if ledger.best is None:
        return ""
    return f"best: {len(ledger.best.circuit)} gates, error {ledger.best.error:.2g}"


class ProgressLog:
    """A line now and then, for a job that has no terminal of its own."""

    def __init__(self, run: RunSettings, *, seconds: float = 30) -> None:
        self._name = f"{run.task}/{run.noise}/{run.agent}/seed{run.seed}"
        self._interval = self._due = float(seconds)

    def __call__(self, ledger: Ledger) -> None:
        if ledger.seconds >= self._due:
            self._due = ledger.seconds + self._interval
            line = f"{self._name}: {ledger.progress:.0%} after {ledger.steps:,} steps; {best_so_far(ledger)}"
            print(line, file=sys.stderr, flush=True)
