"""A run's progress in words."""

import logging
import os
import sys

from qarena.agents.ledger import Ledger
from qarena.config.run import RunSettings
from qarena.jobs import QUIET_JOBS

_logger = logging.getLogger(__name__)


def best_so_far(ledger: Ledger) -> str:
    if ledger.best is None:
        return ""
    objective = ledger.objective
    size = getattr(ledger.best.circuit.size, objective.measure)
    return f"best: {size} {objective.unit}, error {ledger.best.error:.2g}"


class ProgressLog:
    """A line now and then, for a job that has no terminal of its own."""

    def __init__(self, run: RunSettings | str, *, seconds: float = 30) -> None:
        self._name = run if isinstance(run, str) else f"{run.task}/{run.noise}/{run.agent}/seed{run.seed}"
        self._interval = self._due = float(seconds)

    def __call__(self, ledger: Ledger) -> None:
        if ledger.seconds >= self._due:
            self._due = ledger.seconds + self._interval
            line = f"{self._name}: {ledger.progress:.0%} after {ledger.steps:,} steps; {best_so_far(ledger)}"
            if QUIET_JOBS in os.environ:
                _logger.info("%s", line)
            else:
                print(line, file=sys.stderr, flush=True)
