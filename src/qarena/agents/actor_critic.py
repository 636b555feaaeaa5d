"""The policy of the four actor-critics. Illegal actions have probability 0 in sampling and in every loss."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch.nn import functional

from qarena.agents.encoder import masked
from qarena.config.agents import ActorCriticSettings


class MaskedActorCritic(MaskableActorCriticPolicy):
    """It reads the mask from the observation, so it serves algorithms that pass none."""

    def __init__(self, *arguments: Any, use_sde: bool = False, **options: Any) -> None:
        super().__init__(*arguments, **options)

    def log_probabilities_and_values(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        actor, critic = self.mlp_extractor(self.features_extractor(observations))
        return masked(self.action_net(actor), observations).log_softmax(dim=1), self.value_net(critic)

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        logs, values = self.log_probabilities_and_values(obs)
        actions = (logs.argmax(dim=1) if deterministic else logs.exp().multinomial(1)).flatten()
        return actions, values, chosen(logs, actions)

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        logs, values = self.log_probabilities_and_values(obs)
        return values, chosen(logs, actions), entropy(logs)


def chosen(logs: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    return logs.gather(1, actions.long().view(-1, 1)).squeeze(1)


def entropy(logs: torch.Tensor) -> torch.Tensor:
    return -(logs.exp() * logs).sum(dim=1)


def backpropagate(
    policy: MaskedActorCritic,
    objective: torch.Tensor,
    logs: torch.Tensor,
    values: torch.Tensor,
    returns: torch.Tensor,
    settings: ActorCriticSettings,
) -> None:
    """Leave in `policy` the clipped gradient of its objective, its entropy and its critic's error."""
    critic_error = functional.mse_loss(values.flatten(), returns)
    loss = (
        -objective.mean()
        - settings.entropy_weight * entropy(logs).mean()
        + settings.value_weight * critic_error
    )
    policy.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(policy.parameters(), settings.max_gradient_norm)


def loss_options(settings: ActorCriticSettings) -> dict[str, Any]:
    """The same settings under Stable-Baselines3's names."""
    return {
        "n_steps": settings.rollout_steps,
        "ent_coef": settings.entropy_weight,
        "vf_coef": settings.value_weight,
        "max_grad_norm": settings.max_gradient_norm,
    }
