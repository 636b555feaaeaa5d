"""Which orbitals Hartree-Fock fills, when their order does not say."""

import itertools

import numpy as np

from qarena.chemistry.active_space import ActiveSpace
from qarena.errors import InputError


def lowest_determinant(space: ActiveSpace) -> tuple[int, ...]:
    """The spin orbitals of the lowest determinant with the wanted symmetry and the fewest open shells."""
    size = len(space.orbitals)
    choices = (list(itertools.combinations(range(size), count)) for count in space.electrons)
    alpha, beta = (np.array([[p in chosen for p in range(size)] for chosen in one], int) for one in choices)
    coulomb, exchange = np.einsum("ppqq->pq", space.two_body), np.einsum("pqqp->pq", space.two_body)
    own = (
        filled @ space.one_body.diagonal() + np.sum(filled @ (coulomb - exchange) * filled, axis=1) / 2
        for filled in (alpha, beta)
    )
    energies = np.add.outer(*own) + alpha @ coulomb @ beta.T
    pairs = alpha @ beta.T
    if space.symmetry and space.symmetry.is_binding:
        labels = (np.bitwise_xor.reduce(filled * space.symmetry.orbitals, axis=1) for filled in (alpha, beta))
        pairs[np.bitwise_xor.outer(*labels) != space.symmetry.state] = -1
        if pairs.max() < 0:
            raise InputError(f"no state has the symmetry {space.symmetry.state + 1}; correct or remove ISYM")
    best = np.where(pairs == pairs.max(), energies.round(7), np.inf).argmin()
    row, column = divmod(best, len(beta))
    return tuple(np.flatnonzero([*alpha[row], *beta[column]]).tolist())
