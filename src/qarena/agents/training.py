"""The one way to run, watch and save a Stable-Baselines3 algorithm, for circuit search and for chemistry."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

COUNTERS = (
    "num_timesteps",
    "exploration_rate",
    "_n_calls",
    "_n_updates",
    "_last_obs",
    "_last_original_obs",
    "_last_episode_starts",
)
REPLAY_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


def configure_torch() -> None:
    # One thread is fastest for these networks, and sums in the same order everywhere.
    torch.set_num_threads(1)
    # Adam's moments decay to subnormal numbers for cells that are rarely set, and those are slow.
    torch.set_flush_denormal(True)


class Training:
    """The algorithm's latest figures appear in `scalars`.

    `counters` are its attributes that a checkpoint holds.
    """

    def __init__(
        self, model: BaseAlgorithm, scalars: dict[str, float], counters: Sequence[str] = COUNTERS
    ) -> None:
        self.model, self._counters = model, counters
        if not model._custom_logger:
            model.set_logger(_Scalars(scalars))

    def learn(self, steps: int, between_rollouts: Callable[[], None] = lambda: None) -> None:
        """Go on for that many steps, rounded up to whole rollouts. Between two, `state` is whole."""
        callback = _BetweenRollouts(between_rollouts)
        self.model.learn(steps, callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]

    def state(self) -> dict[str, Any]:
        model: Any = self.model
        buffer = getattr(model, "replay_buffer", None)
        return {
            "parameters": model.get_parameters(),
            "model": {name: getattr(model, name) for name in self._counters if hasattr(model, name)},
            "entropy": getattr(model, "log_ent_coef", None),
            "buffer": buffer and (buffer.state() if hasattr(buffer, "state") else replay_state(buffer)),
            "random": [
                torch.get_rng_state(),
                np.random.get_state(),
                model.action_space.np_random.bit_generator.state,
            ],
            "cuda": torch.cuda.get_rng_state() if model.device.type == "cuda" else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        model: Any = self.model
        model.set_parameters(state["parameters"], device=model.device)
        vars(model).update(state["model"])
        if state["entropy"] is not None:
            model.log_ent_coef.data.copy_(state["entropy"])
        if saved := state["buffer"]:
            buffer = model.replay_buffer
            buffer.restore(saved) if hasattr(buffer, "restore") else restore_replay(buffer, saved)
        torch_state, numpy_state, model.action_space.np_random.bit_generator.state = state["random"]
        torch.set_rng_state(torch_state)
        np.random.set_state(numpy_state)
        if state.get("cuda") is not None and model.device.type == "cuda":
            torch.cuda.set_rng_state(state["cuda"])


def replay_state(buffer: ReplayBuffer, arrays: Sequence[str] = REPLAY_ARRAYS) -> dict[str, Any]:
    """The filled part of a replay buffer."""
    present = [name for name in arrays if hasattr(buffer, name)]
    return {"pos": buffer.pos, "full": buffer.full} | {
        n: getattr(buffer, n)[: buffer.size()] for n in present
    }


def restore_replay(
    buffer: ReplayBuffer, state: dict[str, Any], arrays: Sequence[str] = REPLAY_ARRAYS
) -> None:
    """Put back what `replay_state` gave."""
    buffer.pos, buffer.full = state["pos"], state["full"]
    for name in state.keys() & set(arrays):
        getattr(buffer, name)[: len(state[name])] = state[name]


class _Scalars(Logger):
    def __init__(self, scalars: dict[str, float]) -> None:
        super().__init__(None, [])
        self._scalars = scalars

    def record(self, key: str, value: Any, exclude: Any = None) -> None:
        super().record(key, value, exclude)
        if key.startswith("train/") and not exclude:
            self._scalars[key] = value


class _BetweenRollouts(BaseCallback):
    def __init__(self, call: Callable[[], None]) -> None:
        super().__init__()
        self._call = call

    def _on_rollout_start(self) -> None:
        self._call()

    def _on_step(self) -> bool:
        return True
