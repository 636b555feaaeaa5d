"""The determinants with fixed electron counts, and the Hamiltonian and excitations that act on them.

A string is one spin's occupied orbitals, as a bit mask. A state is a real matrix with one row an alpha
string and one column a beta string. Signs are Jordan-Wigner's, with the alpha qubits first.
"""

import functools
from typing import NamedTuple

import numpy as np

from qarena.chemistry import kernels
from qarena.chemistry.integrals import Integrals


class Moves(NamedTuple):
    """For one spin, what the excitation from a reference string to string k does to every string.

    It takes `source[i]` to `sign[i]` times `target[i]`, for i from `start[k]` up to `start[k + 1]`.
    """

    start: np.ndarray
    source: np.ndarray
    target: np.ndarray
    sign: np.ndarray


@functools.cache
def strings(orbitals: int, electrons: int) -> np.ndarray:
    """In ascending order, so the first is Hartree-Fock's."""
    masks = np.arange(1 << orbitals)
    return masks[np.bitwise_count(masks) == electrons]


@functools.cache
def occupations(orbitals: int, electrons: int) -> np.ndarray:
    """One row a string, with 1 where an orbital is occupied."""
    return (strings(orbitals, electrons)[:, None] >> np.arange(orbitals) & 1).astype(float)


def parity_mask(x_mask: int) -> int:
    """The untouched qubits whose occupation sets the sign of an excitation on these qubits."""
    mask = 0
    for qubit in range(x_mask.bit_length()):
        if x_mask >> qubit & 1:
            mask ^= (1 << qubit) - 1
    return mask & ~x_mask


@functools.lru_cache(maxsize=512)
def moves(orbitals: int, electrons: int, reference: int) -> Moves:
    """Every excitation of string number `reference`, each signed so that it is +1 on the reference."""
    masks = strings(orbitals, electrons)
    x_masks = masks ^ masks[reference]
    excitation, source = np.nonzero(x_masks & x_masks[:, None] == 0)
    target = np.searchsorted(masks, masks[source] ^ x_masks[excitation])
    parities = np.array([parity_mask(int(x_mask)) for x_mask in x_masks])
    sign = 1.0 - 2.0 * (np.bitwise_count(x_masks[source] & parities[excitation]) & 1)
    start = np.searchsorted(excitation, np.arange(len(masks) + 1))
    return Moves(start, np.ascontiguousarray(source), target, sign)


class DeterminantHamiltonian:
    """H = A x 1 + 1 x B + the sum over orbital pairs m of P[m] x V[m], with alpha factors on the left.

    The whole matrix is never formed: applying H is one matrix product and one sparse sum.
    """

    def __init__(self, integrals: Integrals, alpha: int, beta: int) -> None:
        self.orbitals, self.alpha, self.beta = len(integrals.one_body), alpha, beta
        p, q = _pairs(self.orbitals)
        repulsion = integrals.two_body[p, q][:, p, q]
        one_body = (integrals.one_body - np.einsum("prrq->pq", integrals.two_body) / 2)[p, q]

        def one_spin(electrons: int) -> tuple[np.ndarray, np.ndarray]:
            hops = _pair_operators(self.orbitals, electrons)
            size = len(hops)
            fields = (repulsion @ hops).reshape(size, -1)
            return fields, one_body @ hops + hops.reshape(size, -1) @ fields.T / 2

        self._fields, self._beta_part = one_spin(beta)
        alpha_part = self._beta_part if alpha == beta else one_spin(alpha)[1]
        self._alpha_part = alpha_part + integrals.constant * np.eye(len(alpha_part))
        self._links = _links(self.orbitals, alpha)
        coulomb = np.einsum("ppqq->pq", integrals.two_body)
        self.diagonal = (
            np.diag(self._alpha_part)[:, None]
            + np.diag(self._beta_part)
            + occupations(self.orbitals, alpha) @ coulomb @ occupations(self.orbitals, beta).T
        )

    def apply(self, state: np.ndarray) -> np.ndarray:
        result = self._alpha_part @ state + state @ self._beta_part
        kernels.add_links(result, state @ self._fields, *self._links)
        return result


@functools.cache
def _pairs(orbitals: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(orbitals)


@functools.lru_cache(maxsize=32)
def _pair_operators(orbitals: int, electrons: int) -> np.ndarray:
    """[string, pair, string]: a+(p) a(q) plus its adjoint for each pair p > q, and n(p) for p = q."""
    masks = strings(orbitals, electrons)
    pairs = list(zip(*(indices.tolist() for indices in _pairs(orbitals)), strict=True))
    operators = np.zeros((len(masks), len(pairs), len(masks)))
    for pair, (p, q) in enumerate(pairs):
        source = np.flatnonzero((masks >> q & 1) & ((p == q) | ~masks >> p & 1))
        x_mask = (1 << p) ^ (1 << q)
        target = np.searchsorted(masks, masks[source] ^ x_mask)
        sign = 1.0 - 2.0 * (np.bitwise_count(masks[source] & parity_mask(x_mask)) & 1)
        operators[source, pair, target] = operators[target, pair, source] = sign
    return operators


@functools.cache
def _links(orbitals: int, electrons: int) -> tuple[np.ndarray, np.ndarray]:
    operators = _pair_operators(orbitals, electrons)
    return np.ascontiguousarray(np.argwhere(operators)), operators[operators != 0]
