"""The first layer of every learner's network, and the observation that it reads."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from qarena.agents.search import RecordedEnv

ILLEGAL = -1e9
"""The logit or Q-value of an illegal action. Finite, so that 0 times it is 0."""


class WithMask(gym.ObservationWrapper):
    """Appends the action mask to the observation, so that it follows a state into every buffer and loss."""

    def __init__(self, env: RecordedEnv) -> None:
        super().__init__(env)
        self.action_masks = env.action_masks
        space, actions = env.circuit_env.observer.space, len(env.action_masks())
        low, high = np.pad(space.low, (0, actions)), np.pad(space.high, (0, actions), constant_values=1)
        self.observation_space = gym.spaces.Box(low, high)

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, _ = self.env.step(action)
        # No learner reads the info, and copying it takes Stable-Baselines3 as long as the step itself.
        return self.observation(observation), reward, terminated, truncated, {}

    def observation(self, observation: np.ndarray) -> np.ndarray:
        return np.concatenate([observation, self.action_masks()])


def masked(scores: torch.Tensor, observations: torch.Tensor) -> torch.Tensor:
    """One score for each action, with `ILLEGAL` for those that the observation's mask forbids."""
    return scores.masked_fill(observations[:, -scores.shape[1] :] == 0, ILLEGAL)


class CellEncoder(BaseFeaturesExtractor):
    """A dense layer on the circuit tensor, computed as the sum of one weight row for each set cell."""

    def __init__(
        self, space: gym.Space, *, shape: tuple[int, int, int], angles: bool, threshold: float, width: int
    ) -> None:
        super().__init__(space, width)
        self.max_gates, self.threshold = shape[0], threshold
        self.cells = nn.EmbeddingBag(math.prod(shape), width, mode="sum")
        self.angles = nn.EmbeddingBag(math.prod(shape), width, mode="sum") if angles else None
        self.error = nn.Linear(1, width)
        for table in filter(None, (self.cells, self.angles)):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        # NumPy does this index work several times faster than PyTorch, and nothing here needs a gradient.
        gates, values = self.max_gates, observations.cpu().numpy()
        present = values[:, :gates] > 0
        counts = present.sum(axis=1)
        # Errors that matter span decades, so the layer takes their logarithm.
        error = np.log10(
            np.maximum(values[:, gates * (1 if self.angles is None else 2), None] / self.threshold, 1)
        )

        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(observations.device)

        indices, offsets = (
            tensor(values[:, :gates][present].astype(np.int64) - 1),
            tensor(counts.cumsum() - counts),
        )
        total = self.cells(indices, offsets) + self.error(tensor(error))
        if self.angles is not None:
            total = total + self.angles(indices, offsets, tensor(values[:, gates : 2 * gates][present]))
        return torch.relu(total)
