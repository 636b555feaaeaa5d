"""VQE: the lowest expectation value of an operator."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.circuits.circuit import Circuit
from qarena.errors import InputError
from qarena.simulation.channels import Noise, pauli_index
from qarena.simulation.operators import PauliSum
from qarena.simulation.pauli_basis import PauliCost
from qarena.simulation.sectors import diagonal_of
from qarena.simulation.spectrum import ground_weight, lowest_level
from qarena.simulation.statevector import StateVectorSimulator, final_state
from qarena.storage.numbers import check_magnitude
from qarena.tasks.problem import MAX_PURE_QUBITS, Problem, check_size, linear_cost

if TYPE_CHECKING:
    from qiskit.quantum_info import SparsePauliOp
    from qiskit_nature.second_q.operators import FermionicOp

CHEMICAL_ACCURACY = 1.6e-3


class EnergyProblem(Problem):
    def __init__(self, hamiltonian: Hamiltonian, *, threshold: float = CHEMICAL_ACCURACY) -> None:
        self.hamiltonian = hamiltonian
        self.qubits = hamiltonian.terms.qubits
        self.minimum = hamiltonian.minimum
        self.threshold = threshold

    def noiseless_simulator(self) -> StateVectorSimulator:
        return StateVectorSimulator(self.hamiltonian.terms.real_form(-self.minimum))

    def pauli_cost(self) -> PauliCost:
        terms = self.hamiltonian.terms
        support = np.array([pauli_index(label) for label in terms.labels])
        return linear_cost(self.qubits, support, terms.coefficients, -self.minimum)

    def metrics(self, circuit: Circuit, noise: Noise) -> dict[str, float]:
        """Without noise: the fidelity with the ground space, and a molecule's S^2 and electrons."""
        hamiltonian, figures = self.hamiltonian, {}
        if "sector" in hamiltonian.details:  # or else the minimum is only a bound
            figures["fidelity"] = ground_weight(
                hamiltonian.terms.real_form(), self.minimum, final_state(circuit)
            )
        for name, operator in hamiltonian.observables.items():
            simulator = StateVectorSimulator(operator.real_form())
            simulator.library = circuit.library
            figures[name] = simulator.error(circuit.gates, circuit.angles)
        return figures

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
    check_magnitude("a coefficient of the operator", abs(coefficients).max())
    worst = abs(coefficients.imag).argmax()
    if abs(coefficients.imag[worst]) > 1e-9 * abs(coefficients).max():
        raise InputError(
            f"the operator is not Hermitian: {labels[worst]} has the coefficient {coefficients[worst]:g}, "
            "and it must be real"
        )
    operator = PauliSum(labels, coefficients.real.copy())
    if minimum is None:
        lowest = lowest_level(operator.real_form())
        return Hamiltonian(operator, lowest.energy, {"sector": lowest.sector})
    if (
        minimum
        > (reached := diagonal_of(operator.real_form(), 2 * np.arange(2**operator.qubits)).min()) + 1e-9
    ):
        raise InputError(f"minimum {minimum:g} is no lower bound: a basis state already has {reached:g}")
    return Hamiltonian(operator, minimum)


def from_qiskit(operator: SparsePauliOp, minimum: float | None = None) -> Hamiltonian:
    """A SparsePauliOp with its minimum."""
    if operator.coeffs.dtype == object:
        raise InputError("the operator has unbound parameters; assign them first")
    return hamiltonian_of(operator.to_list(), minimum)


def from_fermions(operator: FermionicOp, mapping: str, minimum: float | None = None) -> Hamiltonian:
    """A FermionicOp on one qubit a mode. Its minimum is over every number of electrons."""
    from qarena.chemistry.mappers import mapper_for
    from qarena.chemistry.qubit_mapping import pauli_sum

    modes, mapper = operator.num_spin_orbitals, mapper_for(mapping)
    if not modes:
        raise InputError("the operator acts on no mode; give it num_spin_orbitals")
    check_size("the operator", modes, MAX_PURE_QUBITS)
    if operator.is_parameterized():
        raise InputError("the operator has unbound parameters; assign them first")
    number = type(operator)({f"+_{mode} -_{mode}": 1 for mode in range(modes)}, num_spin_orbitals=modes)
    hamiltonian = from_qiskit(mapper.map(operator), minimum)
    return replace(hamiltonian, observables={"electrons": pauli_sum(mapper.map(number))})
