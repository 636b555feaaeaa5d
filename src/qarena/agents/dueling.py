"""`dueling-dqn` (Wang et al. 2016): a value head, and an advantage head less its mean."""

from typing import Any

import torch
from torch import nn

from qarena.agents.dqn import DQNAgent, MaskedQNetwork, MaskedQPolicy
from qarena.agents.networks.scorer import MoveScores, StateValue


class DuelingHead(nn.Module):
    def __init__(self, advantage: nn.Linear) -> None:
        super().__init__()
        self.advantage = advantage
        width = advantage.in_features
        self.value = StateValue(width) if isinstance(advantage, MoveScores) else nn.Linear(width, 1)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        advantages = self.advantage(hidden)
        return self.value(hidden) + advantages - advantages.mean(dim=1, keepdim=True)


class DuelingQNetwork(MaskedQNetwork):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        *trunk, head = self.q_net
        assert isinstance(head, nn.Linear)
        self.q_net = nn.Sequential(*trunk, DuelingHead(head))


class DuelingPolicy(MaskedQPolicy):
    network_class = DuelingQNetwork


class DuelingDQNAgent(DQNAgent):
    """`dueling-dqn`: a value head and an advantage head."""

    policy = DuelingPolicy
