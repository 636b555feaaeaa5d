"""The budget of a run, and what was found with it."""

import time
from typing import Any, NamedTuple

import numpy as np

from qarena.simulation.gates import Circuit
from qarena.tasks.task import Evaluation


class BudgetSpent(BaseException):
    """Ends a run at its last step. It is no `Exception`, so that an agent does not catch it by accident."""


class Episode(NamedTuple):
    steps: int
    total_steps: int
    error: float
    gates: int
    cx: int
    depth: int
    reward: float
    seconds: float
    """Since the last episode of any environment ended, so that the column sums to the run's time."""


class Ledger:
    def __init__(self, threshold: float, *, steps: int | None, episodes: int | None) -> None:
        self._threshold = threshold
        self.step_budget, self.episode_budget = steps, episodes
        self.steps = 0
        self.episodes: list[Episode] = []
        self.best: Evaluation | None = None
        """The success of fewest gates, then depth, then error; without a success, the lowest error."""
        self.first_success: int | None = None
        self._episodes_ended = 0.0
        self.start_clock()

    def start_clock(self, seconds: float = 0.0) -> None:
        self._started = time.perf_counter() - seconds

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        by_steps = self.steps / self.step_budget if self.step_budget else 0.0
        return max(by_steps, len(self.episodes) / self.episode_budget) if self.episode_budget else by_steps

    def require_budget(self) -> None:
        if self.progress >= 1:
            raise BudgetSpent

    def record(self, evaluation: Evaluation) -> None:
        """Count one step."""
        self.steps += 1
        if self.first_success is None and evaluation.error <= self._threshold:
            self.first_success = self.steps
        if self.best is None or self._beats(evaluation, self.best):
            self.best = evaluation

    def end_episode(self, evaluation: Evaluation, steps: int, reward: float) -> None:
        circuit, now = evaluation.circuit, self.seconds
        size = len(circuit), circuit.cx, circuit.depth
        self.episodes.append(
            Episode(steps, self.steps, evaluation.error, *size, reward, now - self._episodes_ended)
        )
        self._episodes_ended = now

    def state(self) -> dict[str, Any]:
        return {
            "counts": [self.steps, self.first_success, self._episodes_ended, self.seconds],
            "episodes": np.array(self.episodes, dtype=float),
            "best": self.best and [self.best.circuit.state(), *self.best[1:]],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.steps, self.first_success, self._episodes_ended, seconds = state["counts"]
        self.episodes = [Episode(*row) for row in state["episodes"].tolist()]
        self.best = state["best"] and Evaluation(Circuit.from_state(state["best"][0]), *state["best"][1:])
        self.start_clock(seconds)

    def _beats(self, new: Evaluation, best: Evaluation) -> bool:
        if max(new.error, best.error) > self._threshold:
            return new.error < best.error
        if len(new.circuit) != len(best.circuit):
            return len(new.circuit) < len(best.circuit)
        return (new.circuit.depth, new.error) < (best.circuit.depth, best.error)
