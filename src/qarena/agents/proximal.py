"""What PPO and truly proximal PPO share: several epochs of minibatches on each rollout."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from sb3_contrib import MaskablePPO

from qarena.agents.actor_critic import (
    MaskedActorCritic,
    backpropagate,
    chosen,
    loss_options,
    loss_settings,
    record,
)
from qarena.agents.learner import Learner
from qarena.config.agents import ProximalSettings


class Minibatch(NamedTuple):
    observations: torch.Tensor
    actions: torch.Tensor
    advantages: torch.Tensor
    returns: torch.Tensor
    old_chosen: torch.Tensor
    """The log-probability of each action when it was taken."""
    old_logs: torch.Tensor
    """From `Proximal.old_logs`."""


class Proximal(MaskablePPO):
    """MaskablePPO with a leaner update. On small networks, the time goes by the number of PyTorch calls."""

    policy: MaskedActorCritic
    batch_size: int
    sees_rows = True
    """Its clipping includes the rows that a `RowAdam` tracks."""

    @abstractmethod
    def objective(self, logs: torch.Tensor, batch: Minibatch) -> torch.Tensor:
        """What the actor gains on each transition, given the present log-probabilities."""

    def old_logs(self, rollout: Any) -> torch.Tensor:
        """What `objective` needs of the policy before the update: here, what the rollout holds."""
        return rollout.old_log_prob

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        rollout: Any = next(self.rollout_buffer.get())
        old_logs = self.old_logs(rollout)
        whole = Minibatch(
            rollout.observations,
            rollout.actions.long(),
            rollout.advantages,
            rollout.returns,
            rollout.old_log_prob,
            old_logs,
        )
        settings = loss_settings(self)
        for _ in range(self.n_epochs):
            for batch in self._minibatches(whole):
                logs, values = self.policy.log_probabilities_and_values(batch.observations)
                losses = backpropagate(
                    self.policy, self.objective(logs, batch), logs, values, batch.returns, settings
                )
                self.policy.optimizer.step()
        self._n_updates += self.n_epochs
        record(self, losses.figures() | self._drift(logs.detach(), batch))

    def _drift(self, logs: torch.Tensor, batch: Minibatch) -> dict[str, float]:
        """How far the policy has moved, on the last minibatch."""
        ratio = (chosen(logs, batch.actions) - batch.old_chosen).exp()
        clip = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        return {
            "train/approx_kl": (ratio - 1 - ratio.log()).mean().item(),
            "train/clip_fraction": ((ratio - 1).abs() > clip).float().mean().item(),
        }

    def _minibatches(self, whole: Minibatch) -> Iterator[Minibatch]:
        order = torch.randperm(len(whole.actions), device=self.device).view(-1, self.batch_size)
        shuffled = Minibatch(*(part[order] for part in whole))
        if self.normalize_advantage:
            spread, mean = torch.std_mean(shuffled.advantages, dim=1, keepdim=True)
            shuffled = shuffled._replace(advantages=(shuffled.advantages - mean) / (spread + 1e-8))
        return map(Minibatch, *(part.unbind() for part in shuffled))


class ProximalLearner(Learner):
    settings_class = ProximalSettings
    settings: ProximalSettings

    def build_proximal(self, algorithm: type[MaskablePPO], **options: Any) -> None:
        settings = self.settings
        rollout = settings.rollout_steps * self.environments
        # Equal minibatches: a last one of a single transition could not be normalised.
        sizes = [size for size in range(2, settings.batch_size + 1) if rollout % size == 0]
        self.build(
            algorithm,
            MaskedActorCritic,
            stride=rollout,
            batch_size=max(sizes, default=rollout),
            n_epochs=settings.epochs,
            gae_lambda=settings.gae_lambda,
            **loss_options(settings),
            **options,
        )
