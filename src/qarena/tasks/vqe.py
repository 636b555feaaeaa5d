"""VQE: the lowest expectation value of an operator."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.errors import InputError
from qarena.simulation.channels import pauli_index
from qarena.simulation.operators import PauliSum, lowest_eigenvalue
from qarena.simulation.pauli_basis import PauliCost
from qarena.simulation.statevector import StateVectorSimulator
from qarena.tasks.problem import MAX_PURE_QUBITS, Problem, check_size, linear_cost

if TYPE_CHECKING:
    from qiskit.quantum_info import SparsePauliOp

CHEMICAL_ACCURACY = 1.6e-3
MAX_EXACT_QUBITS = 16


class EnergyProblem(Problem):
    def __init__(self, hamiltonian: Hamiltonian, *, threshold: float = CHEMICAL_ACCURACY) -> None:
        self.hamiltonian = hamiltonian
        self.qubits = hamiltonian.terms.qubits
        self.minimum = hamiltonian.minimum
        self.threshold = threshold

    def noiseless_simulator(self) -> StateVectorSimulator:
        return StateVectorSimulator(
            self.hamiltonian.terms.matrix - self.minimum * sparse.eye_array(2**self.qubits)
        )

    def pauli_cost(self) -> PauliCost:
        terms = self.hamiltonian.terms
        support = np.array([pauli_index(label) for label in terms.labels])
        return linear_cost(self.qubits, support, terms.coefficients, -self.minimum)

    def instance(self) -> pd.DataFrame:
        return self.hamiltonian.to_frame()


def hamiltonian_of(terms: Iterable[tuple[str, complex]], minimum: float | None = None) -> Hamiltonian:
    """Sum like terms, refuse what is not Hermitian, and find the minimum unless it is given."""
    sums: dict[str, complex] = {}
    for label, coefficient in terms:
        sums[label] = sums.get(label, 0) + coefficient
    labels = tuple(sorted(sums))
    coefficients = np.array([sums[label] for label in labels], dtype=complex)
    check_size("the operator", len(labels[0]), MAX_PURE_QUBITS)
    if not np.isfinite(coefficients).all():
        raise InputError("the operator has a coefficient that is not finite")
    worst = abs(coefficients.imag).argmax()
    if abs(coefficients.imag[worst]) > 1e-9 * abs(coefficients).max():
        raise InputError(
            f"the operator is not Hermitian: {labels[worst]} has the coefficient {coefficients[worst]:g}, "
            "and it must be real"
        )
    operator = PauliSum(labels, coefficients.real.copy())
    if minimum is None and operator.qubits > MAX_EXACT_QUBITS:
        raise InputError(
            f"the exact minimum on {operator.qubits} qubits is too costly (the limit is {MAX_EXACT_QUBITS}); "
            "give a lower bound as `minimum`"
        )
    if minimum is not None and minimum > (reached := operator.matrix.diagonal().real.min()) + 1e-9:
        raise InputError(f"minimum {minimum:g} is no lower bound: a basis state already has {reached:g}")
    return Hamiltonian(operator, lowest_eigenvalue(operator.matrix) if minimum is None else minimum)


def from_qiskit(operator: SparsePauliOp, minimum: float | None = None) -> Hamiltonian:
    if operator.coeffs.dtype == object:
        raise InputError("the operator has unbound parameters; assign them first")
    return hamiltonian_of(operator.to_list(), minimum)
