"""`backend_qubits: auto`: joined qubits with low errors, and the problem's qubits placed on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import optimize
from scipy.sparse import csgraph

from qarena.errors import InputError
from qarena.simulation.sectors import diagonal_of, parity
from qarena.tasks.backends import couplers, property_of, single_gate
from qarena.tasks.problem import Problem
from qarena.tasks.state_preparation import StateProblem
from qarena.tasks.vqe import EnergyProblem

if TYPE_CHECKING:
    from qiskit.transpiler import Target

GATES_A_QUBIT = 3
"""The circuit by which errors are weighed has this many gates of each kind for each qubit."""
_REGIONS = 8
_STARTS = 8
_HOP = 1e-4
"""Added to each coupler's error, so that distance counts on a backend that reports none."""


def place(target: Target, affinity: np.ndarray) -> list[int]:
    """The physical qubit of each of the problem's, for the least expected error.

    `affinity` has each pair's share of the entangling gates, and a pair pays for the best path between it.
    """
    count = len(affinity)
    if count > target.num_qubits:
        raise InputError(f"the task needs {count} different qubits of the backend's {target.num_qubits}")
    own, links = _errors(target)
    regions = dict(filter(None, (_region(start, count, own, links) for start in range(len(own)))))
    if not regions:
        raise InputError(f"the backend has no {count} qubits that working couplers join")
    rng, options = np.random.default_rng(0), []
    for region in map(np.array, sorted(regions, key=regions.__getitem__)[:_REGIONS]):
        paths = csgraph.shortest_path(links[np.ix_(region, region)])
        for _ in range(_STARTS):
            rough = optimize.quadratic_assignment(affinity, paths, options={"P0": "randomized", "rng": rng})
            guess = np.column_stack([np.arange(count), rough.col_ind])
            fine = optimize.quadratic_assignment(
                affinity, paths, "2opt", options={"partial_guess": guess, "rng": rng}
            )
            error = own[region].sum() + GATES_A_QUBIT * count * fine.fun
            options.append((round(error, 12), region[fine.col_ind].tolist()))
    return min(options)[1]


def affinity_of(problem: Problem) -> np.ndarray:
    """How much each pair of qubits has to be entangled, from the problem as it is given. The sum is 1."""
    qubits = problem.qubits
    pairs = 1e-3 * even_affinity(qubits)
    if isinstance(problem, StateProblem):
        sizes = abs(problem.target)
        largest = np.argsort(-sizes, kind="stable")[:1000]
        pairs += _shares(largest ^ largest[0], sizes[largest], qubits)
    elif isinstance(problem, EnergyProblem):
        # Qubits belong together if they flip together out of the lowest basis state, or else share terms.
        terms = problem.hamiltonian.terms.real_form()
        lowest = 2 * int(diagonal_of(terms, 2 * np.arange(2**qubits)).argmin())
        x_masks, which = np.unique(terms.x_masks, return_inverse=True)
        elements = np.bincount(which, terms.weights * (1 - 2 * parity(terms.z_masks & lowest)))
        pairs += _shares(x_masks >> 1, elements**2, qubits)
        pairs += 0.1 * _shares((terms.x_masks | terms.z_masks) >> 1, terms.weights**2, qubits)
    return pairs / (pairs.sum() or 1)


def even_affinity(qubits: int) -> np.ndarray:
    """The same for every pair."""
    return (1 - np.eye(qubits)) / max(qubits * (qubits - 1), 1)


def _shares(masks: np.ndarray, weights: np.ndarray, qubits: int) -> np.ndarray:
    """A set of w qubits takes w - 1 gates, which its pairs share."""
    bits = masks[:, None] >> np.arange(qubits) & 1
    pairs = bits.T * (weights / np.maximum(bits.sum(axis=1), 1)) @ bits * (1 - np.eye(qubits))
    return pairs / pairs.sum() if pairs.sum() > 1e-12 * weights.sum() else 0 * pairs


def _errors(target: Target) -> tuple[np.ndarray, np.ndarray]:
    """Of each qubit's own gates and read-out, and of each coupler; infinite where there is none."""
    qubits, single = range(target.num_qubits), single_gate(target)
    own = [
        property_of(target, "measure", (q,), "error")
        + GATES_A_QUBIT * property_of(target, single, (q,), "error")
        for q in qubits
    ]
    links = np.full((len(own), len(own)), np.inf)
    for pair, gate in couplers(target, qubits).items():
        links[pair] = property_of(target, gate, pair, "error") + _HOP
    return np.array(own), np.minimum(links, links.T)


def _region(
    start: int, count: int, own: np.ndarray, links: np.ndarray
) -> tuple[tuple[int, ...], float] | None:
    """Joined qubits around `start`, the cheapest neighbour each time, and their summed error."""
    region, total = [start], own[start]
    while len(region) < count:
        costs = own + GATES_A_QUBIT * links[region].min(axis=0)
        costs[region] = np.inf
        if costs.min() == np.inf:
            return None
        region.append(int(costs.argmin()))
        total += costs.min()
    return tuple(sorted(region)), total
