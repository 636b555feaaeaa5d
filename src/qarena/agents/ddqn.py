"""`ddqn` (van Hasselt et al. 2016): the online network picks the next action; the target values it."""

import torch

from qarena.agents.dqn import DQNAgent, MaskedDQN


class DoubleDQN(MaskedDQN):
    def next_values(self, observations: torch.Tensor) -> torch.Tensor:
        choices = self.q_net(observations).argmax(dim=1, keepdim=True)
        return self.q_net_target(observations).gather(1, choices).squeeze(1)


class DoubleDQNAgent(DQNAgent):
    """`ddqn`: the online network picks the next action, and the target network values it."""

    algorithm = DoubleDQN
