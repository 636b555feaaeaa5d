"""The learners' network for growth: the same layers score each move, whatever its place or problem."""

from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn


class MoveEncoder(BaseFeaturesExtractor):
    """The first hidden layer. It and the later ones give [observations, moves, width]."""

    def __init__(self, space: gym.Space, *, shape: tuple[int, int], width: int) -> None:
        super().__init__(space, width)
        self.moves, features = shape
        self.layer = nn.Linear(features, width)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layer(observations[:, : -self.moves].unflatten(1, (self.moves, -1))).relu()


class MoveScores(nn.Linear):
    """The head that gives one number for each move."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1)
        nn.init.orthogonal_(self.weight, gain=0.01)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return super().forward(hidden).squeeze(2)


class StateValue(nn.Linear):
    """The head that gives one number for all moves."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return super().forward(hidden.mean(dim=1))


def scores_moves(network: Any) -> bool:
    """Whether a policy or Q-network needs these heads in place of the library's."""
    return isinstance(network.features_extractor, MoveEncoder)
