"""The learners and the controls. To write an agent, subclass `Agent`."""

from qarena.agents.base import Agent
from qarena.agents.search import Search

__all__ = ["Agent", "Search"]
