"""`random`, the control that does not learn: uniform over the legal actions."""

from typing import Any

import numpy as np

from qarena.agents.base import Agent
from qarena.agents.search import Search


class RandomAgent(Agent):
    """`random`: uniform over the legal actions."""

    learns = False

    def __init__(self, search: Search, settings: Any) -> None:
        super().__init__(search, settings)
        self.env = search.make_env(observation="cells")

    def advance(self) -> None:
        _, _, ended, _, _ = self.env.step(self.choose())
        if ended:
            self.env.reset()

    def choose(self) -> int:
        """The next action."""
        legal = self.env.action_masks().nonzero()[0]
        return legal[self.search.rng.integers(len(legal))]

    def action_chances(self, observations: np.ndarray) -> np.ndarray:
        masks = observations[:, -len(self.env.action_masks()) :]
        return masks / masks.sum(axis=1, keepdims=True)

    def schedule(self) -> None:
        return None

    def state(self) -> dict[str, Any]:
        return {}
