"""Fill Numba's cache: `python -m qarena.simulation.warm`."""

import sys
from pathlib import Path

import numpy as np
from scipy import sparse

from qarena.circuits.circuit import RY, Gate, as_array
from qarena.simulation.channels import Noise
from qarena.simulation.pauli_basis import PauliCost, PauliSimulator
from qarena.simulation.statevector import StateVectorSimulator


def compile_simulators() -> None:
    """Compile both simulators, or load them from the cache."""
    if not any(Path(__file__).parent.glob("__pycache__/*.nbi")):
        print("Compiling the simulators, which takes about a minute, once.", file=sys.stderr)
    cost = PauliCost(np.ones(4), np.array([3]), 0.0, np.ones(1), np.empty((0, 0)), np.empty(0))
    gates, angles = as_array([Gate(RY, 0)]), np.zeros(1)
    for simulator in (StateVectorSimulator(sparse.eye_array(2)), PauliSimulator(cost, Noise.none(1))):
        simulator.error(gates, angles)
        simulator.minimise(gates, angles, 0.0, 0)


if __name__ == "__main__":
    compile_simulators()
