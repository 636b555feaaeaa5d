"""The bottom of an operator's spectrum, found block by block, with no matrix of the whole space."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from qarena.simulation.sectors import SectorOperator, Subspace, Terms, diagonal_of, matrix_on

DEGENERATE = 1e-6
"""Levels this close to the minimum belong to the ground space."""
_SMALLEST_BLOCK = 12
"""In qubits. Smaller sectors are taken together."""
_MOST_LANCZOS_STEPS = 1000


class Lowest(NamedTuple):
    energy: float
    sector: int
    """A basis state of the lowest diagonal element among those with a ground state's symmetries."""


def lowest_level(terms: Terms, labels: np.ndarray | None = None) -> Lowest:
    """The operator's minimum.

    It may conserve some `labels`, one for each basis state; those below 0 are left out.
    """
    subspace, states = Subspace(np.unique(terms.x_masks).tolist()), 2 * np.arange(2**terms.qubits)
    if len(subspace) == 0:
        states = states if labels is None else states[labels >= 0]
        diagonal = diagonal_of(terms, states)
        return Lowest(float(diagonal.min()), int(states[diagonal.argmin()]) // 2)
    best, found = np.inf, 0
    for indices, operator in (
        _sectors_by_symmetry(terms, subspace)
        if labels is None
        else _sectors_by_label(terms, subspace, labels)
    ):
        if _gershgorin(operator) < best:
            energy, vector = _lowest(operator, len(indices))
            if energy < best - 1e-10:
                best, found = energy, int(indices[abs(vector).argmax()])
    members = np.unique(subspace.sector(found) & ~1)
    members = members if labels is None else members[labels[members // 2] == labels[found // 2]]
    return Lowest(best, int(members[diagonal_of(terms, members).round(9).argmin()]) // 2)


def ground_weight(terms: Terms, minimum: float, state: np.ndarray) -> float:
    """The fidelity of a state, in the real form, with the whole ground space."""
    subspace, total = _widened(Subspace(np.unique(terms.x_masks).tolist()), terms.qubits), 0.0
    sectors = subspace.split(np.flatnonzero(abs(state) > 1e-9))[0]
    for offset in np.unique(sectors).tolist():
        part = state[subspace.sector(offset)]
        if (weight := part @ part) > 1e-9:
            total += weight * _lanczos_weight(
                SectorOperator(terms, subspace, offset), part / np.sqrt(weight), minimum
            )
    return min(float(total), 1.0)


def _sectors_by_symmetry(terms: Terms, subspace: Subspace) -> Iterator[tuple[np.ndarray, Any]]:
    subspace = _widened(subspace, terms.qubits)
    # A state and i times it have one energy, so a sector of imaginary parts alone is left out.
    for offset in np.unique(subspace.split(2 * np.arange(2**terms.qubits))[0]).tolist():
        operator = SectorOperator(terms, subspace, offset)
        yield subspace.sector(offset), operator if operator.matrix is None else operator.matrix


def _sectors_by_label(
    terms: Terms, subspace: Subspace, labels: np.ndarray
) -> Iterator[tuple[np.ndarray, Any]]:
    indices = 2 * np.flatnonzero(labels >= 0)
    if (terms.x_masks & 1).any():
        indices = np.concatenate([indices, indices + 1])
    keys = labels[indices // 2] << terms.qubits + 1 | _widened(subspace, terms.qubits).split(indices)[0]
    order = np.argsort(keys, kind="stable")
    blocks = np.split(indices[order], np.flatnonzero(np.diff(keys[order])) + 1)
    for block in sorted(blocks, key=lambda block: diagonal_of(terms, block).min()):
        matrix = matrix_on(terms, block)
        assert matrix is not None, "the largest sector of 10 orbitals has 56 million elements"
        yield block, matrix


def _widened(subspace: Subspace, qubits: int) -> Subspace:
    wide = Subspace(subspace.basis)
    for qubit in itertools.takewhile(lambda _: len(wide) < _SMALLEST_BLOCK, range(qubits)):
        wide.add(2 << qubit)
    return wide


def _gershgorin(matrix: Any) -> float:
    """A lower bound on the eigenvalues, where it is cheap."""
    if isinstance(matrix, SectorOperator) or matrix.nnz > 10**7:
        return -np.inf
    diagonal = matrix.diagonal()
    return float(np.min(diagonal + abs(diagonal) - abs(matrix).sum(axis=1)))


def _lowest(operator: Any, size: int) -> tuple[float, np.ndarray]:
    if size <= 256:
        values, vectors = np.linalg.eigh(operator.toarray())
        return float(values[0]), vectors[:, 0]

    from scipy.sparse.linalg import LinearOperator, eigsh

    # ARPACK's tolerance is relative, so move the spectrum clear of zero.
    start = np.random.default_rng(0).normal(size=size)
    shift = start @ (operator @ start) / (start @ start) + 1
    shifted = LinearOperator((size, size), lambda vector: operator @ vector - shift * vector, dtype=float)
    (value,), vectors = eigsh(shifted, k=1, which="SA", v0=start, tol=1e-9)
    return float(value + shift), vectors[:, 0]


def _lanczos_weight(operator: SectorOperator, start: np.ndarray, minimum: float) -> float:
    """Lanczos's method from the state itself gives its weight on each level, however degenerate that is."""
    from scipy.linalg import eigh_tridiagonal

    previous, vector = np.zeros_like(start), start
    diagonal, beside = [], [0.0]
    for step in range(1, _MOST_LANCZOS_STEPS + 1):
        image = operator @ vector - minimum * vector - beside[-1] * previous
        diagonal.append(vector @ image)
        image -= diagonal[-1] * vector
        beside.append(float(np.linalg.norm(image)))
        if step % 20 == 0 or beside[-1] < 1e-9:
            levels, vectors = eigh_tridiagonal(diagonal, beside[1:-1])
            if beside[-1] * abs(vectors[-1, 0]) < DEGENERATE / 10:
                break
        previous, vector = vector, image / beside[-1]
    return float(np.sum(vectors[0, levels < DEGENERATE] ** 2))
