"""Sums of Pauli strings, without the cost of importing Qiskit."""

from dataclasses import dataclass

import numpy as np

from qarena.simulation.channels import pauli_vector
from qarena.simulation.sectors import Terms


@dataclass(frozen=True, eq=False)
class PauliSum:
    labels: tuple[str, ...]
    """In Qiskit's order: the last letter is qubit 0."""
    coefficients: np.ndarray

    @property
    def qubits(self) -> int:
        return len(self.labels[0])

    @property
    def is_real(self) -> bool:
        return not any(label.count("Y") % 2 for label in self.labels)

    def real_form(self, shift: float = 0.0) -> Terms:
        """The operator plus `shift`, as the kernels take it.

        Each Y is iXZ, and an i is XZ on the lowest bit.
        """
        x, z, ys = np.array(
            [(0, 0, 0), *((_mask(p, "XY"), _mask(p, "YZ"), p.count("Y")) for p in self.labels)]
        ).T
        x_masks, z_masks, weights = (
            2 * x + ys % 2,
            2 * z + ys % 2,
            np.append(shift, self.coefficients) * (1 - (ys & 2)),
        )
        order = np.argsort(x_masks, kind="stable")
        order = order[weights[order] != 0]
        return Terms(self.qubits, x_masks[order], z_masks[order], weights[order])


def pauli_terms(matrix: np.ndarray) -> list[tuple[str, float]]:
    """The Pauli sum of a Hermitian matrix."""
    qubits = len(matrix).bit_length() - 1
    coefficients = pauli_vector(matrix) / len(matrix)
    letters = str.maketrans("0123", "IXYZ")
    return [
        (np.base_repr(index, 4).zfill(qubits).translate(letters), coefficients[index])
        for index in np.union1d([0], np.flatnonzero(abs(coefficients) > 1e-13))
    ]


def _mask(label: str, letters: str) -> int:
    return sum(1 << qubit for qubit, letter in enumerate(reversed(label)) if letter in letters)
