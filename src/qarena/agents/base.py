"""The interface of an agent."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from qarena.agents.search import Search
from qarena.config.base import Settings


class Agent(ABC):
    """The run calls `advance` until the budget is spent. It keeps the count and the records itself."""

    settings_class: ClassVar[type[Settings]] = Settings
    """What `agent_settings` may hold for a user's agent."""

    def __init__(self, search: Search, settings: Any) -> None:
        self.search = search
        self.settings = settings

    @abstractmethod
    def advance(self) -> None:
        """Take at least one step, and return within seconds: checkpoints are written between calls."""

    def state(self) -> dict[str, Any] | None:
        """Arrays, tensors and JSON values for `restore`. With None, a killed run starts again.

        The search saves its own environments and `rng`.
        """
        return None

    def restore(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Continue from `state`."""

    def close(self) -> None:  # noqa: B027
        """Release processes or files. It is called however the run ends."""
