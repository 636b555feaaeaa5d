"""`dqn` (Mnih et al. 2015): replay, a target network and a Huber loss. The other value agents extend it."""

from typing import Any, ClassVar

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch.nn import functional

from qarena.agents.encoder import masked
from qarena.agents.learner import Learner
from qarena.agents.replay import Batch, UniformReplay
from qarena.agents.search import Search
from qarena.config.agents import ValueSettings


class MaskedQNetwork(QNetwork):
    """An illegal action has no chance in any maximum: neither in the greedy choice nor in a target."""

    def forward(self, obs: Any) -> torch.Tensor:
        return masked(self.q_net(self.features_extractor(obs)), obs)


class MaskedQPolicy(DQNPolicy):
    network_class: ClassVar[type[QNetwork]] = MaskedQNetwork

    def make_q_net(self) -> QNetwork:
        return self.network_class(**self._update_features_extractor(self.net_args)).to(self.device)


class MaskedDQN(DQN):
    replay_buffer: UniformReplay

    def next_values(self, observations: torch.Tensor) -> torch.Tensor:
        return self.q_net_target(observations).max(dim=1).values

    def loss(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """The loss, and each transition's temporal-difference error."""
        with torch.no_grad():
            targets = batch.returns + batch.discounts * self.next_values(batch.next_observations)
        values = self.q_net(batch.observations).gather(1, batch.actions).squeeze(1)
        losses = functional.huber_loss(values, targets, reduction="none")
        return (batch.weights * losses).mean(), targets - values.detach()

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        for _ in range(gradient_steps):
            indices, weights = self.replay_buffer.draw(batch_size)
            loss, errors = self.loss(self.replay_buffer.batch(indices, weights))
            self.policy.optimizer.zero_grad()
            loss.backward()
            self.policy.optimizer.step()
            self.replay_buffer.note_errors(indices, errors)

    @property
    def epsilon(self) -> float:
        settings, ledger = self.replay_buffer.settings, self.replay_buffer.search.ledger
        if settings.epsilon_decay is not None:
            return max(settings.final_epsilon, settings.epsilon_decay**ledger.steps)
        return max(settings.final_epsilon, 1 - ledger.progress / settings.exploration_fraction)

    def _sample_action(self, *arguments: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """Epsilon-greedy among the legal actions, with a draw for each environment."""
        observations, rng = torch.as_tensor(self._last_obs, device=self.device), self.replay_buffer.search.rng
        with torch.no_grad():
            values = self.q_net(observations)
        lots = masked(torch.as_tensor(rng.random(values.shape), device=self.device), observations)
        explores = rng.random(len(values)) < self.epsilon
        actions = np.where(explores, lots.argmax(dim=1).cpu().numpy(), values.argmax(dim=1).cpu().numpy())
        return actions, actions


class DQNAgent(Learner):
    algorithm: ClassVar[type[MaskedDQN]] = MaskedDQN
    policy: ClassVar[type[MaskedQPolicy]] = MaskedQPolicy
    replay: ClassVar[type[UniformReplay]] = UniformReplay
    counters = (*Learner.counters, "_n_calls")  # it times the target network's syncs

    model: MaskedDQN

    def __init__(self, search: Search, settings: ValueSettings) -> None:
        super().__init__(search, settings)
        rounds = max(1, settings.update_every // self.environments)
        self.build(
            self.algorithm,
            self.policy,
            stride=rounds * self.environments,
            train_freq=rounds,
            gradient_steps=max(1, self.environments // settings.update_every),
            batch_size=settings.batch_size,
            buffer_size=settings.buffer_size,
            learning_starts=settings.learning_starts,
            target_update_interval=settings.target_sync_every,
            replay_buffer_class=self.replay,
            replay_buffer_kwargs={"search": search, "settings": settings, "gamma": self.gamma},
        )

    def state(self) -> dict[str, Any]:
        return super().state() | {"replay": self.model.replay_buffer.state()}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.model.replay_buffer.restore(state["replay"])
