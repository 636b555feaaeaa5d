"""What the learners share: their network's shape, their environments and their saved state."""

from typing import Any, ClassVar

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from qarena.agents.base import Agent
from qarena.agents.encoder import CellEncoder, WithMask
from qarena.agents.search import Search
from qarena.config.agents import LearnerSettings
from qarena.envs.observations import Observer
from qarena.tasks.task import Task


def configure_torch() -> None:
    # One thread is fastest for these networks, and sums in the same order everywhere.
    torch.set_num_threads(1)
    # Adam's moments decay to subnormal numbers for cells that are rarely set, and those are slow.
    torch.set_flush_denormal(True)


def network_options(task: Task, settings: LearnerSettings) -> dict[str, Any]:
    """The arguments of a Stable-Baselines3 policy. The encoder is the first hidden layer."""
    layers = task.settings.paper_layers if settings.layers == "paper" else settings.layers
    return {
        "features_extractor_class": CellEncoder,
        "features_extractor_kwargs": {
            "shape": Observer(task, "cells").shape,
            "angles": task.environment.observe_angles,
            "threshold": task.threshold,
            "width": settings.width,
        },
        "net_arch": [settings.width] * (layers - 1),
        "activation_fn": torch.nn.ReLU,
        "optimizer_kwargs": {"fused": True},
    }


def environment_count(search: Search, wanted: int, *, workers: int = 1) -> int:
    """As many as `wanted`, but few enough that each finishes several episodes within the budget."""
    ledger = search.ledger
    episodes = ledger.episode_budget or (ledger.step_budget or 0) // search.task.max_gates
    return max(1, min(wanted, episodes // (4 * workers)))


class Learner(Agent):
    """An agent that is a Stable-Baselines3 algorithm."""

    counters: ClassVar[tuple[str, ...]] = ("num_timesteps", "_last_obs", "_last_episode_starts")
    """The algorithm's attributes that a checkpoint holds beside the network."""

    model: BaseAlgorithm
    stride: int
    """The steps of one call of `advance`: a whole number of rollouts."""

    def __init__(self, search: Search, settings: LearnerSettings) -> None:
        super().__init__(search, settings)
        configure_torch()
        self.environments = environment_count(search, settings.environments)
        self.gamma = settings.gamma or search.task.gamma

    def build(self, algorithm: type[BaseAlgorithm], policy: type, *, stride: int, **options: Any) -> None:
        search = self.search
        self.stride = stride
        self.model = algorithm(
            policy,
            DummyVecEnv([lambda: WithMask(search.make_env(observation="cells"))] * self.environments),
            learning_rate=self.settings.learning_rate,
            gamma=self.gamma,  # type: ignore[call-arg]
            policy_kwargs=network_options(search.task, self.settings),
            seed=search.seed,
            device=search.device,
            **options,
        )
        self.model.set_logger(Logger(None, []))

    def advance(self) -> None:
        self.model.learn(self.stride, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]

    def state(self) -> dict[str, Any]:
        model = self.model
        return {
            "network": model.policy.state_dict(),
            "optimiser": model.policy.optimizer.state_dict(),
            "counters": {name: getattr(model, name) for name in self.counters},
            "numpy": np.random.get_state(),
            "torch": torch.get_rng_state(),
            "cuda": torch.cuda.get_rng_state() if model.device.type == "cuda" else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        model = self.model
        model.policy.load_state_dict(state["network"])
        model.policy.optimizer.load_state_dict(state["optimiser"])
        for name in self.counters:
            setattr(model, name, state["counters"][name])
        np.random.set_state(state["numpy"])
        torch.set_rng_state(state["torch"])
        if state["cuda"] is not None and model.device.type == "cuda":
            torch.cuda.set_rng_state(state["cuda"])
