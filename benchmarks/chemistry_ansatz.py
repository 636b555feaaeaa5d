"""Evaluations that the governed, UCCSD and hardware-efficient circuits need to come within 1.6 mHa of FCI.

An evaluation is one energy with its gradient. `runs` is what they would cost a device that takes two
more circuit runs for each angle's gradient; it leaves out the governed solver's screening of its pool.
"""

import itertools

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from qarena.chemistry import solve
from qarena.chemistry.exact import exact_energy

MOLECULES = {
    "H2": "H 0 0 0; H 0 0 0.735",
    "LiH": "Li 0 0 0; H 0 0 1.548",
    "H2O": "O 0 0 0; H 0.7688 0 0.6832; H -0.7688 0 0.6832",
}
ACCURACY = 1.6e-3
LAYERS, SEEDS, MAX_EVALUATIONS = (2, 4), 3, 500


def hardware_efficient(matrix, reference, layers, seed):
    """RY layers between CX chains, from near Hartree-Fock, by L-BFGS: the energy and angles of each call."""
    qubits = matrix.shape[0].bit_length() - 1
    chain = np.arange(2**qubits)
    for control in range(qubits - 1):
        chain ^= (chain >> control & 1) << (control + 1)
    unchain = np.argsort(chain)

    def rotate(states, qubit, angle):
        pairs = states.reshape(-1, 2, 2**qubit)
        cos, sin = np.cos(angle / 2), np.sin(angle / 2)
        pairs[:, 0], pairs[:, 1] = (
            cos * pairs[:, 0] - sin * pairs[:, 1],
            sin * pairs[:, 0] + cos * pairs[:, 1],
        )

    def energy_and_gradient(flat):
        angles, gradient = flat.reshape(-1, qubits), np.empty((layers + 1, qubits))
        state = np.eye(1, 2**qubits)[0]
        for layer in angles:
            state = state[unchain]
            for qubit, angle in enumerate(layer):
                rotate(state, qubit, angle)
        both = np.array([state, matrix @ state])
        trace.append((both[0] @ both[1], len(flat)))
        for layer in reversed(range(layers + 1)):
            for qubit in range(qubits):
                ket, bra = both.reshape(2, -1, 2, 2**qubit)
                gradient[layer, qubit] = np.sum(bra[:, 1] * ket[:, 0] - bra[:, 0] * ket[:, 1])
                rotate(both, qubit, -angles[layer, qubit])
            both = np.ascontiguousarray(both[:, chain])
        return trace[-1][0], gradient.ravel()

    trace = []
    start = np.random.default_rng(seed).normal(0, 0.3, (layers + 1, qubits))
    start[-1] += np.pi * (reference >> np.arange(qubits) & 1)
    options = {"maxfun": MAX_EVALUATIONS, "ftol": 1e-11}
    minimize(energy_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return trace


def report(molecule, traces, exact):
    """One row a circuit, with its evaluations as a multiple of the first circuit's."""
    baseline = None
    for circuit, trace in traces.items():
        energies, angles = np.array(trace).T
        arrived = np.flatnonzero(energies <= exact + ACCURACY)
        count = arrived[0] + 1 if len(arrived) else len(trace)
        baseline = baseline or count
        print(
            f"{molecule:9}{circuit:30}{'yes' if len(arrived) else 'no':>8}{count:13}{count / baseline:12.1f}"
            f"{angles[count - 1]:8.0f}{np.sum(1 + 2 * angles[:count]):8.0f}"
            f"{1e3 * (energies[:count].min() - exact):13.3f}"
        )


def main():
    print(f"{'molecule':9}{'circuit':30} arrived  evaluations  / governed  angles    runs  error (mHa)")
    for name, geometry in MOLECULES.items():
        governed = solve(geometry)
        traces = {"governed": governed.trace, "UCCSD": solve(geometry, ansatz="uccsd").trace}
        matrix = governed.operator.to_matrix(sparse=True).real.copy()
        matrix.data[np.abs(matrix.data) < 1e-12] = 0
        matrix.eliminate_zeros()
        for layers, seed in itertools.product(LAYERS, range(SEEDS)):
            trace = hardware_efficient(matrix, governed.reference, layers, seed)
            traces[f"efficient, {layers} layers, seed {seed}"] = trace
        report(name, traces, exact_energy(governed.molecule))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
