import numpy as np
import pytest
from chemistry_reference import diatomic, water
from pyscf import ao2mo, gto
from qiskit import qasm3, transpile
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator
from qiskit_nature.second_q.hamiltonians import ElectronicEnergy
from qiskit_nature.second_q.mappers import JordanWignerMapper

from qarena.chemistry import solve


def operator_from_pyscf(solution):
    """The Hamiltonian in the solution's orbitals, with none of its integrals."""
    molecule, orbitals = solution.molecule, solution.integrals.orbitals
    mol = gto.M(atom=molecule.geometry, charge=molecule.charge, spin=molecule.spin, verbose=0)
    one_body = orbitals.T @ (mol.intor("int1e_kin") + mol.intor("int1e_nuc")) @ orbitals
    two_body = ao2mo.restore(1, ao2mo.full(mol, orbitals), mol.nao)
    energy = ElectronicEnergy.from_raw_integrals(one_body, two_body)
    return JordanWignerMapper().map(energy.second_q_op()), mol.energy_nuc()


@pytest.mark.parametrize(
    ("geometry", "charge", "spin"),
    [
        (diatomic("He", "H", 0.9), 1, 0),
        ("H 0 0 0; H 0 0.3 1; H 0 1.4 1.5", 0, 1),
        ("H 0 0 0; H 0 0 1.2; H 0 1.2 0; H 0.1 1.2 1.2", 0, 0),  # won by a start other than Hartree-Fock
        (diatomic("Li", "H", 1.6), 0, 0),
        (water(1.1), 0, 0),
    ],
    ids=["HeH+", "H3", "H4", "LiH", "H2O"],
)
@pytest.mark.slow
def test_the_circuit_gives_the_same_energy_in_qiskit(geometry, charge, spin):
    solution = solve(geometry, charge, spin)
    circuit = transpile(solution.to_qiskit(), basis_gates=["cx", "u"], optimization_level=0)
    circuit.save_statevector()
    state = AerSimulator(method="statevector", max_parallel_threads=1).run(circuit).result().get_statevector()
    operator, repulsion = operator_from_pyscf(solution)
    assert state.expectation_value(operator).real + repulsion == pytest.approx(solution.energy, abs=1e-8)


def test_the_residual_is_that_of_the_exported_state_and_operator():
    solution = solve("H 0 0 0; H 0 0.3 1; H 0 1.4 1.5", spin=1, max_evaluations=3)
    state = Statevector(qasm3.loads(qasm3.dumps(solution.to_qiskit()))).data
    residual = solution.operator.to_matrix() @ state - solution.energy * state
    assert solution.residual > 1e-3
    assert np.linalg.norm(residual) == pytest.approx(solution.residual, abs=1e-7)
