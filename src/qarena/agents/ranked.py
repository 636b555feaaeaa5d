"""`dqn-rank` (Schaul et al. 2016): prioritised replay with priority 1/rank."""

from typing import Any

import numpy as np

from qarena.agents.dqn import DQNAgent
from qarena.agents.prioritised import ProportionalReplay
from qarena.config.agents import PrioritisedSettings


class RankReplay(ProportionalReplay):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._by_rank = np.arange(1.0, self.scores.size + 1) ** -self.settings.alpha

    def priorities(self) -> np.ndarray:
        scores = super().priorities()
        priorities = np.empty(len(scores))
        priorities[np.argsort(-scores)] = self._by_rank[: len(scores)]
        return priorities


class RankDQNAgent(DQNAgent):
    """`dqn-rank`: replay with priority 1/rank."""

    settings_class = PrioritisedSettings
    replay = RankReplay
