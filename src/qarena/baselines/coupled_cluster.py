"""UCCSD and ADAPT-VQE (Grimsley et al. 2019): products of fermionic excitations on the Hartree-Fock state."""

from collections.abc import Sequence

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp
from qiskit.transpiler import CouplingMap
from scipy import optimize, sparse

from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.simulation.gates import NAMES, Circuit
from qarena.simulation.operators import PauliSum
from qarena.tasks.task import Task

MAX_ADAPT_STEPS = 60
SMALLEST_GRADIENT = 1e-5

Ansatz = tuple[list[int], np.ndarray]
"""Indices into the pool, and their amplitudes."""


class CoupledCluster:
    """An excitation with generator A acts as exp(-i amplitude A)."""

    def __init__(self, hamiltonian: Hamiltonian, pool: Sequence[PauliSum], reference: int) -> None:
        self.pool, self.reference = pool, reference
        matrix = hamiltonian.terms.matrix
        self._error = matrix - hamiltonian.minimum * sparse.eye_array(matrix.shape[0])
        self._turns = [(-1j * generator.matrix).real.tocsr() for generator in pool]

    def uccsd(self) -> Ansatz:
        """One Trotter step of every single and double excitation."""
        chosen = list(range(len(self.pool)))
        return chosen, self._optimise(chosen, np.zeros(len(chosen)))

    def adapt(self, threshold: float) -> Ansatz:
        """Add the excitation of the largest gradient until the error is within the threshold."""
        chosen: list[int] = []
        amplitudes = np.zeros(0)
        for _ in range(MAX_ADAPT_STEPS if self.pool else 0):
            state = self._state(chosen, amplitudes)
            image = self._error @ state
            gradients = [round(abs(2 * image @ (turn @ state)), 9) for turn in self._turns]
            if state @ image <= threshold or max(gradients) < SMALLEST_GRADIENT:
                break
            chosen.append(int(np.argmax(gradients)))
            amplitudes = self._optimise(chosen, np.append(amplitudes, 0.0))
        return chosen, amplitudes

    def compile(self, ansatz: Ansatz, task: Task) -> Circuit:
        """The ansatz in the task's gates and on its edges, by Qiskit's transpiler at its highest level."""
        circuit = QuantumCircuit(task.qubits)
        for qubit in range(task.qubits):
            if self.reference >> qubit & 1:
                circuit.x(qubit)
        for index, amplitude in zip(*ansatz, strict=True):
            generator = SparsePauliOp(self.pool[index].labels, self.pool[index].coefficients)
            circuit.append(PauliEvolutionGate(generator, amplitude), circuit.qubits)
        entangler = NAMES[task.entangler]
        edges = task.edges + ([(b, a) for a, b in task.edges] if entangler == "cz" else [])
        # Routing permutes the qubits at the end. In the inverse that falls on |0...0>, where it is free.
        compiled = transpile(
            circuit.inverse(),
            basis_gates=["rx", "ry", "rz", entangler],
            coupling_map=CouplingMap(edges) if edges else None,
            initial_layout=list(range(task.qubits)),
            optimization_level=3,
            seed_transpiler=0,
        ).inverse()
        return Circuit.from_qiskit(compiled)

    def _optimise(self, chosen: list[int], start: np.ndarray) -> np.ndarray:
        if not chosen:
            return start
        return optimize.minimize(self._error_and_gradient, start, args=(chosen,), jac=True, method="BFGS").x

    def _error_and_gradient(self, amplitudes: np.ndarray, chosen: list[int]) -> tuple[float, np.ndarray]:
        state = self._state(chosen, amplitudes)
        adjoint = self._error @ state
        error, gradient = state @ adjoint, np.empty(len(chosen))
        for position in reversed(range(len(chosen))):
            index = chosen[position]
            gradient[position] = 2 * adjoint @ (self._turns[index] @ state)
            state, adjoint = (
                self._excite(index, -amplitudes[position], vector) for vector in (state, adjoint)
            )
        return error, gradient

    def _state(self, chosen: list[int], amplitudes: np.ndarray) -> np.ndarray:
        state = np.zeros(self._error.shape[0])
        state[self.reference] = 1
        for index, amplitude in zip(chosen, amplitudes, strict=True):
            state = self._excite(index, amplitude, state)
        return state

    def _excite(self, index: int, amplitude: float, state: np.ndarray) -> np.ndarray:
        """An excitation's generator has A^3 = A, so its exponential has three terms."""
        once = self._turns[index] @ state
        return state + np.sin(amplitude) * once + (1 - np.cos(amplitude)) * (self._turns[index] @ once)
