"""Gates, and circuits as lists of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

NAMES = ("cx", "cz", "rx", "ry", "rz", "x", "y", "z", "h", "t")
CX, CZ, RX, RY, RZ, X, Y, Z, H, T = range(len(NAMES))
ROTATIONS = (RX, RY, RZ)
FIXED_GATES = (X, Y, Z, H, T)


class Gate(NamedTuple):
    """`Gate(RY, 2)` rotates qubit 2; `Gate(CX, 2, 0)` has control 2 and target 0."""

    kind: int
    qubit: int
    target: int = -1


GateList = Sequence[Gate] | np.ndarray


def as_array(gates: GateList) -> np.ndarray:
    """The gates as the kernels take them: one row of kind, qubit and target each."""
    return np.array(gates, dtype=np.int64).reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Circuit:
    """A gate list with one angle for each gate. Only the angles of rotations count."""

    qubits: int
    gates: np.ndarray
    angles: np.ndarray

    def __len__(self) -> int:
        return len(self.gates)

    @property
    def cx(self) -> int:
        """The number of two-qubit gates, CX or CZ."""
        return int(np.count_nonzero(self.gates[:, 0] <= CZ))

    @property
    def depth(self) -> int:
        moments = [0] * self.qubits
        for kind, qubit, target in self.gates.tolist():
            if kind <= CZ:
                moments[qubit] = moments[target] = max(moments[qubit], moments[target]) + 1
            else:
                moments[qubit] += 1
        return max(moments)

    def to_qiskit(self) -> QuantumCircuit:
        from qiskit import QuantumCircuit

        circuit = QuantumCircuit(self.qubits)
        for name, parameters, qubits in self._instructions():
            getattr(circuit, name)(*parameters, *qubits)
        return circuit

    def to_qasm(self) -> str:
        """OpenQASM 3, with angles at full precision."""
        lines = ["OPENQASM 3.0;", 'include "stdgates.inc";', f"qubit[{self.qubits}] q;"]
        for name, parameters, qubits in self._instructions():
            angle = "".join(f"({parameter!r})" for parameter in parameters)
            lines.append(f"{name}{angle} {', '.join(f'q[{qubit}]' for qubit in qubits)};")
        return "\n".join(lines) + "\n"

    def state(self) -> dict[str, Any]:
        return {"qubits": self.qubits, "gates": self.gates, "angles": self.angles}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["qubits"], as_array(state["gates"]), np.array(state["angles"], dtype=float))

    def _instructions(self) -> list[tuple[str, list[float], list[int]]]:
        return [
            (NAMES[kind], [angle] if kind in ROTATIONS else [], [qubit, target] if kind <= CZ else [qubit])
            for (kind, qubit, target), angle in zip(self.gates.tolist(), self.angles.tolist(), strict=True)
        ]
