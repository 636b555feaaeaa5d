"""One- and two-electron integrals from PySCF, without building a PySCF molecule for each geometry."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyscf import gto, lib
from pyscf.gto import moleintor
from pyscf.scf.hf import init_guess_by_minao
from scipy.linalg import block_diag

from qarena.chemistry.basis import pyscf_molecule
from qarena.chemistry.elements import ELEMENTS
from qarena.chemistry.molecule import BOHR, Molecule


@dataclass(frozen=True)
class Integrals:
    """The electronic Hamiltonian in orthonormal orbitals, in hartree."""

    constant: float
    """The repulsion of the nuclei."""
    one_body: np.ndarray
    two_body: np.ndarray
    """(pq|rs), in chemists' order."""
    orbitals: np.ndarray
    """One column an orbital, over PySCF's atomic orbitals."""

    def rotated(self, rotation: np.ndarray) -> "Integrals":
        """The same Hamiltonian in the orbitals `self.orbitals @ rotation`."""
        size = len(rotation)
        two_body = self.two_body
        for _ in range(4):  # each pass transforms the first index and moves it last
            two_body = two_body.reshape(size, -1).T @ rotation
        one_body = rotation.T @ self.one_body @ rotation
        return Integrals(self.constant, one_body, two_body.reshape((size,) * 4), self.orbitals @ rotation)


@dataclass(frozen=True)
class AtomicBasis:
    """What the elements and the basis fix, whatever the geometry."""

    template: Any
    """A PySCF molecule, whose coordinates mean nothing."""
    atom_of_orbital: np.ndarray
    free_atom_density: np.ndarray


@functools.lru_cache(maxsize=256)
def atomic_basis(symbols: tuple[str, ...], basis: str) -> AtomicBasis:
    template = _pyscf_molecule(symbols, basis)
    sizes = [stop - start for *_, start, stop in template.aoslice_by_atom()]
    density = block_diag(*(_free_atom_density(symbol, basis) for symbol in symbols))
    return AtomicBasis(template, np.repeat(np.arange(len(symbols)), sizes), density)


@functools.cache
def orbital_count(symbol: str, basis: str) -> int:
    return int(_pyscf_molecule((symbol,), basis).nao)


def lowdin_integrals(molecule: Molecule) -> Integrals:
    """The integrals in symmetrically orthogonalised atomic orbitals, each of which stays on its atom."""
    template = atomic_basis(molecule.symbols, molecule.basis).template
    atoms, shells, numbers = template._atm, template._bas, template._env.copy()
    positions = np.array(molecule.coordinates) / BOHR
    numbers[atoms[:, gto.PTR_COORD, None] + np.arange(3)] = positions
    with lib.with_omp_threads(1):  # waking threads costs more than these integrals
        overlap, kinetic, attraction = (
            moleintor.getints(f"int1e_{name}_sph", atoms, shells, numbers, hermi=1, cintopt=lib.c_null_ptr())
            for name in ("ovlp", "kin", "nuc")
        )
        packed = moleintor.getints("int2e_sph", atoms, shells, numbers, aosym="s8")
    values, vectors = np.linalg.eigh(overlap)
    if values[0] < 1e-9:
        raise np.linalg.LinAlgError("the atomic orbitals are linearly dependent")
    size = len(overlap)
    nuclei = zip(atoms[:, gto.CHARGE_OF].tolist(), positions.tolist(), strict=True)
    repulsion = sum(p * q / math.dist(a, b) for (p, a), (q, b) in itertools.combinations(nuclei, 2))
    atomic = Integrals(repulsion, kinetic + attraction, packed[_unpacking(size)], np.eye(size))
    return atomic.rotated(vectors / np.sqrt(values) @ vectors.T)


def _pyscf_molecule(symbols: tuple[str, ...], basis: str) -> Any:
    points = tuple((0.0, 0.0, float(index)) for index in range(len(symbols)))
    spin = sum(ELEMENTS[symbol].number for symbol in symbols) % 2
    return pyscf_molecule(Molecule(symbols, points, spin=spin, basis=basis))


@functools.cache
def _free_atom_density(symbol: str, basis: str) -> np.ndarray:
    return np.asarray(init_guess_by_minao(_pyscf_molecule((symbol,), basis)))


@functools.cache
def _unpacking(size: int) -> np.ndarray:
    """Where each (pq|rs) lies in an array packed by its eightfold symmetry."""

    def pair(indices: np.ndarray) -> np.ndarray:
        high, low = np.maximum.outer(indices, indices), np.minimum.outer(indices, indices)
        return high * (high + 1) // 2 + low

    return pair(pair(np.arange(size)))
