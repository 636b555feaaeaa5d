"""qarena/CircuitSearch-v0: build a circuit from |0...0>, one gate a step."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from qarena.envs.actions import Actions
from qarena.envs.curriculum import Curriculum
from qarena.envs.observations import Observer
from qarena.errors import InputError
from qarena.simulation.gates import CZ, ROTATIONS, Circuit, Gate
from qarena.tasks.loading import make_task
from qarena.tasks.task import Evaluation, Task

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

SUCCESS_REWARD = 5.0
FAILURE_REWARD = -5.0
FIDELITY_BONUS = 50.0


class CircuitSearchEnv(gym.Env[np.ndarray, Any]):
    """After each gate all angles are optimised again. An episode ends in success or after `max_gates` steps.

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
        if isinstance(task, Task) and options:
            raise InputError(
                f"{', '.join(options)} cannot be changed on a finished Task; pass them to make_task"
            )
        self.task = task if isinstance(task, Task) else make_task(task, **options)
        self.curriculum = Curriculum(self.task)
        self.render_mode = render_mode
        self.observer = Observer(self.task, observation)
        self._actions = Actions(self.task)
        self._continuous = continuous_angles
        self._rewards_fidelity = (
            self.task.problem.is_fidelity and self.task.environment.reward != "improvement"
        )
        self._empty = self.task.evaluate([])
        self._gates = np.zeros((self.task.max_gates, 3), dtype=np.int64)
        self._angles = np.zeros(self.task.max_gates)

        self.observation_space = self.observer.space
        self.action_space = gym.spaces.Discrete(len(self._actions.moves))
        if continuous_angles:
            self.action_space = gym.spaces.Tuple([self.action_space, gym.spaces.Box(-np.pi, np.pi, (1,))])
        self._begin(self._empty, 0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._begin(self._empty, 0)
        return self.observe(), self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        index = int(action[0] if self._continuous else action)
        if not 0 <= index < len(self._actions.moves):
            raise InputError(f"action {index} is outside 0 to {len(self._actions.moves) - 1}")
        if self.steps == self.task.max_gates:
            raise gym.error.ResetNeeded("the episode has ended; call reset()")
        before = self.evaluation.measured_error
        legal = self._actions.mask[index]
        if legal:
            gate, angle = self._actions.moves[index]
            self._extend(
                gate, self._proposed(action) if self._continuous and gate.kind in ROTATIONS else angle
            )
        self.steps += 1

        error = self.evaluation.measured_error
        solved = bool(legal and error <= self.curriculum.threshold)
        ended = solved or self.steps == self.task.max_gates
        if self._rewards_fidelity and legal:
            reward = (1 - error) * (FIDELITY_BONUS if solved else 1)
        elif ended and not self._rewards_fidelity:
            reward = SUCCESS_REWARD if solved else FAILURE_REWARD
        elif legal:
            reward = max((before - error) / max(before, 1e-12), -1.0)
        else:
            reward = -self.task.environment.illegal_penalty
        self.curriculum.update(error, ended=ended)
        return self.observe(), reward, ended, False, self._info()

    def action_masks(self) -> np.ndarray:
        return self._actions.mask.copy()

    def to_qiskit(self) -> QuantumCircuit:
        return self.evaluation.circuit.to_qiskit()

    def render(self) -> Any:
        return str(self.to_qiskit().draw("text")) if self.render_mode == "ansi" else None

    def observe(self) -> np.ndarray:
        return self.observer.observe(self.evaluation.circuit, self.evaluation.measured_error)

    def state(self) -> dict[str, Any]:
        circuit, *errors = self.evaluation
        return {"circuit": circuit.state(), "errors": errors, "steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        self._begin(Evaluation(Circuit.from_state(state["circuit"]), *state["errors"]), state["steps"])

    def _begin(self, evaluation: Evaluation, steps: int) -> None:
        self.evaluation, self.steps = evaluation, steps
        self._count = self._cx = 0
        self._actions.reset()
        self.observer.reset()
        for gate in evaluation.circuit.gates.tolist():
            self._place(Gate(*gate))

    def _extend(self, gate: Gate, angle: float) -> None:
        self._angles[: self._count] = self.evaluation.circuit.angles
        self._angles[self._count] = angle
        self._place(gate)
        self.evaluation = self.task.evaluate(self._gates[: self._count], self._angles[: self._count])

    def _place(self, gate: Gate) -> None:
        self._gates[self._count] = gate
        self._count += 1
        self._cx += gate.kind <= CZ
        self._actions.place(gate)
        self.observer.place(gate)

    def _proposed(self, action: Any) -> float:
        angle = float(np.ravel(action[1])[0])
        if not math.isfinite(angle):
            raise InputError(f"the proposed angle must be finite, not {angle}")
        return angle

    def _info(self) -> dict[str, Any]:
        error = self.evaluation.error
        return {
            "cost": error + self.task.problem.minimum,
            "error": error,
            "gates": self._count,
            "cx": self._cx,
            "depth": self.observer.depth,
            "success": error <= self.task.threshold,
        }
