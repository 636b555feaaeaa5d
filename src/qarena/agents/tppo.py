"""`tppo`: truly proximal policy optimisation (Wang, He and Tan 2020)."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO

from qarena.agents.actor_critic import MaskedActorCritic, backpropagate, chosen
from qarena.agents.proximal import ProximalLearner
from qarena.agents.search import Search
from qarena.config.agents import TPPOSettings


def rollback_objective(
    logs: torch.Tensor,
    old_logs: torch.Tensor,
    actions: torch.Tensor,
    advantages: torch.Tensor,
    settings: TPPOSettings,
) -> torch.Tensor:
    """The ratio times the advantage, less a multiple of the KL where a gain has left the trust region."""
    gain = (chosen(logs, actions) - chosen(old_logs, actions)).exp() * advantages
    divergence = (old_logs.exp() * (old_logs - logs)).sum(dim=1)
    outside = (divergence >= settings.kl_limit) & (gain >= advantages)
    return gain - torch.where(outside, settings.rollback * divergence, settings.kl_limit)


class TrulyPPO(MaskablePPO):
    policy: MaskedActorCritic

    def __init__(self, *arguments: Any, settings: TPPOSettings, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.settings = settings

    def train(self) -> None:
        rollout: Any = next(self.rollout_buffer.get())
        with torch.no_grad():
            old_logs, _ = self.policy.log_probabilities_and_values(rollout.observations)
        for _ in range(self.n_epochs):
            for batch in torch.randperm(len(old_logs)).split(self.batch_size):
                advantages = rollout.advantages[batch]
                advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
                logs, values = self.policy.log_probabilities_and_values(rollout.observations[batch])
                objective = rollback_objective(
                    logs, old_logs[batch], rollout.actions[batch], advantages, self.settings
                )
                backpropagate(self.policy, objective, logs, values, rollout.returns[batch], self.settings)
                self.policy.optimizer.step()


class TPPOAgent(ProximalLearner):
    def __init__(self, search: Search, settings: TPPOSettings) -> None:
        super().__init__(search, settings)
        self.build_proximal(TrulyPPO, settings=settings)
