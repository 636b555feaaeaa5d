"""A circuit on |0...0> as plane rotations of a short real vector.

Three exact rewritings make the state-vector simulator fast:

1. CX and CZ leave |0...0> alone, so they are commuted to the front and vanish. Each other gate becomes a
   rotation about a Pauli string.
2. An amplitude's real and imaginary parts are told apart by one more bit, the lowest. A Pauli rotation
   is then real: it turns the pairs (j, j ^ flip), in the sense given by the parity of j & phase.
3. The state stays in the span of the flips so far. In a basis of those flips the vector starts with one
   entry, and doubles only when a gate leaves the span. A short circuit is cheap on any number of qubits.
"""

import math

import numpy as np

from qarena.simulation.compiled import kernel
from qarena.simulation.gates import CX, CZ, RX, RY, RZ, H, T, X, Y

# The columns of a rotation. SIZE is the vector's length once it has acted; SLOT is its angle's index, or -1.
FLIP, PHASE, SIGN, SIZE, SLOT = range(5)

Pauli = tuple[int, int, int]  # (power, x, z) stands for i^power X^x Z^z


@kernel
def to_rotations(gates: np.ndarray, qubits: int, parameters: int) -> tuple[np.ndarray, np.ndarray]:
    """The rotations of a circuit with that many `parameters`, and the angles of those that are fixed."""
    rotations = np.empty((2 * len(gates), 5), np.int64)
    fixed_angles = np.zeros(2 * len(gates))
    # What X and Z on each qubit become under the entanglers that follow.
    xs = [(0, 1 << qubit, 0) for qubit in range(qubits)]
    zs = [(0, 0, 1 << qubit) for qubit in range(qubits)]
    row, slot = len(rotations), parameters
    for index in range(len(gates) - 1, -1, -1):
        kind, qubit, target = gates[index, 0], gates[index, 1], gates[index, 2]
        if kind == CX:
            xs[qubit] = _product(xs[qubit], xs[target])
            zs[target] = _product(zs[qubit], zs[target])
            continue
        if kind == CZ:
            xs[qubit] = _product(xs[qubit], zs[target])
            xs[target] = _product(zs[qubit], xs[target])
            continue
        row -= 1
        if kind in (RX, X):
            axis = xs[qubit]
        elif kind in (RY, Y, H):
            axis = _product((1, 0, 0), _product(xs[qubit], zs[qubit]))
        else:
            axis = zs[qubit]
        if kind <= RZ:
            slot -= 1
            _store(rotations, row, axis, slot)
            continue
        _store(rotations, row, axis, -1)
        fixed_angles[row] = math.pi / 2 if kind == H else math.pi / 4 if kind == T else math.pi
        if kind == H:  # H is Z, then a quarter turn about Y
            row -= 1
            _store(rotations, row, zs[qubit], -1)
            fixed_angles[row] = math.pi
    return rotations[row:], fixed_angles[row:]


@kernel
def restrict(rotations: np.ndarray, qubits: int) -> np.ndarray:
    """Rewrite `rotations` in the basis of their flips. Returns each short-vector entry's full index."""
    basis = np.zeros(qubits + 1, np.int64)
    # Gaussian elimination: `reduced` is a combination of basis vectors, and `recipe` says of which.
    reduced = np.zeros(qubits + 1, np.int64)
    recipe = np.zeros(qubits + 1, np.int64)
    rank = 0
    for row in range(len(rotations)):
        remainder, coordinates = rotations[row, FLIP], 0
        for known in range(rank):
            if remainder & reduced[known] & -reduced[known]:
                remainder ^= reduced[known]
                coordinates ^= recipe[known]
        if remainder:
            basis[rank], reduced[rank], recipe[rank] = (
                rotations[row, FLIP],
                remainder,
                coordinates | 1 << rank,
            )
            coordinates = 1 << rank
            rank += 1
        phase = 0
        for known in range(rank):
            phase |= _parity(rotations[row, PHASE] & basis[known]) << known
        rotations[row, FLIP], rotations[row, PHASE], rotations[row, SIZE] = coordinates, phase, 1 << rank

    support = np.zeros(1 << rank, np.int64)
    for known in range(rank):
        for entry in range(1 << known):
            support[entry + (1 << known)] = support[entry] ^ basis[known]
    return support


@kernel
def _store(rotations: np.ndarray, row: int, axis: Pauli, slot: int) -> None:
    """Store the generator -i * axis. A factor i is XZ on the bit that marks imaginary parts."""
    power = axis[0] + 3
    rotations[row, FLIP] = 2 * axis[1] + (power & 1)
    rotations[row, PHASE] = 2 * axis[2] + (power & 1)
    rotations[row, SIGN] = 1 - (power & 2)
    rotations[row, SLOT] = slot


@kernel
def _product(left: Pauli, right: Pauli) -> Pauli:
    return left[0] + right[0] + 2 * _parity(left[2] & right[1]) & 3, left[1] ^ right[1], left[2] ^ right[2]


@kernel
def _parity(bits: int) -> int:
    for shift in (16, 8, 4, 2, 1):
        bits ^= bits >> shift
    return bits & 1
