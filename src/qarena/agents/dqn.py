"""`dqn` (Mnih et al. 2015): replay, a target network and a Huber loss. The other value agents extend it."""

import functools
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import flatdim
from stable_baselines3 import DQN
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch.nn import functional

from qarena.agents.base import Agent
from qarena.agents.learner import Learner
from qarena.agents.networks.adam import RowPolicy
from qarena.agents.networks.encoder import masked, masked_array
from qarena.agents.networks.inference import Layers, is_inference
from qarena.agents.networks.scorer import MoveScores, scores_moves
from qarena.agents.replay import Batch, UniformReplay
from qarena.agents.search import Search
from qarena.config.agents import ValueSettings


class MaskedQNetwork(QNetwork):
    """An illegal action has no chance in any maximum: neither in the greedy choice nor in a target."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if scores_moves(self):
            self.q_net[-1] = MoveScores(self.features_dim)

    @functools.cached_property
    def _layers(self) -> Layers:
        return Layers()

    def forward(self, obs: Any) -> torch.Tensor:
        if is_inference(obs):
            scores = self._layers(self.q_net, self.features_extractor(obs).numpy())
            return torch.from_numpy(masked_array(scores, obs.numpy()))
        return masked(self.q_net(self.features_extractor(obs)), obs)


class MaskedQPolicy(RowPolicy, DQNPolicy):
    network_class: ClassVar[type[QNetwork]] = MaskedQNetwork

    def make_q_net(self) -> QNetwork:
        return self.network_class(**self._update_features_extractor(self.net_args)).to(self.device)


class MaskedDQN(DQN):
    replay_buffer: UniformReplay
    sees_rows = True

    def next_values(self, observations: torch.Tensor) -> torch.Tensor:
        return self.q_net_target(observations).max(dim=1).values

    def loss(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """The loss, and each transition's temporal-difference error."""
        with torch.no_grad():
            targets = batch.returns.addcmul(batch.discounts, self.next_values(batch.next_observations))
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
        self.logger.record("train/loss", loss.item())
        self.logger.record("train/epsilon", self.epsilon)

    @property
    def epsilon(self) -> float:
        settings, budget = self.replay_buffer.settings, self.replay_buffer.search.ledger
        if settings.epsilon_decay is not None:
            return max(settings.final_epsilon, settings.epsilon_decay**budget.steps)
        return max(settings.final_epsilon, 1 - budget.progress / settings.exploration_fraction)

    def _sample_action(self, *arguments: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """Epsilon-greedy among the legal actions, with a draw for each environment."""
        observations: Any = self._last_obs
        rng, shape = self.replay_buffer.search.rng, (self.n_envs, flatdim(self.action_space))
        actions = (rng.random(shape) + observations[:, -shape[1] :]).argmax(axis=1)
        greedy = rng.random(self.n_envs) >= self.epsilon
        if greedy.any():
            actions = np.where(greedy, self.greedy_actions(observations), actions)
        return actions, actions

    @torch.no_grad()
    def greedy_actions(self, observations: np.ndarray) -> np.ndarray:
        return self.q_net(torch.as_tensor(observations, device=self.device)).argmax(dim=1).cpu().numpy()


class DQNAgent(Learner):
    """`dqn`: replay, a target network and a Huber loss."""

    settings_class = ValueSettings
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

    def schedule(self) -> Any:
        follows_budget = self.settings.epsilon_decay is None or hasattr(self.settings, "initial_beta")
        return Agent.schedule(self) if follows_budget else super().schedule()

    def action_chances(self, observations: np.ndarray) -> np.ndarray:
        """As at the end of training: greedy, but for `final_epsilon`."""
        masks = observations[:, -flatdim(self.model.action_space) :]
        epsilon = self.settings.final_epsilon
        probabilities = epsilon * masks / masks.sum(axis=1, keepdims=True)
        probabilities[np.arange(len(masks)), self.model.greedy_actions(observations)] += 1 - epsilon
        return probabilities

    def policy_state(self) -> dict[str, Any]:
        return self.model.q_net.state_dict()

    def load_policy_state(self, state: dict[str, Any]) -> None:
        self.model.q_net.load_state_dict(state)
