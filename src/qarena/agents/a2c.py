"""`a2c`: the synchronous advantage actor-critic, as Stable-Baselines3 has it."""

from stable_baselines3 import A2C

from qarena.agents.actor_critic import MaskedActorCritic, loss_options
from qarena.agents.learner import Learner
from qarena.agents.search import Search
from qarena.config.agents import ActorCriticSettings


class A2CAgent(Learner):
    def __init__(self, search: Search, settings: ActorCriticSettings) -> None:
        super().__init__(search, settings)
        stride = settings.rollout_steps * self.environments
        self.build(A2C, MaskedActorCritic, stride=stride, use_rms_prop=False, **loss_options(settings))
