"""The policy of the four actor-critics. Illegal actions have probability 0 in sampling and in every loss."""

from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor
from stable_baselines3.common.utils import explained_variance
from torch.nn import functional

from qarena.agents.networks.adam import RowPolicy, clip_gradient
from qarena.agents.networks.encoder import masked, masked_array
from qarena.agents.networks.inference import Layers, is_inference
from qarena.agents.networks.scorer import MoveScores, StateValue, scores_moves
from qarena.config.agents import ActorCriticSettings


class MaskedActorCritic(RowPolicy, MaskableActorCriticPolicy):
    """It reads the mask from the observation, so it serves algorithms that pass none."""

    def __init__(self, *arguments: Any, use_sde: bool = False, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._layers = Layers()

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        if scores_moves(self):
            self.action_net = MoveScores(self.mlp_extractor.latent_dim_pi)
            self.value_net = StateValue(self.mlp_extractor.latent_dim_vf)
            make_optimiser: Any = self.optimizer_class
            self.optimizer = make_optimiser(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

    def log_probabilities_and_values(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        actor, critic = self.mlp_extractor(self.features_extractor(observations))
        return masked(self.action_net(actor), observations).log_softmax(dim=1), self.value_net(critic)

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        is_ours = type(self).log_probabilities_and_values is MaskedActorCritic.log_probabilities_and_values
        if is_inference(obs) and is_ours and type(self.mlp_extractor) is MlpExtractor:
            return self._act(obs, deterministic)
        logs, values = self.log_probabilities_and_values(obs)
        actions = logs.argmax(dim=1) if deterministic else logs.exp().multinomial(1).flatten()
        return actions, values, chosen(logs, actions)

    def _act(self, obs: torch.Tensor, deterministic: bool) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """`forward`, in NumPy."""
        features, networks = self.features_extractor(obs).numpy(), self.mlp_extractor
        logs = masked_array(self._layers([*networks.policy_net, self.action_net], features), obs.numpy())
        values = self._layers([*networks.value_net, self.value_net], features)
        actions = (logs if deterministic else logs + np.random.gumbel(size=logs.shape)).argmax(axis=1)
        logs -= logs.max(axis=1, keepdims=True)
        taken = logs[np.arange(len(logs)), actions] - np.log(np.exp(logs).sum(axis=1))
        return torch.from_numpy(actions), torch.from_numpy(values), torch.from_numpy(taken)

    @torch.no_grad()
    def action_chances(self, observations: np.ndarray) -> np.ndarray:
        logs, _ = self.log_probabilities_and_values(torch.as_tensor(observations, device=self.device))
        return logs.exp().cpu().numpy()

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        logs, values = self.log_probabilities_and_values(obs)
        return values, chosen(logs, actions), entropy(logs)


def chosen(logs: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    return logs.gather(1, actions.long().view(-1, 1)).view(-1)


def entropy(logs: torch.Tensor) -> torch.Tensor:
    return -(logs.exp() * logs).sum(dim=1)


def divergence(old_logs: torch.Tensor, logs: torch.Tensor) -> torch.Tensor:
    """The KL divergence in each state."""
    return (old_logs.exp() * (old_logs - logs)).sum(dim=1)


class Losses(NamedTuple):
    loss: torch.Tensor
    gain: torch.Tensor
    critic_error: torch.Tensor
    negative_entropy: torch.Tensor
    """Summed over the transitions."""
    transitions: int

    def figures(self) -> dict[str, float]:
        """Under Stable-Baselines3's names."""
        return {
            "train/loss": self.loss.item(),
            "train/policy_gradient_loss": -self.gain.item(),
            "train/value_loss": self.critic_error.item(),
            "train/entropy_loss": self.negative_entropy.item() / self.transitions,
        }


def backpropagate(
    policy: MaskedActorCritic,
    objective: torch.Tensor,
    logs: torch.Tensor,
    values: torch.Tensor,
    returns: torch.Tensor,
    settings: ActorCriticSettings,
) -> Losses:
    """Leave in `policy` the clipped gradient of its objective, its entropy and its critic's error."""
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
    return Losses(loss, gain, critic_error, negative_entropy, len(logs))


def loss_options(settings: ActorCriticSettings) -> dict[str, Any]:
    """The same settings under Stable-Baselines3's names."""
    return {
        "n_steps": settings.rollout_steps,
        "ent_coef": settings.entropy_weight,
        "vf_coef": settings.value_weight,
        "max_grad_norm": settings.max_gradient_norm,
    }


def loss_settings(model: Any) -> ActorCriticSettings:
    """The way back from `loss_options`, since a subclass may change them on its model as it trains."""
    return ActorCriticSettings.model_construct(
        entropy_weight=model.ent_coef, value_weight=model.vf_coef, max_gradient_norm=model.max_grad_norm
    )


def record(model: Any, figures: dict[str, float]) -> None:
    """Log an update's figures, with how much of the returns the critic explains."""
    buffer = model.rollout_buffer
    explained = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
    for name, value in (figures | {"train/explained_variance": explained}).items():
        model.logger.record(name, value)
