"""The reference post-processing of the variational tasks. It is text, because it runs in the sandbox."""

VQE = '''
import numpy as np
from qiskit.quantum_info import Clifford, Pauli, Statevector
from scipy.optimize import minimize


def rotations(circuit, qubits):
    """Each gate as (axis, angle, qubits) if it turns by a parameter, else as (gate, None, qubits)."""
    for instruction in circuit.data:
        gate = instruction.operation
        where = [qubits[circuit.find_bit(qubit).index] for qubit in instruction.qubits]
        if gate.name in ("rx", "ry", "rz"):
            yield gate.name[1].upper(), gate.params[0], where
        elif gate.name == "u":
            yield from zip("ZYZ", [gate.params[2], gate.params[0], gate.params[1]], [where] * 3)
        elif gate.params:
            yield from rotations(gate.definition, where)
        else:
            yield gate, None, where


def run_and_analyze(circuit, aer_sim, hamiltonian, expected_energy):
    # With the Clifford gates moved to the front, the circuit is a product of Pauli rotations.
    n, parameters = circuit.num_qubits, list(circuit.parameters)
    later, paulis, slopes = Clifford.from_label("I" * n), [], []
    for gate, angle, where in reversed(list(rotations(circuit, range(n)))):
        if angle is None:
            later = later.dot(gate, where)
            continue
        pauli = Pauli("I" * n).compose(Pauli(gate), where).evolve(later, frame="s").to_matrix(sparse=True)
        paulis.insert(0, (pauli.indices.astype(np.intp), -1j * pauli.data))
        slopes.insert(0, [float(angle.gradient(p)) if p in angle.parameters else 0 for p in parameters])
    start = Statevector(circuit.assign_parameters(np.zeros(len(parameters)))).data
    matrix, slopes = hamiltonian.to_matrix(sparse=True), np.array(slopes)

    def energy_and_gradient(angles):
        cos, sin = np.cos(slopes @ angles / 2), np.sin(slopes @ angles / 2)
        states = [start]
        for (columns, values), c, s in zip(paulis, cos, sin):
            states.append(c * states[-1] + s * values * states[-1][columns])
        back = matrix @ states[-1]
        energy, gradient = np.vdot(states[-1], back).real, np.zeros(len(paulis))
        for k in reversed(range(len(paulis))):
            turned = paulis[k][1] * back[paulis[k][0]]
            gradient[k] = -np.vdot(turned, states[k + 1]).real
            back = cos[k] * back - sin[k] * turned
        return energy, gradient @ slopes

    def stop_when_close(intermediate_result):
        if intermediate_result.fun < goal:
            raise StopIteration

    goal, rng = expected_energy + 9e-4 * abs(expected_energy), np.random.default_rng(0)
    results = []
    while len(results) < 5 and not any(result.fun < goal for result in results):
        guess = rng.normal(-0.5, 0.1, len(parameters))
        results.append(minimize(energy_and_gradient, guess, jac=True, callback=stop_when_close))
    return min(results, key=lambda result: result.fun).x.tolist()
'''

QAOA = """
import numpy as np
from qiskit import transpile
from scipy.optimize import minimize


def run_and_analyze(circuit, aer_sim, graph):
    compiled = transpile(circuit, aer_sim)

    def sample(angles, shots):
        return aer_sim.run(compiled.assign_parameters(angles), shots=shots).result().get_counts()

    def cost(angles):
        return compute_expectation(sample(angles, 256), graph)

    # Start from a slow anneal: the betas, which come first, fall while the gammas rise.
    layers = circuit.num_parameters // 2
    ramp = (np.arange(layers) + 0.5) / layers
    starts = [np.r_[-beta * ramp[::-1], gamma * ramp] for beta in (0.5, 0.8) for gamma in (0.3, 0.8, 1.4)]
    best = minimize(cost, min(starts, key=cost), method="Nelder-Mead", options={"maxfev": 30}).x
    return min(sample(best, 2048), key=lambda outcome: compute_expectation({outcome: 1}, graph))
"""

AUTOENCODER = """
import numpy as np
from qiskit import transpile


def run_and_analyze(circuit, aer_sim):
    compiled = transpile(circuit, aer_sim)

    def cost(angles):
        counts = aer_sim.run(compiled.assign_parameters(angles), shots=20_000).result().get_counts()
        return counts.get("1", 0) / 20_000

    # The cost is a sine wave in each angle, so three runs give that angle's best value.
    count = circuit.num_parameters
    angles = np.random.default_rng(0).uniform(0, np.pi, count)
    for step in range(10 * count):
        shift = np.eye(count)[~(step % count)] * np.pi / 2
        here = cost(angles)
        if here < 0.004:
            break
        above, below = cost(angles + shift), cost(angles - shift)
        angles -= shift * (1 + np.arctan2(2 * here - above - below, above - below) * 2 / np.pi)
    return angles.tolist()
"""
