"""`a2c`: the synchronous advantage actor-critic."""

from typing import Any

from stable_baselines3 import A2C

from qarena.agents.actor_critic import MaskedActorCritic, backpropagate, chosen, loss_options
from qarena.agents.learner import Learner
from qarena.agents.search import Search
from qarena.config.agents import ActorCriticSettings


class MaskedA2C(A2C):
    policy: MaskedActorCritic  # type: ignore[assignment]
    clips_rows = True

    def __init__(self, *arguments: Any, settings: ActorCriticSettings, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.settings = settings

    def train(self) -> None:
        self._update_learning_rate(self.policy.optimizer)
        rollout = next(self.rollout_buffer.get())
        logs, values = self.policy.log_probabilities_and_values(rollout.observations)
        objective = chosen(logs, rollout.actions) * rollout.advantages
        for name, loss in backpropagate(
            self.policy, objective, logs, values, rollout.returns, self.settings
        ).items():
            self.logger.record(name, loss)
        self.policy.optimizer.step()


class A2CAgent(Learner):
    settings_class = ActorCriticSettings

    def __init__(self, search: Search, settings: ActorCriticSettings) -> None:
        super().__init__(search, settings)
        stride = settings.rollout_steps * self.environments
        self.build(
            MaskedA2C,
            MaskedActorCritic,
            stride=stride,
            settings=settings,
            use_rms_prop=False,
            **loss_options(settings),
        )
