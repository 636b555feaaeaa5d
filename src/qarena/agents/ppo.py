"""`ppo` (Schulman et al. 2017): sb3-contrib's MaskablePPO."""

from sb3_contrib import MaskablePPO

from qarena.agents.proximal import ProximalLearner
from qarena.agents.search import Search
from qarena.config.agents import PPOSettings


class PPOAgent(ProximalLearner):
    def __init__(self, search: Search, settings: PPOSettings) -> None:
        super().__init__(search, settings)
        self.build_proximal(MaskablePPO, clip_range=settings.clip)
