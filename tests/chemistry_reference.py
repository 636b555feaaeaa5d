"""Exact energies from PySCF alone, by dense diagonalisation, which cannot miss the ground state."""

import numpy as np
from pyscf import ao2mo, fci, gto, lo
from scipy.linalg import eigvalsh


def dense_fci(geometry, charge=0, spin=0, basis="sto-3g"):
    mol = gto.M(atom=geometry, charge=charge, spin=spin, basis=basis, verbose=0)
    orbitals = lo.orth.lowdin(mol.intor("int1e_ovlp"))
    one_body = orbitals.T @ (mol.intor("int1e_kin") + mol.intor("int1e_nuc")) @ orbitals
    two_body = ao2mo.incore.full(mol.intor("int2e", aosym="s8"), orbitals)
    _, matrix = fci.direct_spin1.pspace(one_body, two_body, mol.nao, mol.nelec, np=10**5)
    return eigvalsh(matrix, subset_by_index=(0, 0))[0] + mol.energy_nuc()


def diatomic(first, second, length):
    return f"{first} 0 0 0; {second} 0 0 {length}"


def water(length, degrees=104.5):
    x, z = length * np.sin(np.radians(degrees / 2)), length * np.cos(np.radians(degrees / 2))
    return f"O 0 0 0; H {x} 0 {z}; H {-x} 0 {z}"
