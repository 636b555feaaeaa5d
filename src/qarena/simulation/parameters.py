"""Between a circuit's angles, one for each gate, and the vector of its rotations' angles."""

import math

import numpy as np

from qarena.simulation.compiled import kernel
from qarena.simulation.gates import CZ, RX, RZ, T


@kernel
def gather(gates: np.ndarray, angles: np.ndarray, qubits: int) -> np.ndarray:
    """The rotations' angles. Every entry point starts here, since the kernels check no index."""
    if len(angles) != len(gates):
        raise ValueError("a circuit needs one angle for each gate (0 for a gate without one)")
    parameters = np.empty(len(gates))
    count = 0
    for index in range(len(gates)):
        kind, qubit, target = gates[index, 0], gates[index, 1], gates[index, 2]
        if not (0 <= kind <= T and 0 <= qubit < qubits and math.isfinite(angles[index])):
            raise ValueError("a gate has an unknown kind, a qubit that the task lacks, or no finite angle")
        if kind <= CZ and (target == qubit or not 0 <= target < qubits):
            raise ValueError("a two-qubit gate needs a target that is another of the task's qubits")
        if RX <= kind <= RZ:
            parameters[count] = angles[index]
            count += 1
    return parameters[:count]


@kernel
def scatter(gates: np.ndarray, parameters: np.ndarray, angles: np.ndarray) -> None:
    slot = 0
    for index in range(len(gates)):
        if RX <= gates[index, 0] <= RZ:
            angles[index] = parameters[slot]
            slot += 1
