"""`greedy`, the growth environment's control: the move of the most estimated gain for its cost."""

from typing import Any

import numpy as np
from scipy import special

from qarena.agents.search import Search
from qarena.agents.uniform import RandomAgent
from qarena.config.agents import GreedySettings
from qarena.envs.growth.features import greedy_scores
from qarena.envs.growth.growing import MOVES
from qarena.errors import InputError


class GreedyAgent(RandomAgent):
    """`greedy`: the growth move of the most estimated gain for its cost."""

    settings_class = GreedySettings
    settings: GreedySettings

    def __init__(self, search: Search, settings: Any) -> None:
        if not search.task.settings.environment.grows:
            raise InputError("greedy chooses among growth moves, so its task needs `growth: true`")
        super().__init__(search, settings)

    def choose(self) -> int:
        row = np.concatenate([self.env.circuit_env.observe(), self.env.action_masks()])
        return int(self.search.rng.choice(MOVES, p=self.action_chances(row[None])[0]))

    def action_chances(self, observations: np.ndarray) -> np.ndarray:
        features = observations[:, :-MOVES].reshape(len(observations), MOVES, -1).astype(float)
        scores = greedy_scores(
            features, offset=self.settings.offset, lookahead_weight=self.settings.foresight
        )
        scores = np.where(observations[:, -MOVES:], scores, -np.inf)
        return special.softmax(scores / self.settings.temperature, axis=1)
