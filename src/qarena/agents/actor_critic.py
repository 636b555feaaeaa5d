"""The policy of the four actor-critics. Illegal actions have probability 0 in sampling and in every loss."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch.nn import functional

from qarena.agents.adam import clip_gradient
from qarena.agents.encoder import masked
from qarena.config.agents import ActorCriticSettings


class MaskedActorCritic(MaskableActorCriticPolicy):
    """It reads the mask from the observation, so it serves algorithms that pass none."""

    def __init__(self, *arguments: Any, use_sde: bool = False, **options: Any) -> None:
        super().__init__(*arguments, **options)

    def set_training_mode(self, mode: bool) -> None:
        if mode != self.training:
            super().set_training_mode(mode)

    def log_probabilities_and_values(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        actor, critic = self.mlp_extractor(self.features_extractor(observations))
        return masked(self.action_net(actor), observations).log_softmax(dim=1), self.value_net(critic)

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        logs, values = self.log_probabilities_and_values(obs)
        actions = logs.argmax(dim=1) if deterministic else drawn(logs)
        return actions, values, chosen(logs, actions)

    @torch.no_grad()
    def action_chances(self, observations: np.ndarray) -> np.ndarray:
        logs, _ = self.log_probabilities_and_values(torch.as_tensor(observations, device=self.device))
        return logs.exp().cpu().numpy()

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        logs, values = self.log_probabilities_and_values(obs)
        return values, chosen(logs, actions), entropy(logs)


def drawn(logs: torch.Tensor) -> torch.Tensor:
    """An action for each row, by the largest Gumbel draw.

    `multinomial`'s checks cost more than the network.
    """
    # The floor keeps every draw finite, so that an illegal action never wins.
    return (logs - torch.rand_like(logs).clamp_(min=1e-30).log_().neg_().log_()).argmax(dim=1)


def chosen(logs: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    return logs.gather(1, actions.long().view(-1, 1)).view(-1)


def entropy(logs: torch.Tensor) -> torch.Tensor:
    return -(logs.exp() * logs).sum(dim=1)


def divergence(old_logs: torch.Tensor, logs: torch.Tensor) -> torch.Tensor:
    """The KL divergence in each state."""
    return (old_logs.exp() * (old_logs - logs)).sum(dim=1)


def backpropagate(
    policy: MaskedActorCritic,
    objective: torch.Tensor,
    logs: torch.Tensor,
    values: torch.Tensor,
    returns: torch.Tensor,
    settings: ActorCriticSettings,
) -> dict[str, Any]:
    """Leave in `policy` the clipped gradient of its objective, its entropy and its critic's error.

    Returns the losses, under Stable-Baselines3's names.
    """
    critic_error = functional.mse_loss(values.view(-1), returns)
    gain, negative_entropy = objective.mean(), (logs.exp() * logs).sum()
    loss = (
        critic_error.mul(settings.value_weight)
        .sub(gain)
        .add(negative_entropy, alpha=settings.entropy_weight / len(logs))
    )
    policy.optimizer.zero_grad()
    loss.backward()
    clip_gradient(policy.optimizer.param_groups[0]["params"], settings.max_gradient_norm)
    return {"train/loss": loss.detach(), "train/value_loss": critic_error.detach()}


def loss_options(settings: ActorCriticSettings) -> dict[str, Any]:
    """The same settings under Stable-Baselines3's names."""
    return {
        "n_steps": settings.rollout_steps,
        "ent_coef": settings.entropy_weight,
        "vf_coef": settings.value_weight,
        "max_grad_norm": settings.max_gradient_norm,
    }
