"""What an agent is given: its task, and environments whose steps count against its budget."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from qarena.agents.budget import Budget
from qarena.agents.recorded import RecordedEnv, RecordedVectorEnv
from qarena.circuits.circuit import Gate, GateList
from qarena.config.torch_device import resolve_device
from qarena.envs.batch import EpisodeBatch
from qarena.envs.circuit_search import CircuitSearchEnv
from qarena.envs.curriculum import Curriculum
from qarena.errors import InputError
from qarena.tasks.task import Evaluation, Task


class Search:
    """One run, as its agent sees it: the task, the budget, and the ways to spend a step."""

    def __init__(self, task: Task, budget: Budget, *, seed: int, device: str = "cpu") -> None:
        self.task = task
        """What is searched."""
        self.ledger = budget
        """The budget, and what was found with it."""
        self.seed = seed
        """The run's seed, for the agent's own generators."""
        self.rng = np.random.default_rng([seed, 1])  # apart from the stream that drew the task
        """The run's random generator. Checkpoints hold its state."""
        self.curriculum = Curriculum(task)
        self.used_device = "cpu"
        self.scalars: dict[str, float] = {}
        """The agent's latest figures, such as its losses, for the live curves."""
        self._device_setting = device
        self._episodes: list[tuple[EpisodeBatch, int]] = []
        self._allowed = set(task.gates)

    @functools.cached_property
    def device(self) -> str:
        """Where to put a network: `cpu` or `cuda`."""
        self.used_device = resolve_device(self._device_setting)
        return self.used_device

    @property
    def finished(self) -> bool:
        """Whether the budget is spent."""
        return self.ledger.progress >= 1

    def make_env(self, *, observation: str = "tensor", continuous_angles: bool = False) -> RecordedEnv:
        """A new environment. All of a run's environments share its budget and its curriculum."""
        env = CircuitSearchEnv(self.task, observation=observation, continuous_angles=continuous_angles)
        self._adopt(env.episodes)
        return RecordedEnv(env, self.ledger)

    def make_vec(
        self,
        num_envs: int,
        *,
        observation: str = "tensor",
        continuous_angles: bool = False,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> RecordedVectorEnv:
        """That many new environments, as `gym.make_vec` makes them."""
        envs = RecordedVectorEnv(
            self.ledger,
            num_envs,
            self.task,
            observation=observation,
            continuous_angles=continuous_angles,
            autoreset_mode=autoreset_mode,
        )
        self._adopt(envs.episodes)
        return envs

    def evaluate(self, gates: GateList, angles: Sequence[float] | np.ndarray | None = None) -> Evaluation:
        """Score any list of the task's gates, behind its start circuit, for one step of the budget."""
        budget, task = self.ledger, self.task
        if budget.held_out:
            raise InputError("the task is held out from training; play episodes with make_env or make_vec")
        ended = budget.episodes[-1].total_steps if budget.episodes else 0
        if not self._episodes and budget.best and budget.steps - ended >= task.max_gates:
            # Or a budget in episodes would never be spent.
            budget.end_episode(budget.best, task.max_gates, 0.0)
        counts = budget.admit()
        circuit = task.after_start(gates, angles)
        added = circuit.gates[len(task.start) :].tolist()
        rows = map(tuple, added) if circuit.gates.shape[1] == 3 else (Gate(*row) for row in added)
        if not self._allowed.issuperset(rows) or len(circuit) > task.max_gates:
            raise InputError(f"a circuit may hold at most {task.max_gates} gates, all from `task.gates`")
        evaluation = task.optimised(circuit)
        if counts:
            budget.record(evaluation)
        return evaluation

    def state(self) -> dict[str, Any]:
        return {
            "ledger": self.ledger.state(),
            "device": self.used_device,
            "rng": self.rng.bit_generator.state,
            "curriculum": self.curriculum.state(),
            "environments": [[episodes.state(i), episodes.returns[i]] for episodes, i in self._episodes],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.ledger.restore(state["ledger"])
        earlier = state.get("device", self.used_device)
        both = ", ".join(sorted({*earlier.split(", "), self.used_device}))
        self.used_device = earlier if self.finished else both
        self.rng.bit_generator.state = state["rng"]
        self.curriculum.restore(state["curriculum"])
        for (episodes, index), (circuit, reward) in zip(self._episodes, state["environments"], strict=False):
            episodes.restore(index, circuit)
            episodes.returns[index] = reward

    def _adopt(self, episodes: EpisodeBatch) -> None:
        episodes.seed(np.random.default_rng([self.seed, 3, len(self._episodes)]))
        episodes.curricula = [self.curriculum] * episodes.count
        self._episodes += [(episodes, index) for index in range(episodes.count)]
