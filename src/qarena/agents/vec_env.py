"""A run's vector environment, as Stable-Baselines3 wants it."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv

from qarena.agents.networks.encoder import with_mask_space
from qarena.agents.search import Search


class MaskedVecEnv(VecEnv):
    """An observation is the list of cells and then the action mask, so that every loss sees the mask."""

    def __init__(self, search: Search, count: int) -> None:
        self.vector = envs = search.make_vec(
            count, observation="cells", autoreset_mode=AutoresetMode.DISABLED
        )
        actions = envs.single_action_space
        super().__init__(
            count, with_mask_space(envs.single_observation_space, envs.action_masks().shape[1]), actions
        )

    def reset(self) -> np.ndarray:
        return self._with_masks(self.vector.reset()[0])

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
        episodes = self.vector.episodes
        cells, rewards, ended = self.vector.advance(episodes.checked(self._actions), None)
        observations = self._with_masks(cells)
        infos: list[dict] = [{} for _ in ended]
        if any(ended):
            for index in np.flatnonzero(ended).tolist():
                infos[index]["terminal_observation"] = observations[index]
                episodes.reset(index)
            observations = self._with_masks(episodes.observe())
        return observations, np.array(rewards, dtype=np.float32), np.array(ended), infos

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.vector, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.vector, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **options: Any) -> Any:
        results = getattr(self.vector, method_name)(*arguments, **options)
        return results if indices is None else [results[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _with_masks(self, cells: np.ndarray) -> np.ndarray:
        return np.concatenate([cells, self.vector.episodes.masks], axis=1)
