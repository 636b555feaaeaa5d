"""QAOA (Farhi et al. 2014), for MaxCut and any other operator of Z gates alone."""

import numpy as np
from qiskit import QuantumCircuit

from qarena.baselines.compiling import as_written, check_connected
from qarena.baselines.pool import Pool, Product
from qarena.baselines.watch import Watch
from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.circuits.circuit import Circuit
from qarena.simulation.operators import PauliSum
from qarena.simulation.products import ProductSpace
from qarena.tasks.task import Task

MAX_LAYERS = 16


def applies(hamiltonian: Hamiltonian) -> bool:
    """Whether the operator is diagonal, and no constant."""
    terms = hamiltonian.terms.real_form()
    return not terms.x_masks.any() and bool(terms.z_masks.any())


def shallowest(task: Task, hamiltonian: Hamiltonian, watch: Watch) -> Circuit:
    """The fewest layers that reach the threshold, or else the most accurate depth.

    Each depth starts from the last one's angles, stretched over one layer more (Zhou et al. 2020).
    """
    check_connected(task)
    terms, qubits = hamiltonian.terms, hamiltonian.terms.qubits
    varies = np.array(["Z" in label for label in terms.labels]) & (terms.coefficients != 0)
    weights = terms.coefficients[varies]
    # Scaled to the weights of MaxCut, so that one start serves all operators.
    cost = PauliSum(
        tuple(np.array(terms.labels)[varies].tolist()), weights / (2 * np.sqrt(np.mean(weights**2)))
    )
    mixer = PauliSum(
        tuple(("X" + "I" * qubit).rjust(qubits, "I") for qubit in range(qubits)), -np.ones(qubits)
    )

    # Between Hadamard gates the start is |0...0>, and a cut's symmetry halves the subspace.
    space = ProductSpace(_exchanged(terms).real_form(-hamiltonian.minimum), 0, is_complex=True)
    pool = Pool(space, [_exchanged(cost), _exchanged(mixer)])
    tried, angles = [], np.array([[0.6, 0.4]])  # near the best single layer on a 3-regular graph
    for layers in range(1, MAX_LAYERS + 1):
        tried.append(pool.optimised(Product.new([0, 1] * layers, angles.ravel()), watch))
        if tried[-1].error <= task.threshold:
            break
        schedules = tried[-1].amplitudes.reshape(layers, 2).T
        places = np.linspace(0, layers - 1, layers + 1)
        angles = np.column_stack([np.interp(places, range(layers), schedule) for schedule in schedules])

    circuit = QuantumCircuit(qubits)
    circuit.ry(np.pi / 2, circuit.qubits)
    best = min(tried, key=lambda product: round(product.error, 7))
    return as_written(circuit.compose(Pool(space, [cost, mixer]).circuit(best)), task)


def _exchanged(operator: PauliSum) -> PauliSum:
    exchange = str.maketrans("XZ", "ZX")
    return PauliSum(tuple(label.translate(exchange) for label in operator.labels), operator.coefficients)
