"""Exact (FCI) energies from PySCF. They score results; no environment sees them."""

import math

from pyscf import ao2mo, lib
from pyscf.fci import direct_spin1
from scipy.linalg import eigvalsh

from qarena.chemistry.limits import check_size
from qarena.chemistry.molecule import Molecule
from qarena.chemistry.scf import hartree_fock

_DENSE_LIMIT = 2000  # determinants


def exact_energy(molecule: Molecule) -> float:
    check_size(molecule)
    field = hartree_fock(molecule)
    integrals, size = field.integrals, len(field.orbital_energies)
    problem = (
        integrals.one_body,
        ao2mo.restore(8, integrals.two_body, size),
        size,
        (field.alpha, field.beta),
    )
    determinants = math.comb(size, field.alpha) * math.comb(size, field.beta)
    with lib.with_omp_threads(1):
        if determinants <= _DENSE_LIMIT:  # an iterative solver can miss the ground state of a stretched bond
            lowest = eigvalsh(direct_spin1.pspace(*problem, np=determinants)[1], subset_by_index=(0, 0))[0]
        else:
            lowest = min(direct_spin1.FCI().kernel(*problem, nroots=3, verbose=0)[0])
    return float(lowest) + integrals.constant
