"""Environments whose steps count against a run's budget."""

from typing import Any

import gymnasium as gym
import numpy as np

from qarena.agents.ledger import Ledger
from qarena.envs.batch import IDLE, EpisodeBatch
from qarena.envs.circuit_search import CircuitSearchEnv
from qarena.envs.vector import CircuitSearchVectorEnv


class RecordedEnv(gym.Wrapper):
    """Writes each step and episode to the ledger, which raises `BudgetSpent` once the budget is spent."""

    def __init__(self, env: CircuitSearchEnv, ledger: Ledger) -> None:
        super().__init__(env)
        self.circuit_env = env
        self._ledger = ledger

    @property
    def reward(self) -> float:
        """The episode's so far."""
        return self.circuit_env.episodes.returns[0]

    @reward.setter
    def reward(self, total: float) -> None:
        self.circuit_env.episodes.returns[0] = total

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        counts = self._ledger.admit()
        outcome = self.circuit_env.step(action)
        if counts:
            _record(self._ledger, self.circuit_env.episodes, 0, ended=outcome[2])
        return outcome

    def action_masks(self) -> np.ndarray:
        return self.circuit_env.action_masks()


class RecordedVectorEnv(CircuitSearchVectorEnv):
    """Each environment's step counts as one, so the budget may end within a call. An autoreset is no step."""

    def __init__(self, ledger: Ledger, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._ledger = ledger

    def advance(
        self, actions: np.ndarray, angles: np.ndarray | None
    ) -> tuple[np.ndarray, list[float], list[bool]]:
        outcome = super().advance(actions, angles)
        ledger, episodes = self._ledger, self.episodes
        steps = zip(
            actions.tolist(),
            outcome[2],
            episodes.errors.tolist(),
            episodes.sizes.tolist(),
            strict=True,
        )
        for index, (action, ended, error, size) in enumerate(steps):
            if action == IDLE or not ledger.admit():
                continue
            if ended or ledger.is_best(error, size):
                _record(ledger, episodes, index, ended=ended)
            else:
                ledger.steps += 1  # most steps, for which copying the circuit would be most of the work
        return outcome


def _record(ledger: Ledger, episodes: EpisodeBatch, index: int, *, ended: bool) -> None:
    evaluation = episodes.evaluation(index)
    ledger.record(evaluation)
    if ended:
        ledger.end_episode(evaluation, episodes.steps[index], episodes.returns[index])
