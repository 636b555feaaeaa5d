"""Independent answers from Qiskit and Aer, and seeded random circuits to ask them about."""

import numpy as np
from hypothesis import strategies
from qiskit import QuantumCircuit
from qiskit.quantum_info import DensityMatrix, SparsePauliOp, Statevector
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error

from qarena.circuits.circuit import Circuit, as_array

ONE_QUBIT = ["rx", "ry", "rz", "x", "y", "z", "h", "t"]


def circuits(qubits, gates, most=25):
    angle = strategies.floats(-7, 7)
    steps = strategies.lists(strategies.tuples(strategies.sampled_from(gates), angle), max_size=most)
    return steps.map(
        lambda s: Circuit(qubits, as_array([g for g, _ in s]), np.array([a for _, a in s], dtype=float))
    )


def random_circuit(task, length, seed):
    rng = np.random.default_rng(seed)
    return Circuit(
        task.qubits,
        as_array(task.gates)[rng.integers(len(task.gates), size=length)],
        rng.uniform(-3, 3, length),
    )


def depolarizing(one, two):
    model = NoiseModel(basis_gates=[*ONE_QUBIT, "cx", "cz"])
    model.add_all_qubit_quantum_error(depolarizing_error(one, 1), ONE_QUBIT)
    model.add_all_qubit_quantum_error(depolarizing_error(two, 2), ["cx", "cz"])
    return model


def pure_state(circuit):
    """By Aer, which is far quicker than `Statevector` on many qubits."""
    run = circuit.copy()
    run.save_statevector()
    return AerSimulator(method="statevector", max_parallel_threads=1).run(run).result().get_statevector()


def final_state(circuit, noise_model=None, start=None):
    """The density matrix after a Qiskit circuit."""
    start = DensityMatrix(Statevector.from_int(0, 2**circuit.num_qubits) if start is None else start)
    if noise_model is None:
        return start.evolve(circuit)
    run = QuantumCircuit(circuit.num_qubits)
    run.set_density_matrix(start)
    run.compose(circuit, inplace=True)
    run.save_density_matrix()
    simulator = AerSimulator(method="density_matrix", noise_model=noise_model, max_parallel_threads=1)
    return simulator.run(run, shots=1).result().data()["density_matrix"]


def classifier_outputs(points, circuit, noise_model=None):
    features, outputs = points.filter(regex=r"^x\d").to_numpy(), []
    for point in features:
        encoding = QuantumCircuit(circuit.num_qubits)
        for qubit in range(circuit.num_qubits):
            encoding.ry(np.pi * point[qubit % len(point)], qubit)
        zero, one = final_state(circuit, noise_model, Statevector(encoding)).probabilities([0])
        outputs.append(zero - one)
    return np.array(outputs)


def cost_of(instance, circuit, noise_model=None):
    """A circuit's cost, from nothing but a run's instance.parquet."""
    if "pauli" in instance:
        operator = SparsePauliOp(list(instance["pauli"]), instance["coefficient"].to_numpy())
        if noise_model is None:
            return Statevector(circuit).expectation_value(operator).real
        return final_state(circuit, noise_model).expectation_value(operator).real
    if "label" in instance:
        train = instance[instance["split"] == "train"]
        return np.mean((classifier_outputs(train, circuit, noise_model) - train["label"]) ** 2) / 2
    # A copy, because Aer conjugates a density matrix that is read-only.
    values = (instance["real"] + 1j * instance["imag"]).to_numpy(copy=True)
    if "row" in instance:
        start = DensityMatrix(values.reshape(2**circuit.num_qubits, -1))
        return start.purity().real - np.sum(final_state(circuit, noise_model, start).probabilities() ** 2)
    return 1 - (values.conj() @ final_state(circuit, noise_model).data @ values).real


def size_of(circuit):
    return {"gates": circuit.size(), "cx": circuit.num_nonlocal_gates(), "depth": circuit.depth()}
