"""A record of each training episode, and a way back into the middle of one."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from qarena.envs.chemistry.base import ChemistryEnv

EPISODE_COLUMNS = [
    "molecule",
    "steps",
    "total_reward",
    "refused",
    "best_energy",
    "best_coordinate",
    "final_energy",
    "final_relative_energy",
    "final_coordinate",
    "top_energy",
]


class Recorder(gym.Wrapper[np.ndarray, np.ndarray, np.ndarray, np.ndarray]):
    """Appends a row of `EPISODE_COLUMNS` to `episodes` whenever one ends."""

    env: ChemistryEnv[Any]

    def __init__(self, env: ChemistryEnv[Any], episodes: list[list[Any]]) -> None:
        super().__init__(env)
        self._episodes = episodes

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._origin = (seed, self.env.np_random.bit_generator.state, self.env.episodes)
        self._actions: list[np.ndarray] = []
        self._total_reward, self._refused = 0.0, 0
        return self.env.reset(seed=seed, options=options)

    def step(self, action: np.ndarray) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        self._actions.append(np.array(action))
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._total_reward += reward
        self._refused += bool(info["refused"])
        if terminated or truncated:
            path = self.env.path
            best, final = min(path, key=lambda visit: visit.relative_energy), path[-1]
            self._episodes.append(
                [
                    final.molecule.formula,
                    len(self._actions),
                    self._total_reward,
                    self._refused,
                    best.energy,
                    best.coordinate,
                    final.energy,
                    final.relative_energy,
                    final.coordinate,
                    max(visit.energy for visit in path),
                ]
            )
        return observation, reward, terminated, truncated, info

    def state(self) -> dict[str, Any]:
        return {"origin": self._origin, "actions": np.array(self._actions)}

    def restore(self, state: dict[str, Any]) -> None:
        """Play the unfinished episode again from its start."""
        seed, self.env.np_random.bit_generator.state, self.env.episodes = state["origin"]
        self.reset(seed=seed)
        for action in state["actions"]:
            self.step(action)
