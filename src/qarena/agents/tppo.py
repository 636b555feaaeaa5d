"""`tppo`: truly proximal policy optimisation (Wang, He and Tan 2020)."""

from typing import Any

import torch

from qarena.agents.actor_critic import chosen, divergence
from qarena.agents.proximal import Minibatch, Proximal, ProximalLearner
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
    moved = divergence(old_logs, logs)
    outside = (moved >= settings.kl_limit) & (gain >= advantages)
    return gain - torch.where(outside, settings.rollback * moved, settings.kl_limit)


class TrulyPPO(Proximal):
    def __init__(self, *arguments: Any, settings: TPPOSettings, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.settings = settings

    @torch.no_grad()
    def old_logs(self, rollout: Any) -> torch.Tensor:
        return self.policy.log_probabilities_and_values(rollout.observations)[0]

    def objective(self, logs: torch.Tensor, batch: Minibatch) -> torch.Tensor:
        return rollback_objective(logs, batch.old_logs, batch.actions, batch.advantages, self.settings)


class TPPOAgent(ProximalLearner):
    """`tppo`: proximal policy optimisation with a trust region and rollback."""

    settings_class = TPPOSettings

    def __init__(self, search: Search, settings: TPPOSettings) -> None:
        super().__init__(search, settings)
        self.build_proximal(TrulyPPO, settings=settings)
