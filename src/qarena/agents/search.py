"""What an agent is given: its task, and environments whose steps count against its budget."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from qarena.agents.ledger import Ledger
from qarena.device import resolve_device
from qarena.envs.circuit_search import CircuitSearchEnv
from qarena.envs.curriculum import Curriculum
from qarena.errors import InputError
from qarena.simulation.gates import GateList
from qarena.tasks.task import Evaluation, Task


class Search:
    def __init__(self, task: Task, ledger: Ledger, *, seed: int, device: str = "cpu") -> None:
        self.task, self.ledger, self.seed = task, ledger, seed
        self.rng = np.random.default_rng([seed, 1])  # apart from the stream that drew the task
        self.curriculum = Curriculum(task)
        self.used_device = "cpu"
        self._device_setting = device
        self._environments: list[RecordedEnv] = []
        self._allowed = {tuple(gate) for gate in task.gates}

    @functools.cached_property
    def device(self) -> str:
        """Where to put a network: `cpu` or `cuda`."""
        self.used_device = resolve_device(self._device_setting)
        return self.used_device

    def make_env(self, *, observation: str = "tensor", continuous_angles: bool = False) -> "RecordedEnv":
        """A new environment. All of a run's environments share its budget and its curriculum."""
        env = CircuitSearchEnv(self.task, observation=observation, continuous_angles=continuous_angles)
        env.curriculum = self.curriculum
        self._environments.append(RecordedEnv(env, self.ledger))
        return self._environments[-1]

    def evaluate(self, gates: GateList, angles: Sequence[float] | np.ndarray | None = None) -> Evaluation:
        """Score any list of the task's gates, for one step of the budget."""
        ledger, length = self.ledger, self.task.max_gates
        ended = ledger.episodes[-1].total_steps if ledger.episodes else 0
        if not self._environments and ledger.best and ledger.steps - ended >= length:
            ledger.end_episode(ledger.best, length, 0.0)  # or a budget in episodes would never be spent
        ledger.require_budget()
        if len(gates) > self.task.max_gates or not self._allowed.issuperset(map(tuple, gates)):
            raise InputError(f"a circuit may hold at most {self.task.max_gates} gates, all from `task.gates`")
        evaluation = self.task.evaluate(gates, angles)
        ledger.record(evaluation)
        return evaluation

    def state(self) -> dict[str, Any]:
        return {
            "ledger": self.ledger.state(),
            "rng": self.rng.bit_generator.state,
            "curriculum": self.curriculum.state(),
            "environments": [[env.circuit_env.state(), env.reward] for env in self._environments],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.ledger.restore(state["ledger"])
        self.rng.bit_generator.state = state["rng"]
        self.curriculum.restore(state["curriculum"])
        for env, (circuit, reward) in zip(self._environments, state["environments"], strict=False):
            env.circuit_env.restore(circuit)
            env.reward = reward


class RecordedEnv(gym.Wrapper):
    """Writes each step and episode to the ledger, and raises `BudgetSpent` at the step after the last."""

    def __init__(self, env: CircuitSearchEnv, ledger: Ledger) -> None:
        super().__init__(env)
        self.circuit_env = env
        self.reward = 0.0
        self._ledger = ledger

    def reset(self, **options: Any) -> tuple[np.ndarray, dict[str, Any]]:
        self.reward = 0.0
        return self.circuit_env.reset(**options)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._ledger.require_budget()
        outcome = self.circuit_env.step(action)
        self.reward += outcome[1]
        self._ledger.record(self.circuit_env.evaluation)
        if outcome[2]:
            self._ledger.end_episode(self.circuit_env.evaluation, self.circuit_env.steps, self.reward)
        return outcome

    def action_masks(self) -> np.ndarray:
        return self.circuit_env.action_masks()
