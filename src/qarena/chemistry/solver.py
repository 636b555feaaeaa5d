"""From a geometry to its VQE energy."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from qarena.chemistry import governance
from qarena.chemistry.determinants import DeterminantHamiltonian, strings
from qarena.chemistry.governance import Bond
from qarena.chemistry.integrals import Integrals
from qarena.chemistry.limits import check_size
from qarena.chemistry.molecule import Molecule
from qarena.chemistry.scf import MeanField, hartree_fock
from qarena.chemistry.vqe import Vqe
from qarena.config.chemistry import RESIDUAL_BOUND, SolverSettings
from qarena.errors import QarenaError

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.quantum_info import SparsePauliOp

_RIVAL_WINDOW = 0.1  # hartree
_MAX_RIVALS = 3


class SolverError(QarenaError):
    """A solve that gave no energy at all."""


@dataclass(frozen=True, eq=False)
class Solution:
    """What `solve` returns: an energy, and the circuit that has it. Energies are in hartree."""

    molecule: Molecule
    energy: float
    """The total energy of the circuit's state. It is never below the exact energy."""
    converged: bool
    """Whether `residual` is within chemical accuracy, 0.0016."""
    residual: float
    """|H psi - E psi|, which bounds the energy's error if at least half of psi is the ground state."""
    evaluations: int
    """How often the energy was computed, each time with its gradient."""
    hartree_fock_energy: float
    """The total energy of restricted (open-shell) Hartree-Fock."""
    scf_converged: bool
    """Whether Hartree-Fock converged. If not, its best orbitals served."""
    bonds: tuple[Bond, ...]
    """The bonds whose kinds picked the first excitations."""
    reference: int = field(repr=False)
    """The determinant that the circuit starts from, as a bit mask of qubits: alpha orbitals, then beta."""
    excitations: tuple[int, ...] = field(repr=False)
    """For each gate in turn, the determinant to which it excites the reference."""
    angles: np.ndarray = field(repr=False)
    """One for each excitation."""
    integrals: Integrals = field(repr=False)
    trace: tuple[tuple[float, int], ...] = field(repr=False)
    """The energy and the number of angles at each evaluation."""

    @property
    def qubits(self) -> int:
        """One for each spin orbital."""
        return 2 * len(self.integrals.one_body)

    @property
    def correlation_energy(self) -> float:
        """`energy` less `hartree_fock_energy`."""
        return self.energy - self.hartree_fock_energy

    def to_qiskit(self) -> "QuantumCircuit":
        """The circuit, with its angles bound."""
        from qarena.chemistry.export import excitation_circuit

        return excitation_circuit(self.qubits, self.reference, self.excitations, self.angles)

    @property
    def operator(self) -> "SparsePauliOp":
        """The total energy on the circuit's qubits, by the Jordan-Wigner mapping."""
        from qarena.chemistry.export import jordan_wigner

        return jordan_wigner(self.integrals)


def solve(
    geometry: str,
    charge: int = 0,
    spin: int = 0,
    *,
    basis: str = "sto-3g",
    unit: str = "angstrom",
    **settings: Any,
) -> Solution:
    """The ground state of a molecule, by VQE.

    `geometry` is `SYMBOL X Y Z` for each atom, separated by semicolons or line ends, in the `unit` "angstrom"
    or "bohr". `spin` is 2S, and `basis` is an all-electron basis that PySCF knows. The `settings` are:

    - `ansatz`: "governed", which grows the circuit, or "uccsd".
    - `tolerance`: the residual at which to stop, by default 0.001.
    - `max_evaluations`: for each starting determinant, by default 3000.

    >>> round(solve("H 0 0 0; H 0 0 0.74").energy, 5)
    -1.13728
    """
    molecule = Molecule.parse(geometry, charge=charge, spin=spin, basis=basis, unit=unit)
    return solve_molecule(molecule, SolverSettings.parse(settings))


def solve_molecule(molecule: Molecule, settings: SolverSettings) -> Solution:
    check_size(molecule)
    try:
        mean_field = hartree_fock(molecule)
    except np.linalg.LinAlgError as error:
        raise SolverError(f"the SCF of {molecule.formula} failed ({error}); move its atoms apart") from None
    if not np.isfinite(mean_field.energy):
        raise SolverError(f"the SCF of {molecule.formula} gave no finite energy")
    hamiltonian = DeterminantHamiltonian(mean_field.integrals, mean_field.alpha, mean_field.beta)
    bonds = governance.find_bonds(molecule)
    if settings.ansatz == "uccsd":
        attempts = [_uccsd(hamiltonian, settings)]
    else:
        attempts = _governed(
            hamiltonian, mean_field, governance.first_pool(molecule, mean_field, bonds), settings
        )
    best = attempts[0]
    for other in attempts[1:]:
        if other.current.energy < best.current.energy - settings.tolerance / 10:
            best = other
    alpha, beta = (strings(hamiltonian.orbitals, count) for count in (hamiltonian.alpha, hamiltonian.beta))
    masks = alpha[:, None] | beta << hamiltonian.orbitals
    trace = tuple(entry for attempt in attempts for entry in attempt.trace)
    return Solution(
        molecule=molecule,
        energy=best.current.energy,
        converged=best.current.residual <= RESIDUAL_BOUND,
        residual=best.current.residual,
        evaluations=len(trace),
        hartree_fock_energy=mean_field.energy,
        scf_converged=mean_field.converged,
        bonds=bonds,
        reference=int(masks[best.reference]),
        excitations=tuple(masks[tuple(best.excitations.T)].tolist()),
        angles=best.angles,
        integrals=mean_field.integrals,
        trace=trace,
    )


def _governed(
    hamiltonian: DeterminantHamiltonian, mean_field: MeanField, pool: np.ndarray, settings: SolverSettings
) -> list[Vqe]:
    first = Vqe(hamiltonian, (0, 0), settings.max_evaluations)
    first.prepend(*governance.mp2_ranking(mean_field, pool, first.current.couplings))
    first.grow(settings.tolerance)
    attempts = [first]
    for reference in _rivals(hamiltonian):
        attempts.append(Vqe(hamiltonian, reference, settings.max_evaluations))
        attempts[-1].grow(settings.tolerance)
    return attempts


def _rivals(hamiltonian: DeterminantHamiltonian) -> list[tuple[int, int]]:
    """The lowest determinants whose energy is near Hartree-Fock's, or below it.

    Gates keep the symmetry of their reference, so a ground state of another symmetry needs another start.
    """
    energies = hamiltonian.diagonal
    near = energies < energies[0, 0] + _RIVAL_WINDOW
    near[0, 0] = False
    if hamiltonian.alpha == hamiltonian.beta:
        near = np.triu(near)  # swapping the spins gives the same energies
    order = np.argsort(energies[near], kind="stable")[:_MAX_RIVALS]
    return [(row, column) for row, column in np.argwhere(near)[order].tolist()]


def _uccsd(hamiltonian: DeterminantHamiltonian, settings: SolverSettings) -> Vqe:
    ranks = governance.excitation_ranks(hamiltonian.orbitals, hamiltonian.alpha, hamiltonian.beta)
    vqe = Vqe(hamiltonian, (0, 0), settings.max_evaluations)
    vqe.prepend(np.concatenate([np.argwhere(ranks == 2), np.argwhere(ranks == 1)]))
    vqe.minimise(settings.tolerance, gradient_tolerance=settings.tolerance / 10)
    return vqe
