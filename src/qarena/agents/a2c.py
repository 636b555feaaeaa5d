"""`a2c`: the synchronous advantage actor-critic."""

from stable_baselines3 import A2C

from qarena.agents.actor_critic import (
    MaskedActorCritic,
    backpropagate,
    chosen,
    loss_options,
    loss_settings,
    record,
)
from qarena.agents.learner import Learner
from qarena.agents.search import Search
from qarena.config.agents import ActorCriticSettings


class MaskedA2C(A2C):
    policy: MaskedActorCritic  # type: ignore[assignment]
    sees_rows = True

    def train(self) -> None:
        self._update_learning_rate(self.policy.optimizer)
        rollout = next(self.rollout_buffer.get())
        advantages = rollout.advantages
        if self.normalize_advantage:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        logs, values = self.policy.log_probabilities_and_values(rollout.observations)
        objective = chosen(logs, rollout.actions) * advantages
        losses = backpropagate(self.policy, objective, logs, values, rollout.returns, loss_settings(self))
        self.policy.optimizer.step()
        record(self, losses.figures() | {"train/policy_loss": -losses.gain.item()})


class A2CAgent(Learner):
    """`a2c`: the synchronous advantage actor-critic."""

    settings_class = ActorCriticSettings

    def __init__(self, search: Search, settings: ActorCriticSettings) -> None:
        super().__init__(search, settings)
        stride = settings.rollout_steps * self.environments
        self.build(
            MaskedA2C,
            MaskedActorCritic,
            stride=stride,
            use_rms_prop=False,
            **loss_options(settings),
        )
