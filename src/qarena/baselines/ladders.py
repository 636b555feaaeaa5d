"""A product of real exponentials in RY and CX gates alone: the form in which circuits are grown and trimmed.

Qiskit's changes of basis take the state out of the operator's span. These gates keep it there.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from qarena.baselines.pool import Pool, Product
from qarena.simulation.gates import CX, RY, Gate, as_array
from qarena.simulation.products import bits_of


def ladders(pool: Pool, product: Product) -> tuple[np.ndarray, np.ndarray]:
    """The gates, and the angles of the RY among them. X gates for the reference state are to follow them."""
    gates, angles = [], []
    for index, amplitude in zip(product.chosen, product.amplitudes.tolist(), strict=True):
        generator = pool.generators[index]
        by_flip: dict[int, dict[int, float]] = defaultdict(dict)
        for label, weight in zip(generator.labels, generator.coefficients.tolist(), strict=True):
            x, z = bits_of(label)
            sign = (-1) ** (label.count("Y") // 2 + (z & pool.space.reference).bit_count())
            by_flip[x][z] = 2 * sign * weight * amplitude
        for flip, turns in by_flip.items():
            for gate, angle in _ladder(flip, turns):
                gates.append(gate)
                angles.append(angle)
    rows = as_array(gates)
    return rows, np.array(angles)[rows[:, 0] == RY]


def _ladder(flip: int, turns: dict[int, float]) -> Iterator[tuple[Gate, float]]:
    """Rotations about strings of one flip, by their Z parts.

    CX gates from a hub spread its flip, and each CX onto the hub adds or removes a Z.
    """
    hub = _qubits(flip & min(turns))[0]
    fan = [(Gate(CX, hub, qubit), 0.0) for qubit in _qubits(flip) if qubit != hub]
    left, present = {z & ~(1 << hub): angle for z, angle in turns.items()}, 0
    yield from fan
    while left:
        nearest = min(left, key=lambda z: (z ^ present).bit_count())
        yield from ((Gate(CX, qubit, hub), 0.0) for qubit in _qubits(nearest ^ present))
        yield Gate(RY, hub), left.pop(nearest)
        present = nearest
    yield from ((Gate(CX, qubit, hub), 0.0) for qubit in reversed(_qubits(present)))
    yield from reversed(fan)


def _qubits(mask: int) -> list[int]:
    return [qubit for qubit in range(mask.bit_length()) if mask >> qubit & 1]
