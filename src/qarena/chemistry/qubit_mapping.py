"""From an active space to qubit operators, with qiskit-nature."""

import logging

import numpy as np
from qiskit.quantum_info import SparsePauliOp, Z2Symmetries
from qiskit_nature.second_q import mappers
from qiskit_nature.second_q.circuit.library.ansatzes.utils import generate_fermionic_excitations
from qiskit_nature.second_q.hamiltonians import ElectronicEnergy
from qiskit_nature.second_q.operators import FermionicOp
from qiskit_nature.second_q.properties import AngularMomentum

from qarena.chemistry.active_space import ActiveSpace, Symmetry
from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.chemistry.mappers import mapper_for
from qarena.errors import InputError
from qarena.simulation.operators import PauliSum
from qarena.simulation.sectors import diagonal_of
from qarena.simulation.spectrum import lowest_level

PENALTY_MARGIN = 0.1
"""Hartree by which the penalty lifts other electron counts and symmetries above the right state, at least."""
_NO_QUBIT_LEFT = (
    "the active space has a single state of its symmetry, so tapering leaves no qubit; set taper to none"
)

_logger = logging.getLogger(__name__)


class QubitMapping:
    """`taper` is `none`, `spin` (the parity mapping's two redundant qubits) or `full` (every Z2 symmetry)."""

    def __init__(self, space: ActiveSpace, *, mapping: str, taper: str) -> None:
        self._space = space
        self._orbitals = len(space.orbitals)
        alpha, beta = space.electrons
        self._occupied = space.occupied or (*range(alpha), *range(self._orbitals, self._orbitals + beta))
        energy = ElectronicEnergy.from_raw_integrals(space.one_body, space.two_body, auto_index_order=True)
        self._mapper = mapper_for(mapping, None if taper == "none" else space.electrons)
        if taper != "none" and all(count in (0, self._orbitals) for count in space.electrons):
            raise InputError(_NO_QUBIT_LEFT)
        self._energy = energy.second_q_op()
        if taper == "full":
            self._taper()

    def hamiltonian(self) -> Hamiltonian:
        operator = self._mapper.map(self._energy)
        identity = SparsePauliOp("I" * operator.num_qubits)
        terms = pauli_sum(operator + self._space.constant * identity)

        numbers = [self._number(spin) for spin in (0, 1)]
        real_form, misfit = terms.real_form(), self._misfit()
        alpha, beta = map(_counts, numbers)
        allowed = _counts(misfit) == 0
        lowest = lowest_level(real_form, np.where(allowed, 0, -1))
        if (symmetry := self._space.symmetry) and _counts(self._wrong_parities(symmetry, identity))[
            lowest.sector
        ]:
            _logger.warning("the lowest state is taken, though it lacks the symmetry ISYM=1 of the header")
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
            terms = pauli_sum(operator + self._space.constant * identity + penalty * misfit)
        spin_squared = self._mapper.map(AngularMomentum(self._orbitals).second_q_ops()["AngularMomentum"])
        observables = {"spin_squared": spin_squared, "electrons": numbers[0] + numbers[1]}
        return Hamiltonian(
            terms, lowest.energy, details, {n: pauli_sum(o) for n, o in observables.items() if o is not None}
        )

    @property
    def reference(self) -> int:
        """The index of the Hartree-Fock basis state."""
        weights = {mode: -1 if mode in self._occupied else 1 for mode in range(2 * self._orbitals)}
        return int(_counts(self._occupation(weights)).argmin())

    def excitations(self) -> list[PauliSum]:
        """i(T - T+) for each single and double excitation T that survives the tapering."""
        # qiskit-nature takes the first orbitals of each spin for the occupied ones.
        modes = sorted(
            range(2 * self._orbitals), key=lambda m: (m // self._orbitals, m not in self._occupied)
        )
        generators = []
        for rank in (1, 2):
            for occupied, empty in generate_fermionic_excitations(
                rank, self._orbitals, self._space.electrons
            ):
                label = " ".join([f"+_{modes[m]}" for m in empty] + [f"-_{modes[m]}" for m in occupied])
                excitation = FermionicOp({label: 1}, num_spin_orbitals=2 * self._orbitals)
                mapped = self._mapper.map(1j * (excitation - excitation.adjoint()))
                if mapped is not None and abs(mapped.coeffs).max() > 1e-8:
                    generators.append(pauli_sum(mapped))
        return generators

    def _taper(self) -> None:
        """Keep the sector of the lowest state, so that tapering does not move the minimum."""
        operator = self._mapper.map(self._energy)
        real_form, allowed = pauli_sum(operator).real_form(), _counts(self._misfit()) == 0
        # Only strings of Z keep the electrons countable.
        probes = SparsePauliOp.sum([self._occupation({mode: 1}) for mode in range(2 * self._orbitals)])
        symmetries = Z2Symmetries.find_z2_symmetries(operator + probes)
        if len(symmetries.symmetries) == operator.num_qubits:
            raise InputError(_NO_QUBIT_LEFT)
        masks = [int(pauli.z @ 2 ** np.arange(len(pauli))) for pauli in symmetries.symmetries]
        state = self.reference
        beside = np.ones(len(allowed), dtype=bool)
        for mask in masks:
            beside &= np.bitwise_count((np.arange(len(allowed)) ^ state) & mask) % 2 == 0
        if (allowed & ~beside).any():
            own, other = (lowest_level(real_form, np.where(allowed & p, 0, -1)) for p in (beside, ~beside))
            if other.energy < own.energy - 1e-7:
                _logger.warning(
                    "the lowest state lies %.6f Ha below any with the symmetry of Hartree-Fock; tapering "
                    "keeps its sector, whose lowest determinant stands for Hartree-Fock",
                    own.energy - other.energy,
                )
                state = other.sector
                modes = range(2 * self._orbitals)
                self._occupied = tuple(m for m in modes if _counts(self._occupation({m: 1}))[state])
        symmetries.tapering_values = [(-1) ** (mask & state).bit_count() for mask in masks]
        self._mapper = mappers.TaperedQubitMapper(self._mapper, symmetries)

    def _misfit(self) -> SparsePauliOp:
        """0 on the basis states with the wanted electrons and symmetry, and at least 1 on the others."""
        alpha, beta = self._number(0), self._number(1)
        identity = SparsePauliOp("I" * alpha.num_qubits)
        excess = [n - count * identity for n, count in zip((alpha, beta), self._space.electrons, strict=True)]
        misfit = excess[0] @ excess[0] + excess[1] @ excess[1]
        if (symmetry := self._space.symmetry) and symmetry.is_binding:
            misfit += self._wrong_parities(symmetry, identity)
        return misfit.simplify()

    def _wrong_parities(self, symmetry: Symmetry, identity: SparsePauliOp) -> SparsePauliOp:
        """Counts the group's generators under which a basis state differs from the wanted one."""
        wrong = []
        for bit in (1, 2, 4):
            parity = -identity if symmetry.state & bit else identity
            for mode, label in enumerate(2 * symmetry.orbitals):
                if label & bit:
                    parity = parity @ (identity - self._occupation({mode: 2})).simplify()
            wrong.append((identity - parity) / 2)
        return SparsePauliOp.sum(wrong)

    def _number(self, spin: int) -> SparsePauliOp:
        return self._occupation(dict.fromkeys(range(spin * self._orbitals, (spin + 1) * self._orbitals), 1))

    def _occupation(self, weights: dict[int, int]) -> SparsePauliOp:
        counts = {f"+_{mode} -_{mode}": weight for mode, weight in weights.items()}
        return self._mapper.map(FermionicOp(counts, num_spin_orbitals=2 * self._orbitals))


def _counts(operator: SparsePauliOp) -> np.ndarray:
    """A diagonal operator's whole numbers, one for each basis state."""
    states = 2 * np.arange(2**operator.num_qubits)
    return diagonal_of(pauli_sum(operator).real_form(), states).round().astype(int)


def pauli_sum(operator: SparsePauliOp) -> PauliSum:
    """Sorted, and rounded below the convergence of the orbitals."""
    simple = operator.simplify(atol=1e-8, rtol=0)
    labels, coefficients = zip(
        *sorted(zip(simple.paulis.to_labels(), simple.coeffs.real, strict=True)), strict=True
    )
    return PauliSum(labels, np.round(coefficients, 10))
