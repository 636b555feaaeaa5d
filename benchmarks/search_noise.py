"""One evaluation of a random circuit under the paper's noise, against Aer's density-matrix method."""

import time

import numpy as np
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error

from qarena.circuits.circuit import Circuit, as_array
from qarena.tasks.loading import make_task

CIRCUITS, GATES, REPEATS = 30, 40, 20

model = NoiseModel(basis_gates=["rx", "ry", "rz", "cx"])
model.add_all_qubit_quantum_error(depolarizing_error(1e-3, 1), ["rx", "ry", "rz"])
model.add_all_qubit_quantum_error(depolarizing_error(1e-4, 2), ["cx"])
aer = AerSimulator(method="density_matrix", noise_model=model, max_parallel_threads=1)

print("qubits  Aer ms  ours ms  ratio  largest difference")
for name in ("h2", "beh2-bohr", "h2o-bohr"):
    task, rng = make_task(name, noise="paper"), np.random.default_rng(0)
    seconds, differences = [], []
    for _ in range(CIRCUITS + 1):
        circuit = Circuit(task.qubits, rng.choice(as_array(task.gates), GATES), rng.uniform(-3, 3, GATES))
        prepared = circuit.to_qiskit()  # building it is not held against Aer
        prepared.save_expectation_value(task.operator, prepared.qubits)
        start = time.process_time()
        energy = aer.run(prepared, shots=1).result().data()["expectation_value"]
        middle = time.process_time()
        for _ in range(REPEATS):
            error = task.score(circuit).error
        seconds.append((middle - start, (time.process_time() - middle) / REPEATS))
        differences.append(abs(error + task.problem.minimum - energy))
    slow, fast = 1000 * np.mean(seconds[1:], axis=0)  # the first call loads both sides
    print(
        f"{task.qubits:>6} {slow:>7.2f} {fast:>8.3f} {slow / fast:>6.0f}  {max(differences):.0e}", flush=True
    )
