"""The actions of circuit search, and which of them are legal."""

import math

import numpy as np

from qarena.simulation.gates import CZ, ROTATIONS, Gate
from qarena.tasks.task import Task


class Actions:
    """Index c(N-1) + (k-1) is the entangler from c to (c+k) mod N; one-qubit gates follow, qubit by qubit.

    With `proposed_angles`, each rotation takes that many indices, one for each starting angle.
    """

    def __init__(self, task: Task) -> None:
        qubits, choices = task.qubits, task.environment.proposed_angles
        starts = [math.pi * (2 * (choice + 1) / choices - 1) for choice in range(choices)] or [0.0]
        pairs = [Gate(task.entangler, c, (c + k) % qubits) for c in range(qubits) for k in range(1, qubits)]
        allowed = task.gates
        singles = [gate for gate in allowed if gate.kind > CZ]
        self.moves = [
            (gate, angle)
            for gate in pairs + singles
            for angle in (starts if gate.kind in ROTATIONS else [0.0])
        ]
        """The gate and the starting angle of each action."""
        self._indices: dict[Gate, list[int]] = {gate: [] for gate in pairs + singles}
        for index, (gate, _) in enumerate(self.moves):
            self._indices[gate].append(index)
        self._available = np.zeros(len(self.moves), dtype=bool)
        self._available[[index for gate in allowed for index in self._indices[gate]]] = True
        self._qubits = qubits
        self.reset()

    def reset(self) -> None:
        self.mask = self._available.copy()
        self._last: list[Gate | None] = [None] * self._qubits

    def place(self, gate: Gate) -> None:
        """Note a new gate. A gate is illegal while it is the last on every qubit that it touches."""
        for qubit in gate[1:] if gate.kind <= CZ else (gate.qubit,):
            if (covered := self._last[qubit]) is not None:
                self._mark(covered, True)
            self._last[qubit] = gate
        self._mark(gate, False)

    def _mark(self, gate: Gate, legal: bool) -> None:
        for index in self._indices[gate]:
            self.mask[index] = legal
