"""`dqn-per` (Schaul et al. 2016): replay in proportion to the error, corrected by importance weights."""

from typing import Any

import numpy as np
import torch

from qarena.agents.dqn import DQNAgent
from qarena.agents.replay import UniformReplay
from qarena.config.agents import PrioritisedSettings

SMALLEST_ERROR = 1e-3  # so that every transition can be drawn again


class ProportionalReplay(UniformReplay):
    arrays = (*UniformReplay.arrays, "scores")
    settings: PrioritisedSettings

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.scores = np.zeros((self.buffer_size, self.n_envs))
        """|error|^alpha of each transition."""

    def priorities(self) -> np.ndarray:
        """Each transition's chance of a draw, but for a factor."""
        return self.scores.ravel()[: self.transitions]

    def add(self, *arguments: Any, **options: Any) -> None:
        self.scores[self.pos] = self.scores.max() or 1.0  # a new transition is soon drawn
        super().add(*arguments, **options)

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        priorities = self.priorities()
        cumulative = priorities.cumsum()
        indices = cumulative.searchsorted(self.search.rng.random(count) * cumulative[-1])
        initial = self.settings.initial_beta
        weights = priorities[indices] ** -(initial + (1 - initial) * self.search.ledger.progress)
        return indices, weights / weights.max()

    def note_errors(self, indices: np.ndarray, errors: torch.Tensor) -> None:
        self.scores.ravel()[indices] = (abs(errors.cpu().numpy()) + SMALLEST_ERROR) ** self.settings.alpha


class ProportionalDQNAgent(DQNAgent):
    """`dqn-per`: replay in proportion to the TD error."""

    settings_class = PrioritisedSettings
    replay = ProportionalReplay
