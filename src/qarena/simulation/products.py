"""Products of exponentials exp(-i a A) on a basis state, simulated on the subspace of an operator.

Each generator A is a sum of commuting Pauli strings, so its exponential is rotations that share one angle.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qarena.compiled import entry_point
from qarena.simulation import meter
from qarena.simulation.bfgs import build_descent
from qarena.simulation.operators import PauliSum
from qarena.simulation.rotation_loops import gradient_of
from qarena.simulation.rotations import SLOT, X_MASK, Z_MASK
from qarena.simulation.sectors import Subspace, Terms, parity
from qarena.simulation.statevector import (
    NO_PROJECTORS,
    Observable,
    Projectors,
    Sector,
    differentiate,
    error_of,
    program_of,
)

_X_BITS, _Z_BITS = str.maketrans("IXYZ", "0110"), str.maketrans("IXYZ", "0011")

_descend = build_descent(error_of, differentiate)


class Rotations(NamedTuple):
    """Generators as the kernels take them. A rotation's slot is the index of its generator."""

    rotations: np.ndarray
    scales: np.ndarray

    def of(self, chosen: Sequence[int]) -> "Rotations":
        """The product of these generators, in this order."""
        first, last = (np.searchsorted(self.rotations[:, SLOT], chosen, side) for side in ("left", "right"))
        rows = [row for start, end in zip(first, last, strict=True) for row in range(start, end)]
        rotations = self.rotations[rows]
        rotations[:, SLOT] = np.repeat(np.arange(len(chosen)), last - first)
        return Rotations(rotations, self.scales[rows])


class ProductSpace(Sector):
    """The states that an operator connects with the basis state `reference`. The error is its expectation."""

    def __init__(
        self,
        terms: Terms,
        reference: int,
        projectors: Projectors = NO_PROJECTORS,
        *,
        is_complex: bool = False,
    ) -> None:
        self.qubits, self.reference = terms.qubits, reference
        super().__init__(
            terms, Subspace([*np.unique(terms.x_masks).tolist(), int(is_complex)]), 2 * reference, projectors
        )

    def holds(self, qubits: Sequence[int]) -> bool:
        """Whether flipping these qubits keeps the operator's symmetries."""
        return not self.subspace.split(sum(2 << qubit for qubit in qubits))[0]

    def rotations(self, generators: Sequence[PauliSum]) -> Rotations:
        """Without the strings that leave the subspace: by symmetry, their gradient is always 0."""
        strings = [
            (*bits_of(label), slot) for slot, generator in enumerate(generators) for label in generator.labels
        ]
        x, z, slots = np.array(strings, dtype=np.int64).reshape(-1, 3).T
        weights = np.concatenate([np.empty(0), *(generator.coefficients for generator in generators)])
        power = 3 + np.bitwise_count(x & z).astype(np.int64)  # of i in -iP, where each Y is iXZ
        outside, x_masks = self.subspace.split(2 * x + power % 2)
        z_masks = self.subspace.z_masks(2 * z + power % 2)
        factors = weights * (1 - (power & 2)) * (1 - 2 * parity(z & self.reference))
        rotations = np.column_stack([x_masks, z_masks, np.full_like(x_masks, self.size), slots])
        return Rotations(rotations[outside == 0], np.column_stack([factors, 0 * factors])[outside == 0])

    def descend(
        self, product: Rotations, amplitudes: np.ndarray, inverse_hessian: np.ndarray, iterations: int
    ) -> float:
        """Improve the amplitudes and BFGS's inverse Hessian in place, and return the error."""
        error, simulations = _optimise(
            *product, amplitudes, inverse_hessian, self.observable, self.size, iterations
        )
        meter.count(simulations, 1)
        return error

    def gradients(
        self, product: Rotations, amplitudes: np.ndarray, pool: Rotations, count: int
    ) -> np.ndarray:
        """The error's gradient in each of the pool's `count` generators, were it to follow the product."""
        gradients = np.zeros(count)
        _add_gradients(*product, amplitudes, self.observable, self.size, *pool, gradients)
        meter.count(1)
        return gradients


def bits_of(label: str) -> tuple[int, int]:
    """The qubits on which a Pauli string has an X part, and those with a Z part.

    >>> bits_of("ZYX")
    (3, 6)
    """
    return int(label.translate(_X_BITS), 2), int(label.translate(_Z_BITS), 2)


@entry_point
def _optimise(
    rotations: np.ndarray,
    scales: np.ndarray,
    amplitudes: np.ndarray,
    inverse_hessian: np.ndarray,
    observable: tuple,
    size: int,
    iterations: int,
) -> tuple[float, int]:
    program = program_of(rotations, scales, Observable(*observable), size)
    return _descend(program, amplitudes, inverse_hessian, 0.0, 0.0, iterations)


@entry_point
def _add_gradients(
    rotations: np.ndarray,
    scales: np.ndarray,
    amplitudes: np.ndarray,
    observable: tuple,
    size: int,
    offered: np.ndarray,
    offered_scales: np.ndarray,
    gradients: np.ndarray,
) -> None:
    program = program_of(rotations, scales, Observable(*observable), size)
    error_of(program, amplitudes)
    for row in range(len(offered)):
        gradient = gradient_of(program.state, program.adjoint, offered[row, X_MASK], offered[row, Z_MASK])
        gradients[offered[row, SLOT]] += 2 * offered_scales[row, 0] * gradient
