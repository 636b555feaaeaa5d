"""From an active space to qubit operators, with qiskit-nature."""

from typing import Any

import numpy as np
from qiskit.quantum_info import SparsePauliOp
from qiskit_nature.second_q import mappers
from qiskit_nature.second_q.circuit.library.ansatzes.utils import generate_fermionic_excitations
from qiskit_nature.second_q.circuit.library.initial_states.hartree_fock import hartree_fock_bitstring_mapped
from qiskit_nature.second_q.hamiltonians import ElectronicEnergy
from qiskit_nature.second_q.operators import FermionicOp
from qiskit_nature.second_q.problems import ElectronicStructureProblem
from qiskit_nature.second_q.properties import AngularMomentum

from qarena.chemistry.active_space import ActiveSpace
from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.errors import InputError
from qarena.simulation.operators import PauliSum
from qarena.simulation.spans import diagonal_of
from qarena.simulation.spectrum import lowest_level

PENALTY_MARGIN = 0.1
"""Hartree by which the penalty lifts other electron counts above the right state, at least."""


class QubitMapping:
    """`taper` is `none`, `spin` (the parity mapping's two redundant qubits) or `full` (every Z2 symmetry)."""

    def __init__(self, space: ActiveSpace, *, mapping: str, taper: str) -> None:
        self._space = space
        self._orbitals = len(space.orbitals)
        self._energy = ElectronicEnergy.from_raw_integrals(
            space.one_body, space.two_body, auto_index_order=True
        )
        self._mapper: Any = {
            "jordan-wigner": mappers.JordanWignerMapper,
            "bravyi-kitaev": mappers.BravyiKitaevMapper,
            "parity": lambda: mappers.ParityMapper(None if taper == "none" else space.electrons),
        }[mapping]()
        if taper != "none" and all(count in (0, self._orbitals) for count in space.electrons):
            raise InputError(
                "the active space has a single state, so tapering leaves no qubit; set taper to none"
            )
        if taper == "full":
            problem = ElectronicStructureProblem(self._energy)
            problem.num_particles, problem.num_spatial_orbitals = space.electrons, self._orbitals
            self._mapper = problem.get_tapered_mapper(self._mapper)

    def hamiltonian(self) -> Hamiltonian:
        operator = self._mapper.map(self._energy.second_q_op())
        identity = SparsePauliOp("I" * operator.num_qubits)
        terms = pauli_sum(operator + self._space.constant * identity)

        numbers = [self._number(spin) for spin in (0, 1)]
        real_form, states = terms.real_form(), 2 * np.arange(2**terms.qubits)
        alpha, beta = (
            diagonal_of(pauli_sum(number).real_form(), states).round().astype(int) for number in numbers
        )
        allowed = (alpha == self._space.electrons[0]) & (beta == self._space.electrons[1])
        lowest = lowest_level(real_form, np.where(allowed, 0, -1))
        # Each spin multiplet has a state with alpha less beta 0 or 1, unless tapering has dropped it.
        rivals = ~allowed & (np.isin(alpha - beta, (0, 1)) | (terms.qubits < 2 * self._orbitals))
        labels = np.where(rivals, alpha * (self._orbitals + 1) + beta, -1)
        undercut = lowest.energy - lowest_level(real_form, labels).energy if rivals.any() else 0.0
        penalty = round(undercut + PENALTY_MARGIN, 3) if undercut > 1e-7 else 0.0
        details = {
            "active_electrons": sum(self._space.electrons),
            "active_orbitals": list(self._space.orbitals),
            "hartree_fock": diagonal_of(real_form, np.array([2 * self.reference])).item(),
            "penalty": penalty,
            "reference": self.reference,
            "sector": lowest.sector,
        }
        if penalty:
            excess = [
                number - count * identity
                for number, count in zip(numbers, self._space.electrons, strict=True)
            ]
            miscount = (excess[0] @ excess[0] + excess[1] @ excess[1]).simplify()
            terms = pauli_sum(operator + self._space.constant * identity + penalty * miscount)
        spin_squared = self._mapper.map(AngularMomentum(self._orbitals).second_q_ops()["AngularMomentum"])
        observables = {"spin_squared": spin_squared, "electrons": numbers[0] + numbers[1]}
        return Hamiltonian(
            terms, lowest.energy, details, {n: pauli_sum(o) for n, o in observables.items() if o is not None}
        )

    @property
    def reference(self) -> int:
        """The index of the Hartree-Fock basis state."""
        bits = hartree_fock_bitstring_mapped(self._orbitals, self._space.electrons, self._mapper)
        return sum(int(bit) << qubit for qubit, bit in enumerate(bits))

    def excitations(self) -> list[PauliSum]:
        """i(T - T+) for each single and double excitation T that survives the tapering."""
        generators = []
        for rank in (1, 2):
            for occupied, empty in generate_fermionic_excitations(
                rank, self._orbitals, self._space.electrons
            ):
                label = " ".join([f"+_{mode}" for mode in empty] + [f"-_{mode}" for mode in occupied])
                excitation = FermionicOp({label: 1}, num_spin_orbitals=2 * self._orbitals)
                mapped = self._mapper.map(1j * (excitation - excitation.adjoint()))
                if mapped is not None and abs(mapped.coeffs).max() > 1e-8:
                    generators.append(pauli_sum(mapped))
        return generators

    def _number(self, spin: int) -> SparsePauliOp:
        modes = range(spin * self._orbitals, (spin + 1) * self._orbitals)
        counts = {f"+_{mode} -_{mode}": 1 for mode in modes}
        return self._mapper.map(FermionicOp(counts, num_spin_orbitals=2 * self._orbitals))


def pauli_sum(operator: SparsePauliOp) -> PauliSum:
    """Sorted, and rounded below the convergence of the orbitals."""
    simple = operator.simplify(atol=1e-8, rtol=0)
    labels, coefficients = zip(
        *sorted(zip(simple.paulis.to_labels(), simple.coeffs.real, strict=True)), strict=True
    )
    return PauliSum(labels, np.round(coefficients, 10))
