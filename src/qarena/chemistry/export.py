"""A solution's circuit and Hamiltonian as Qiskit objects."""

from collections.abc import Iterable

from qiskit import QuantumCircuit
from qiskit.quantum_info import SparsePauliOp

from qarena.chemistry.determinants import parity_mask
from qarena.chemistry.integrals import Integrals


def excitation_circuit(
    qubits: int, reference: int, excitations: Iterable[int], angles: Iterable[float]
) -> QuantumCircuit:
    """Prepare `reference`, then apply exp(angle (T - T+)) for each excitation T of it."""

    def members(mask: int) -> list[int]:
        return [qubit for qubit in range(qubits) if mask >> qubit & 1]

    circuit = QuantumCircuit(qubits)
    circuit.x(members(reference))
    for determinant, angle in zip(excitations, angles, strict=True):
        emptied, (pivot, *filled) = members(reference & ~determinant), members(determinant & ~reference)
        parity = parity_mask(reference ^ determinant)
        # In this frame the two patterns that T connects differ on the pivot alone, and all others read 1.
        frame = QuantumCircuit(qubits)
        for qubit in members(parity):
            frame.cz(qubit, pivot)
        for qubit in emptied + filled:
            frame.cx(pivot, qubit)
        for qubit in filled:
            frame.x(qubit)
        circuit.compose(frame, inplace=True)
        circuit.mcry(2 * float(angle) * (-1) ** (reference & parity).bit_count(), emptied + filled, pivot)
        circuit.compose(frame.inverse(), inplace=True)
    return circuit


def jordan_wigner(integrals: Integrals) -> SparsePauliOp:
    from qiskit_nature.second_q.hamiltonians import ElectronicEnergy
    from qiskit_nature.second_q.mappers import JordanWignerMapper

    energy = ElectronicEnergy.from_raw_integrals(
        integrals.one_body, integrals.two_body.transpose(0, 2, 3, 1), auto_index_order=False
    )
    operator = JordanWignerMapper().map(energy.second_q_op())
    return (operator + SparsePauliOp("I" * operator.num_qubits, integrals.constant)).simplify(atol=1e-12)
