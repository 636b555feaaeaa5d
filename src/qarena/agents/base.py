"""The interface of an agent."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from qarena.agents.search import Search
from qarena.config.base import Settings
from qarena.errors import InputError


class Agent(ABC):
    """The run calls `advance` until the budget is spent. It keeps the count and the records itself."""

    settings_class: ClassVar[type[Settings]] = Settings
    """What `agent_settings` may hold for a user's agent."""
    plays_episodes: ClassVar[bool] = True
    """If false, it has no policy to train on other problems, and searches each test anew."""
    learns: ClassVar[bool] = True
    """If false, a held-out task spends no steps on its training."""

    def __init__(self, search: Search, settings: Any) -> None:
        self.search = search
        self.settings = settings

    @abstractmethod
    def advance(self) -> None:
        """Take at least one step, or run a whole training loop. Checkpoints are written between calls."""

    def schedule(self) -> Any:
        """What the agent derives from the size of its budget, such as a rate of exploration, as JSON.

        A larger budget continues a kept checkpoint only if this stays the same.
        """
        return self.search.ledger.limits

    def state(self) -> dict[str, Any] | None:
        """Arrays, tensors and JSON values for `restore`. With None, a killed run starts again.

        The search saves its own environments and `rng`.
        """
        return None

    def restore(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Continue from `state`."""

    def policy_state(self) -> dict[str, Any] | None:
        """Arrays, tensors and JSON values that a finished run keeps for `qarena.load_policy`, if any."""
        return None

    def load_policy_state(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Take up a kept policy."""

    def action_chances(self, observations: np.ndarray) -> np.ndarray:
        """The policy's action probabilities, a row for each observation.

        A row of `observations` is what `make_env(observation="cells")` shows, and then the action mask.
        """
        raise InputError(
            f"{type(self).__name__} keeps a policy, and needs the method action_chances to play it"
        )

    def close(self) -> None:  # noqa: B027
        """Release processes or files. It is called however the run ends."""
