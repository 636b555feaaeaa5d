"""Operators on the span that a state can reach.

A Pauli term flips some bits of a basis state. The flips span a space over GF(2), and each coset of it is
closed under the operator. Indices are in the real form of `rotations`: twice the basis state, plus one for an
imaginary part.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from qarena.simulation.compiled import entry_point
from qarena.simulation.lanes import LANES, count_bits
from qarena.simulation.turns import add_terms

MAX_ELEMENTS = 100_000_000
"""Of a stored matrix, which then takes 1.2 GB. Past this, an operator is applied term by term."""


class Terms(NamedTuple):
    """A real symmetric operator: term t takes entry j to j ^ flips[t], times weights[t] and the parity of j &
    phases[t].
    """

    qubits: int
    flips: np.ndarray
    """Sorted."""
    phases: np.ndarray
    weights: np.ndarray


class Span:
    """A space of bit strings, with coordinates in the basis that its vectors gave."""

    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self.basis: list[int] = []
        self._echelon: list[tuple[int, int]] = []
        for vector in vectors:
            self.add(vector)

    def __len__(self) -> int:
        return len(self.basis)

    def add(self, vector: int) -> None:
        remainder, coordinates = self.split(vector)
        if remainder:
            self._echelon.append((remainder, coordinates | 1 << len(self.basis)))
            self.basis.append(vector)

    def split(self, vectors):  # type: ignore[no-untyped-def]  # an integer or an array of them
        """What lies outside the span, which names the coset, and the coordinates of the rest.

        >>> Span([0b011, 0b110]).split(0b101)
        (0, 3)
        """
        coordinates = vectors & 0
        for reduced, recipe in self._echelon:
            has_pivot = (vectors & reduced & -reduced) != 0
            vectors, coordinates = vectors ^ reduced * has_pivot, coordinates ^ recipe * has_pivot
        return vectors, coordinates

    def phases(self, masks: np.ndarray) -> np.ndarray:
        """Each mask of Z gates as it acts on the coordinates."""
        phases = np.zeros_like(masks)
        for place, vector in enumerate(self.basis):
            phases |= parity(masks & vector) << place
        return phases

    def coset(self, offset: int) -> np.ndarray:
        """Its members, in the order of their coordinates."""
        members = np.array([offset])
        for vector in self.basis:
            members = np.concatenate([members, members ^ vector])
        return members


class SpanOperator:
    """An operator on one coset, in the span's coordinates: a sparse matrix if that fits, or its terms."""

    def __init__(self, terms: Terms, span: Span, offset: int, *, stored: bool = True) -> None:
        outside, flips = span.split(terms.flips)
        kept = np.flatnonzero(outside == 0)
        kept = kept[np.argsort(flips[kept], kind="stable")]
        weights = terms.weights * (1 - 2 * parity(terms.phases & offset))
        self.size = 2 ** len(span)
        self.terms = Terms(len(span), flips[kept], span.phases(terms.phases[kept]), weights[kept])
        self.matrix = matrix_on(self.terms, np.arange(self.size)) if stored else None

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        if self.matrix is not None:
            return self.matrix @ vector
        state, image = np.zeros((2, max(self.size, LANES)))
        state[: self.size] = vector
        _apply(*self.terms[1:], state, image)
        return image[: self.size]


def parity(masks: np.ndarray) -> np.ndarray:
    return np.bitwise_count(masks).astype(np.int64) & 1


def diagonal_of(terms: Terms, indices: np.ndarray) -> np.ndarray:
    """The diagonal elements at these indices."""
    still = terms.flips == 0
    return _diagonal(terms.phases[still], terms.weights[still], indices)


def matrix_on(terms: Terms, indices: np.ndarray) -> sparse.csr_array | None:
    """The operator's rows and columns at these indices, or None if they have more than `MAX_ELEMENTS`."""
    places = np.full(2 << terms.qubits, -1, dtype=np.int32)
    places[indices] = np.arange(len(indices))
    groups = np.append(np.unique(terms.flips, return_index=True)[1], len(terms.flips))
    capacity = min(MAX_ELEMENTS, len(indices) * len(groups))  # memory that is never written is never taken
    values, columns, starts = (
        np.empty(capacity),
        np.empty(capacity, np.int32),
        np.zeros(len(indices) + 1, np.int32),
    )
    if not _fill(*terms[1:], groups, indices, places, values, columns, starts):
        return None
    return sparse.csr_array((values[: starts[-1]], columns[: starts[-1]], starts), shape=(len(indices),) * 2)


@entry_point
def _fill(
    flips: np.ndarray,
    phases: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    indices: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
) -> bool:
    count = 0
    for row, index in enumerate(indices):
        for group in range(len(groups) - 1):
            column = places[index ^ flips[groups[group]]]
            if column < 0:
                continue
            value = 0.0
            for term in range(np.uint64(groups[group]), np.uint64(groups[group + 1])):
                value += weights[term] * (1 - 2 * (count_bits(index & phases[term]) & 1))
            if abs(value) > 1e-14:  # terms that cancel leave rounding behind
                if count == len(values):
                    return False
                values[count], columns[count] = value, column
                count += 1
        starts[row + 1] = count
    return True


@entry_point
def _diagonal(phases: np.ndarray, weights: np.ndarray, indices: np.ndarray) -> np.ndarray:
    values = np.zeros(len(indices))
    for term in range(len(phases)):
        for place in range(len(indices)):
            values[place] += weights[term] * (1 - 2 * (count_bits(indices[place] & phases[term]) & 1))
    return values


@entry_point
def _apply(
    flips: np.ndarray, phases: np.ndarray, weights: np.ndarray, state: np.ndarray, image: np.ndarray
) -> None:
    add_terms(flips, phases, weights, state, image)
