"""Sums of Pauli strings, without the cost of importing Qiskit."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from qarena.errors import InputError
from qarena.simulation.channels import pauli_vector
from qarena.simulation.sectors import Terms

MAX_MATRIX_ELEMENTS = 30_000_000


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

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """Of the whole space, so for few qubits only."""
        by_x_mask = defaultdict(list)
        for label, coefficient in zip(self.labels, self.coefficients.tolist(), strict=True):
            by_x_mask[_mask(label, "XY")].append(
                (_mask(label, "YZ"), coefficient * 1j ** (label.count("Y") % 4))
            )
        states = np.arange(2**self.qubits, dtype=np.int32)
        parts, elements = [], 0
        for x_mask, terms in by_x_mask.items():
            values = np.zeros(len(states), complex)
            for z_mask, weight in terms:
                values += np.where(np.bitwise_count(states & z_mask) & 1, -weight, weight)
            kept = abs(values) > 1e-14  # terms that cancel leave rounding behind
            parts.append((values[kept], states[kept] ^ x_mask, states[kept]))
            elements += int(kept.sum())
            if elements > MAX_MATRIX_ELEMENTS:
                raise InputError(
                    f"the operator's matrix has more than the limit of {MAX_MATRIX_ELEMENTS:,} elements; "
                    "use fewer qubits or fewer terms"
                )
        values, rows, columns = (np.concatenate(part) for part in zip(*parts, strict=True))
        values = values if values.imag.any() else values.real
        return sparse.csr_array((values, (rows, columns)), shape=(len(states), len(states)))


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
