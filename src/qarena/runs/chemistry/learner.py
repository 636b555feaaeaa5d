"""A Stable-Baselines3 algorithm on a chemistry environment, with all that it takes to resume it exactly."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from qarena.chemistry.cache import EnergyCache
from qarena.config.chemistry import Experiment
from qarena.errors import InputError
from qarena.runs.chemistry.experiment import make_env
from qarena.runs.chemistry.recorder import Recorder

_DQN_ACTIONS = 64
_MODEL_FIELDS = (
    "num_timesteps",
    "exploration_rate",
    "_n_calls",
    "_n_updates",
    "_last_obs",
    "_last_original_obs",
    "_last_episode_starts",
)
_BUFFER_FIELDS = (
    "observations",
    "next_observations",
    "actions",
    "rewards",
    "dones",
    "timeouts",
    "pos",
    "full",
)


class Learner:
    def __init__(self, experiment: Experiment, reward: str, seed: int, device: str) -> None:
        self.cache = EnergyCache(experiment.resolution)
        self.episodes: list[list[Any]] = []
        self._steps = experiment.steps
        self._recorders = [
            Recorder(make_env(experiment, reward, self.cache), self.episodes)
            for _ in range(experiment.parallel_envs)
        ]
        self._menu = _action_menu(self._recorders[0].action_space) if experiment.algorithm == "dqn" else None
        envs = DummyVecEnv([functools.partial(self._adapted, recorder) for recorder in self._recorders])
        # Bond lengths vary by hundredths of their size, and energies by less: a network needs them rescaled.
        self._envs = VecNormalize(envs, gamma=experiment.gamma)
        extra: dict[str, Any] = copy.deepcopy(experiment.hyperparameters.get(experiment.algorithm, {}))
        if experiment.algorithm not in ("a2c", "ppo"):
            extra.setdefault("buffer_size", min(experiment.steps + experiment.parallel_envs, 1_000_000))
        try:
            self._model = getattr(stable_baselines3, experiment.algorithm.upper())(
                "MlpPolicy",
                self._envs,
                gamma=experiment.gamma,
                learning_rate=lambda remaining: experiment.learning_rate * max(remaining, 0),
                seed=seed,
                device=device,
                **extra,
            )
        except (AssertionError, TypeError, ValueError) as error:
            raise InputError(f"{experiment.algorithm} refuses the hyperparameters {extra}: {error}") from None
        self._model.set_logger(Logger(None, []))
        # Stable-Baselines3 seeds copy k with seed + k, which would give neighbouring seeds the same starts.
        self._envs.seed(seed * experiment.parallel_envs)

    @property
    def steps(self) -> int:
        return self._model.num_timesteps

    def train(self, between_rollouts: Callable[[], None] = lambda: None) -> None:
        callback = _BetweenRollouts(between_rollouts)
        self._model.learn(self._steps - self.steps, callback, log_interval=None, reset_num_timesteps=False)

    def act(self, observation: np.ndarray) -> np.ndarray:
        """The deterministic policy."""
        action, _ = self._model.predict(self._envs.normalize_obs(observation), deterministic=True)
        return action if self._menu is None else self._menu[action]

    def state(self) -> dict[str, Any]:
        model, buffer = self._model, getattr(self._model, "replay_buffer", None)
        return {
            "parameters": model.get_parameters(),
            "model": {name: getattr(model, name) for name in _MODEL_FIELDS if hasattr(model, name)},
            "entropy": getattr(model, "log_ent_coef", None),
            "buffer": {name: getattr(buffer, name) for name in _BUFFER_FIELDS if buffer is not None},
            "scales": [vars(self._envs.obs_rms), vars(self._envs.ret_rms), self._envs.returns],
            "random": [
                torch.get_rng_state(),
                np.random.get_state(),
                model.action_space.np_random.bit_generator.state,
            ],
            "recorders": [recorder.state() for recorder in self._recorders],
            "episodes": self.episodes,
            "cache": self.cache.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        model = self._model
        model.set_parameters(state["parameters"], device=model.device)
        vars(model).update(state["model"])
        if state["entropy"] is not None:
            model.log_ent_coef.data.copy_(state["entropy"])
        if state["buffer"]:
            vars(model.replay_buffer).update(state["buffer"])
        observation_scale, reward_scale, self._envs.returns = state["scales"]
        vars(self._envs.obs_rms).update(observation_scale)
        vars(self._envs.ret_rms).update(reward_scale)
        torch_state, numpy_state, model.action_space.np_random.bit_generator.state = state["random"]
        torch.set_rng_state(torch_state)
        np.random.set_state(numpy_state)
        for recorder, saved in zip(self._recorders, state["recorders"], strict=True):
            recorder.restore(saved)
        self.episodes[:] = state["episodes"]
        self.cache.restore(state["cache"])

    def _adapted(self, env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
        if self._menu is None:
            return env
        return gym.wrappers.TransformAction(env, self._menu.__getitem__, gym.spaces.Discrete(len(self._menu)))


class _BetweenRollouts(BaseCallback):
    def __init__(self, call: Callable[[], None]) -> None:
        super().__init__()
        self._call = call

    def _on_rollout_start(self) -> None:
        self._call()

    def _on_step(self) -> bool:
        return True


def _action_menu(space: gym.Space[np.ndarray]) -> np.ndarray:
    """For DQN, which chooses from a list: actions spread evenly over the box, with 0 among them."""
    from scipy.stats import qmc

    return 2 * qmc.Sobol(gym.spaces.flatdim(space), scramble=False).random(_DQN_ACTIONS) - 1
