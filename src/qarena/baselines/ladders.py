"""A product of real exponentials in RY and CX gates alone: the form in which circuits are grown and pruned.

Qiskit's changes of basis take the state out of the operator's subspace. These gates keep it there.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from qarena.baselines.pool import Pool, Product
from qarena.circuits.circuit import CX, RY, Gate, as_array
from qarena.simulation.products import bits_of


def ladders(pool: Pool, product: Product) -> tuple[np.ndarray, np.ndarray]:
    """The gates, and the angles of the RY among them. X gates for the reference state are to follow them."""
    gates, angles = [], []
    for index, amplitude in zip(product.chosen, product.amplitudes.tolist(), strict=True):
        generator = pool.generators[index]
        by_x_mask: dict[int, dict[int, float]] = defaultdict(dict)
        for label, weight in zip(generator.labels, generator.coefficients.tolist(), strict=True):
            x, z = bits_of(label)
            sign = (-1) ** (label.count("Y") // 2 + (z & pool.space.reference).bit_count())
            by_x_mask[x][z] = 2 * sign * weight * amplitude
        for x_mask, rotations in by_x_mask.items():
            for gate, angle in _ladder(x_mask, rotations):
                gates.append(gate)
                angles.append(angle)
    rows = as_array(gates)
    return rows, np.array(angles)[rows[:, 0] == RY]


def _ladder(x_mask: int, rotations: dict[int, float]) -> Iterator[tuple[Gate, float]]:
    """Rotations about strings of one X mask, by their Z parts.

    CX gates from a hub spread its X mask, and each CX onto the hub adds or removes a Z.
    """
    hub = _qubits(x_mask & min(rotations))[0]
    tree = [(Gate(CX, hub, qubit), 0.0) for qubit in _qubits(x_mask) if qubit != hub]
    left, present = {z & ~(1 << hub): angle for z, angle in rotations.items()}, 0
    yield from tree
    while left:
        nearest = min(left, key=lambda z: (z ^ present).bit_count())
        yield from ((Gate(CX, qubit, hub), 0.0) for qubit in _qubits(nearest ^ present))
        yield Gate(RY, hub), left.pop(nearest)
        present = nearest
    yield from ((Gate(CX, qubit, hub), 0.0) for qubit in reversed(_qubits(present)))
    yield from reversed(tree)


def _qubits(mask: int) -> list[int]:
    return [qubit for qubit in range(mask.bit_length()) if mask >> qubit & 1]
