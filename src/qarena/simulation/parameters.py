"""Between a circuit's angles, one for each gate, and the vector of the angles that count."""

import math

import numpy as np

from qarena.circuits.library import HAS_ANGLE, IS_SINUSOID
from qarena.compiled import inner, kernel


@kernel
def gather(gates: np.ndarray, angles: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The angles of the gates that have one."""
    parameters = np.empty(len(gates))
    count = 0
    for index in range(len(gates)):
        if not math.isfinite(angles[index]):
            raise ValueError("a gate has no finite angle")
        if table[gates[index, 0], 0, HAS_ANGLE]:
            parameters[count] = angles[index]
            count += 1
    return parameters[:count]


@inner
def scatter(gates: np.ndarray, parameters: np.ndarray, angles: np.ndarray, table: np.ndarray) -> None:
    slot = 0
    for index in range(len(gates)):
        if table[gates[index, 0], 0, HAS_ANGLE]:
            angles[index] = parameters[slot]
            slot += 1


@kernel
def harmonics_of(gates: np.ndarray, table: np.ndarray, harmonics: int) -> np.ndarray:
    """For each parameter: `harmonics` if it turns about one Pauli string, and 0 if about several."""
    counts = np.empty(len(gates), np.int64)
    slot = 0
    for index in range(len(gates)):
        if table[gates[index, 0], 0, HAS_ANGLE]:
            counts[slot] = harmonics if table[gates[index, 0], 0, IS_SINUSOID] else 0
            slot += 1
    return counts
