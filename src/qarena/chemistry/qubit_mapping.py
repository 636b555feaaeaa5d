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

from qarena.chemistry.active_space import ActiveSpace
from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.errors import InputError
from qarena.simulation.operators import PauliSum, lowest_eigenvalue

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

        excess = [self._number(spin) - count * identity for spin, count in enumerate(self._space.electrons)]
        miscount = (excess[0] @ excess[0] + excess[1] @ excess[1]).simplify()
        allowed = np.flatnonzero(abs(miscount.to_matrix(sparse=True).diagonal()) < 0.5)
        minimum = lowest_eigenvalue(terms.matrix[allowed][:, allowed])
        undercut = minimum - lowest_eigenvalue(terms.matrix)
        penalty = round(undercut + PENALTY_MARGIN, 3) if undercut > 1e-7 else 0.0
        details = {
            "active_electrons": sum(self._space.electrons),
            "active_orbitals": list(self._space.orbitals),
            "hartree_fock": float(terms.matrix[self.reference, self.reference].real),
            "penalty": penalty,
            "reference": self.reference,
        }
        if penalty:
            terms = pauli_sum(operator + self._space.constant * identity + penalty * miscount)
        return Hamiltonian(terms, minimum, details)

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
