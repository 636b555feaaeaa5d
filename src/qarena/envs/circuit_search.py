"""qarena/CircuitSearch-v0: build a circuit, one gate a step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from qarena.envs.batch import EpisodeBatch
from qarena.envs.curriculum import Curriculum
from qarena.envs.gate_episodes import Episodes
from qarena.envs.growth.episodes import GrowthEpisodes
from qarena.envs.observations import Observer
from qarena.tasks.loading import as_task
from qarena.tasks.task import Evaluation, Task

if TYPE_CHECKING:
    from qiskit import QuantumCircuit


def episodes_of(task: Task, count: int, observation: str = "cells") -> EpisodeBatch:
    """Of gates, or of growth moves if the task says so. Those have one kind of observation."""
    return GrowthEpisodes(task, count) if task.settings.growth else Episodes(task, count, observation)


def action_space_of(episodes: EpisodeBatch, *, continuous_angles: bool) -> gym.Space:
    """The space of one episode's actions."""
    gates = gym.spaces.Discrete(episodes.masks.shape[1])
    return gym.spaces.Tuple([gates, gym.spaces.Box(-np.pi, np.pi, (1,))]) if continuous_angles else gates


class CircuitSearchEnv(gym.Env[np.ndarray, Any]):
    """After each gate all angles are optimised again. An episode ends in success or at `max_gates`.

    `task` is a `Task`, or goes to `make_task` with the other options. With `continuous_angles` an action is
    a pair: the gate's index, and an array holding the angle at which a rotation starts.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        task: Any = "h2",
        *,
        observation: str = "tensor",
        continuous_angles: bool = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.task = as_task(task, **options)
        self.render_mode = render_mode
        self.episodes = episodes_of(self.task, 1, observation)
        self.observation_space = self.episodes.space
        self.action_space = action_space_of(self.episodes, continuous_angles=continuous_angles)
        self._continuous = continuous_angles

    @property
    def observer(self) -> Observer:
        return self.episodes.observer  # type: ignore[attr-defined]

    @property
    def curriculum(self) -> Curriculum:
        return self.episodes.curricula[0]

    @curriculum.setter
    def curriculum(self, curriculum: Curriculum) -> None:
        self.episodes.curricula[0] = curriculum

    @property
    def evaluation(self) -> Evaluation:
        """The circuit so far."""
        return self.episodes.evaluation(0)

    @property
    def steps(self) -> int:
        return self.episodes.steps[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self.episodes.seed(self.np_random)
        self.episodes.reset(0)
        return self.observe(), self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        episodes = self.episodes
        actions = episodes.checked(action[0] if self._continuous else action)
        angles = episodes.proposed(actions, action[1]) if self._continuous else None
        observations, (reward,), (ended,) = episodes.step(actions, angles)
        return observations[0], reward, ended, False, self._info()

    def action_masks(self) -> np.ndarray:
        return self.episodes.masks[0].copy()

    def to_qiskit(self) -> QuantumCircuit:
        return self.evaluation.circuit.to_qiskit()

    def render(self) -> Any:
        return str(self.to_qiskit().draw("text")) if self.render_mode == "ansi" else None

    def observe(self) -> np.ndarray:
        return self.episodes.observe()[0]

    def state(self) -> dict[str, Any]:
        return self.episodes.state(0)

    def restore(self, state: dict[str, Any]) -> None:
        self.episodes.restore(0, state)

    def _info(self) -> dict[str, Any]:
        error, (costs, sizes) = self.episodes.errors.item(), self.episodes.figures()
        gates, cx, depth = sizes.tolist()[0]
        return {
            "cost": costs.item(),
            "error": error,
            "gates": gates,
            "cx": cx,
            "depth": depth,
            "success": error <= self.task.threshold,
        }
