"""A circuit as Python callers get it."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from qarena.tasks.task import Evaluation, Task

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.quantum_info import SparsePauliOp


class SearchResult:
    """What `qarena.search` found, or one episode of a kept policy. Sizes are those of `circuit`."""

    def __init__(self, task: Task, evaluation: Evaluation, *, steps: int) -> None:
        self.task, self.evaluation = task, evaluation
        self.steps = steps
        """The optimised circuits that it took."""
        self.error = evaluation.error
        """The cost less its exact minimum."""
        self.cost = evaluation.error + task.problem.minimum
        """The minimised value: for a molecule, the total energy in hartree."""
        self.success = evaluation.error <= task.threshold
        """Whether the error is within the threshold."""
        self.gates = evaluation.circuit.size.gates
        """The number of standard gates."""
        self.cx = evaluation.circuit.cx
        """The number of two-qubit gates, CZ too."""
        self.depth = evaluation.circuit.depth
        """The number of layers."""

    def __repr__(self) -> str:
        sizes = f"gates={self.gates}, cx={self.cx}, depth={self.depth}"
        return f"SearchResult(success={self.success}, cost={self.cost:.8f}, error={self.error:.2e}, {sizes})"

    @functools.cached_property
    def circuit(self) -> QuantumCircuit:
        """In standard gates, with its angles bound."""
        return self.evaluation.circuit.to_qiskit()

    @property
    def ansatz(self) -> QuantumCircuit:
        """The same with a Parameter for each free angle."""
        return self._parameterised[0]

    @property
    def angles(self) -> np.ndarray:
        """The values of `ansatz.parameters`, in their order."""
        return self._parameterised[1]

    @property
    def operator(self) -> SparsePauliOp | None:
        """The operator whose expectation value is the cost, if the problem has one."""
        return getattr(self.task, "operator", None)

    def for_backend(self) -> QuantumCircuit:
        """`circuit` in the backend's gates on its physical qubits.

        `operator.apply_layout(circuit.layout)` puts the operator on them too.
        """
        return self.task.native(self.evaluation.circuit)

    @functools.cached_property
    def metrics(self) -> dict[str, float]:
        """`fidelity`, `spin_squared` and `electrons`, or a classifier's accuracies, where they apply."""
        return self.task.problem.metrics(self.evaluation.circuit, self.task.noise)

    @functools.cached_property
    def _parameterised(self) -> tuple[QuantumCircuit, np.ndarray]:
        return self.evaluation.circuit.to_ansatz()
