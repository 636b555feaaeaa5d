"""Products of exponentials exp(-i a A) on a basis state, simulated on the span of an operator.

Each generator A is a sum of commuting Pauli strings, so its exponential is rotations that share one angle.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qarena.simulation.bfgs import build_descent
from qarena.simulation.compiled import entry_point
from qarena.simulation.operators import PauliSum
from qarena.simulation.rotations import FLIP, PHASE, SLOT
from qarena.simulation.spans import Span, SpanOperator, Terms, parity
from qarena.simulation.statevector import Observable, error_and_gradient, error_of, observable_of, program_of
from qarena.simulation.turns import slope_of

_X_BITS, _Z_BITS = str.maketrans("IXYZ", "0110"), str.maketrans("IXYZ", "0011")

_descend = build_descent(error_and_gradient)


class Turns(NamedTuple):
    """Generators as the kernels take them. A rotation's slot is the index of its generator."""

    rotations: np.ndarray
    scales: np.ndarray

    def of(self, chosen: Sequence[int]) -> "Turns":
        """The product of these generators, in this order."""
        first, last = (np.searchsorted(self.rotations[:, SLOT], chosen, side) for side in ("left", "right"))
        rows = [row for start, end in zip(first, last, strict=True) for row in range(start, end)]
        rotations = self.rotations[rows]
        rotations[:, SLOT] = np.repeat(np.arange(len(chosen)), last - first)
        return Turns(rotations, self.scales[rows])


class ProductSpace:
    """The states that an operator connects with the basis state `reference`. The error is its expectation."""

    def __init__(self, terms: Terms, reference: int, *, is_complex: bool = False) -> None:
        self.qubits, self.reference = terms.qubits, reference
        self._span = Span([*np.unique(terms.flips).tolist(), int(is_complex)])
        operator = SpanOperator(terms, self._span, 2 * reference)
        self.size = operator.size
        stored = operator.terms if operator.matrix is None else operator.matrix
        self._observable = observable_of(stored, np.empty((0, self.size)))

    def holds(self, qubits: Sequence[int]) -> bool:
        """Whether flipping these qubits keeps the operator's symmetries."""
        return not self._span.split(sum(2 << qubit for qubit in qubits))[0]

    def turns(self, generators: Sequence[PauliSum]) -> Turns:
        """Without the strings that leave the span: by symmetry, their slope is always 0."""
        strings = [
            (*bits_of(label), slot) for slot, generator in enumerate(generators) for label in generator.labels
        ]
        x, z, slots = np.array(strings, dtype=np.int64).reshape(-1, 3).T
        weights = np.concatenate([np.empty(0), *(generator.coefficients for generator in generators)])
        power = 3 + np.bitwise_count(x & z).astype(np.int64)  # of i in -iP, where each Y is iXZ
        outside, flips = self._span.split(2 * x + power % 2)
        phases = self._span.phases(2 * z + power % 2)
        factors = weights * (1 - (power & 2)) * (1 - 2 * parity(z & self.reference))
        rotations = np.column_stack([flips, phases, np.full_like(flips, self.size), slots])
        return Turns(rotations[outside == 0], np.column_stack([factors, 0 * factors])[outside == 0])

    def descend(
        self, product: Turns, amplitudes: np.ndarray, inverse_hessian: np.ndarray, iterations: int
    ) -> float:
        """Improve the amplitudes and BFGS's inverse Hessian in place, and return the error."""
        return _optimise(*product, amplitudes, inverse_hessian, self._observable, self.size, iterations)

    def slopes(self, product: Turns, amplitudes: np.ndarray, pool: Turns, count: int) -> np.ndarray:
        """The error's slope in each of the pool's `count` generators, were it to follow the product."""
        slopes = np.zeros(count)
        _add_slopes(*product, amplitudes, self._observable, self.size, *pool, slopes)
        return slopes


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
) -> float:
    program = program_of(rotations, scales, Observable(*observable), size)
    return _descend(program, amplitudes, inverse_hessian, 0.0, 0.0, iterations)


@entry_point
def _add_slopes(
    rotations: np.ndarray,
    scales: np.ndarray,
    amplitudes: np.ndarray,
    observable: tuple,
    size: int,
    offered: np.ndarray,
    offered_scales: np.ndarray,
    slopes: np.ndarray,
) -> None:
    program = program_of(rotations, scales, Observable(*observable), size)
    error_of(program, amplitudes)
    for row in range(len(offered)):
        slope = slope_of(program.state, program.adjoint, offered[row, FLIP], offered[row, PHASE])
        slopes[offered[row, SLOT]] += 2 * offered_scales[row, 0] * slope
