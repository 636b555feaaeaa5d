"""A replay buffer with n-step returns, whose transitions have indices that priorities can refer to."""

from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.buffers import ReplayBuffer

from qarena.agents.search import Search
from qarena.config.agents import ValueSettings


class Batch(NamedTuple):
    observations: torch.Tensor
    actions: torch.Tensor
    returns: torch.Tensor
    """The discounted sum of up to n rewards."""
    next_observations: torch.Tensor
    discounts: torch.Tensor
    """Of the next observation's value: 0 where the episode has ended."""
    weights: torch.Tensor


class UniformReplay(ReplayBuffer):
    """Transition i is row i // environments of environment i % environments."""

    arrays: tuple[str, ...] = ("observations", "next_observations", "actions", "rewards", "dones")

    def __init__(
        self, *arguments: Any, search: Search, settings: ValueSettings, gamma: float, **options: Any
    ) -> None:
        super().__init__(*arguments, **options)
        self.search, self.settings, self.gamma = search, settings, gamma

    @property
    def transitions(self) -> int:
        return self.size() * self.n_envs

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Indices of transitions, and the weight of each in the loss."""
        return self.search.rng.integers(self.transitions, size=count), np.ones(count)

    def note_errors(self, indices: np.ndarray, errors: torch.Tensor) -> None:
        """Hear the temporal-difference errors of a batch."""

    def batch(self, indices: np.ndarray, weights: np.ndarray) -> Batch:
        first, env = np.divmod(indices, self.n_envs)
        last, newest = first, (self.pos - 1) % self.buffer_size
        returns, discounts = self.rewards[first, env], self.gamma * (1 - self.dones[first, env])
        for _ in range(self.settings.n_step - 1):
            onward = (discounts > 0) & (last != newest)
            last = (last + onward) % self.buffer_size
            returns = returns + onward * discounts * self.rewards[last, env]
            discounts = np.where(onward, discounts * self.gamma * (1 - self.dones[last, env]), discounts)
        observations, following = self.observations[first, env], self.next_observations[last, env]
        parts = (
            observations,
            self.actions[first, env],
            returns,
            following,
            discounts,
            weights.astype(np.float32),
        )
        return Batch(*(torch.as_tensor(part, device=self.device) for part in parts))

    def state(self) -> dict[str, Any]:
        return {"position": self.pos, "full": self.full} | {
            a: getattr(self, a)[: self.size()] for a in self.arrays
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.pos, self.full = state["position"], state["full"]
        for name in self.arrays:
            getattr(self, name)[: self.size()] = state[name]
