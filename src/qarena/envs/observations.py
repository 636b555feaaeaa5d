"""What an agent sees of its circuit."""

import math

import numpy as np
from gymnasium import spaces

from qarena.errors import unknown
from qarena.simulation.gates import CZ, Circuit, Gate
from qarena.tasks.task import Task

_ERROR_BOUND = 1e30


class Observer:
    """One flat vector: the circuit, then its angles if they are observed, then the error.

    `tensor`: the circuit is a binary [max gates, N + one-qubit kinds, N], with each gate at its earliest
    moment. A two-qubit gate sets [moment, target, control], and a one-qubit gate [moment, N + kind, qubit].
    The angles are a second tensor of that shape.

    `cells`: the circuit is one more than the flat index of each gate's cell, padded with 0 to max gates.
    The angles are in the same order.
    """

    def __init__(self, task: Task, kind: str) -> None:
        if kind not in ("tensor", "cells"):
            raise unknown("observation", kind, ("tensor", "cells"))
        self._qubits = task.qubits
        self._rows = {gate: task.qubits + row for row, gate in enumerate(task.problem.one_qubit_gates)}
        self.shape = (task.max_gates, task.qubits + len(self._rows), task.qubits)
        self._dense = kind == "tensor"
        self._with_angles = task.environment.observe_angles
        self._size = math.prod(self.shape) if self._dense else task.max_gates
        angles = np.full(self._size * self._with_angles, np.pi)
        circuit = np.full(self._size, 1 if self._dense else math.prod(self.shape))
        low = np.concatenate([0 * circuit, -angles, [-_ERROR_BOUND]], dtype=np.float32)
        self.space = spaces.Box(low, np.concatenate([circuit, angles, [_ERROR_BOUND]], dtype=np.float32))
        self.reset()

    def reset(self) -> None:
        self._vector = np.zeros(self.space.shape, dtype=np.float32)
        self._moments = [0] * self._qubits
        self._slots: list[int] = []
        self.depth = 0

    def place(self, gate: Gate) -> None:
        kind, qubit, target = gate
        moments = self._moments
        if kind <= CZ:
            moment, row = max(moments[qubit], moments[target]), target
            moments[target] = moment + 1
        else:
            moment, row = moments[qubit], self._rows[kind]
        moments[qubit] = moment + 1
        self.depth = max(self.depth, moment + 1)
        cell = (moment * self.shape[1] + row) * self._qubits + qubit
        slot, value = (cell, 1) if self._dense else (len(self._slots), cell + 1)
        self._vector[slot] = value
        self._slots.append(slot)

    def observe(self, circuit: Circuit, error: float) -> np.ndarray:
        if self._with_angles:
            self._vector[self._size :][self._slots] = (circuit.angles + np.pi) % (2 * np.pi) - np.pi
        self._vector[-1] = error
        return self._vector.copy()
