"""`random`, the control that does not learn: uniform over the legal actions."""

from typing import Any

from qarena.agents.base import Agent
from qarena.agents.search import Search


class RandomAgent(Agent):
    def __init__(self, search: Search, settings: Any) -> None:
        super().__init__(search, settings)
        self.env = search.make_env(observation="cells")

    def advance(self) -> None:
        legal = self.env.action_masks().nonzero()[0]
        _, _, ended, _, _ = self.env.step(legal[self.search.rng.integers(len(legal))])
        if ended:
            self.env.reset()

    def schedule(self) -> None:
        return None

    def state(self) -> dict[str, Any]:
        return {}
