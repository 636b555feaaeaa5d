"""What PPO and truly proximal PPO share: several epochs of minibatches on each rollout."""

from typing import Any

from sb3_contrib import MaskablePPO

from qarena.agents.actor_critic import MaskedActorCritic, loss_options
from qarena.agents.learner import Learner
from qarena.config.agents import ProximalSettings


class ProximalLearner(Learner):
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
