"""Noisy gates as real maps on the Pauli coefficients of a state.

A state is the vector of Tr(rho P). An index has one base-4 digit for each qubit: I, X, Y or Z, with
qubit 0 lowest.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from qarena.circuits.circuit import FIXED_GATES, NAMES, ROTATIONS

PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
READOUT = len(NAMES)
"""A row of `Channels.single` after the gates'. Row `READOUT + 1 + other` is the damping beside `other`."""

_FIXED = (*PAULIS[1:], (PAULIS[1] + PAULIS[3]) / np.sqrt(2), np.diag([1, np.exp(0.25j * np.pi)]))
_ENTANGLERS = (np.eye(4)[[0, 3, 2, 1]], np.diag([1, 1, 1, -1]))  # the control is the low bit


@dataclass(frozen=True, eq=False)
class Noise:
    """After each gate comes depolarizing noise, then amplitude damping on each of its qubits.

    Entry [a, b] of a matrix is for a two-qubit gate on a and b, and [a, a] for a one-qubit gate.
    """

    depolarizing: np.ndarray
    """As Aer's `depolarizing_error` defines it. The first index is the control."""
    damping: np.ndarray
    """The chance that qubit a decays."""
    readout: np.ndarray
    """The chance that each qubit's measured bit is flipped."""
    shots: int | None = None

    @classmethod
    def none(cls, qubits: int) -> Self:
        return cls(np.zeros((qubits, qubits)), np.zeros((qubits, qubits)), np.zeros(qubits))


class Channels(NamedTuple):
    single: np.ndarray
    """[kind, qubit] is three 4 x 4 matrices A, B, C, and the map is A + B cos(angle) + C sin(angle)."""
    partners: np.ndarray
    """[kind] says which of 16 two-qubit Paulis an entangler exchanges with which."""
    weights: np.ndarray
    """[kind, control, target] is the sign and the damping of each."""
    needed: np.ndarray
    """[kind, qubit] is false where the map is the identity."""


def build_channels(noise: Noise) -> Channels:
    qubits = len(noise.readout)
    single = np.zeros((READOUT + 1 + qubits, qubits, 3, 4, 4))
    for kind, axis in zip(ROTATIONS, PAULIS[1:], strict=True):
        half_turn, quarter_turn = _transfer(axis), _transfer((PAULIS[0] - 1j * axis) / np.sqrt(2))
        fixed = (np.eye(4) + half_turn) / 2
        single[kind] = fixed, np.eye(4) - fixed, quarter_turn - fixed
    for kind, unitary in zip(FIXED_GATES, _FIXED, strict=True):
        single[kind, :, 0] = _transfer(unitary)
    for qubit in range(qubits):
        after = _decay(noise.damping[qubit, qubit]) @ _shrink(1 - noise.depolarizing[qubit, qubit])
        single[:READOUT, qubit] = after @ single[:READOUT, qubit]
        single[READOUT, qubit, 0] = _shrink(1 - 2 * noise.readout[qubit])
        single[READOUT + 1 :, qubit, 0] = [_decay(rate) for rate in noise.damping[qubit]]

    entanglers = np.array([_transfer(unitary) for unitary in _ENTANGLERS])
    weights = entanglers.sum(axis=2)[:, None, None, :] * (1 - noise.depolarizing)[None, :, :, None]
    weights[..., 0] = 1
    needed = (single[:, :, 0] != np.eye(4)).any(axis=(2, 3))
    return Channels(single, abs(entanglers).argmax(axis=2).astype(np.uint64), weights, needed)


def pauli_vector(matrix: np.ndarray) -> np.ndarray:
    """Tr(matrix P) for every Pauli string P."""
    tensor = matrix[None]
    while (half := tensor.shape[1] // 2) > 0:
        blocks = tensor.reshape(-1, 2, half, 2, half)
        tensor = np.einsum("pba,naibj->npij", PAULIS, blocks).reshape(-1, half, half)
    return np.ascontiguousarray(tensor.real.ravel())


def pauli_index(label: str) -> int:
    """
    >>> pauli_index("XZ")  # Z on qubit 0
    7
    """
    return int(label.translate(str.maketrans("IXYZ", "0123")), 4)


def _transfer(unitary: np.ndarray) -> np.ndarray:
    paulis = PAULIS if len(unitary) == 2 else [np.kron(high, low) for high in PAULIS for low in PAULIS]
    images = np.array([pauli_vector(unitary @ pauli @ unitary.conj().T) for pauli in paulis])
    return np.round(images.T / len(unitary), 15)


def _shrink(factor: float) -> np.ndarray:
    return np.diag([1, factor, factor, factor])


def _decay(rate: float) -> np.ndarray:
    matrix = np.diag([1, np.sqrt(1 - rate), np.sqrt(1 - rate), 1 - rate])
    matrix[3, 0] = rate
    return matrix
