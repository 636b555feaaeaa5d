"""A Stable-Baselines3 algorithm on a chemistry environment, with all that it takes to resume it exactly."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from qarena.agents.networks.adam import ADAMS
from qarena.agents.training import Training
from qarena.chemistry.cache import EnergyCache
from qarena.config.chemistry import FUSED_ADAM, ChemistryExperiment
from qarena.errors import InputError
from qarena.runs.chemistry.experiment import make_env
from qarena.runs.chemistry.recorder import Recorder

_DQN_ACTIONS = 64


class ChemistryLearner:
    def __init__(self, experiment: ChemistryExperiment, reward: str, seed: int, device: str) -> None:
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
        policy = extra.get("policy_kwargs")
        if isinstance(policy, dict) and policy.get("optimizer_kwargs") == FUSED_ADAM["optimizer_kwargs"]:
            policy["optimizer_class"] = ADAMS[experiment.adam]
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
        self.scalars: dict[str, float] = {}
        """The algorithm's latest figures, such as its losses."""
        self._training = Training(self._model, self.scalars)
        # Stable-Baselines3 seeds copy k with seed + k, which would give neighbouring seeds the same starts.
        self._envs.seed(seed * experiment.parallel_envs)

    @property
    def steps(self) -> int:
        return self._model.num_timesteps

    def train(self, between_rollouts: Callable[[], None] = lambda: None) -> None:
        self._training.learn(self._steps - self.steps, between_rollouts)

    def act(self, observation: np.ndarray, *, deterministic: bool = True) -> np.ndarray:
        """The policy's action."""
        action, _ = self._model.predict(self._envs.normalize_obs(observation), deterministic=deterministic)
        return action if self._menu is None else self._menu[action]

    def policy_state(self) -> dict[str, Any]:
        """All that `act` needs."""
        return {"network": self._model.policy.state_dict(), "scale": vars(self._envs.obs_rms)}

    def load_policy_state(self, state: dict[str, Any]) -> None:
        self._model.policy.load_state_dict(state["network"])
        vars(self._envs.obs_rms).update(state["scale"])

    def state(self) -> dict[str, Any]:
        return self._training.state() | {
            "scales": [vars(self._envs.obs_rms), vars(self._envs.ret_rms), self._envs.returns],
            "recorders": [recorder.state() for recorder in self._recorders],
            "episodes": self.episodes,
            "cache": self.cache.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._training.restore(state)
        observation_scale, reward_scale, self._envs.returns = state["scales"]
        vars(self._envs.obs_rms).update(observation_scale)
        vars(self._envs.ret_rms).update(reward_scale)
        for recorder, saved in zip(self._recorders, state["recorders"], strict=True):
            recorder.restore(saved)
        self.episodes[:] = state["episodes"]
        self.cache.restore(state["cache"])

    def _adapted(self, env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
        if self._menu is None:
            return env
        return gym.wrappers.TransformAction(env, self._menu.__getitem__, gym.spaces.Discrete(len(self._menu)))


def _action_menu(space: gym.Space[np.ndarray]) -> np.ndarray:
    """For DQN, which chooses from a list: actions spread evenly over the box, with 0 among them."""
    from scipy.stats import qmc

    return 2 * qmc.Sobol(gym.spaces.flatdim(space), scramble=False).random(_DQN_ACTIONS) - 1
