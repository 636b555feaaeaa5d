"""UCCSD and ADAPT-VQE (Grimsley et al. 2019): products of fermionic excitations on the Hartree-Fock state."""

from collections.abc import Sequence

import numpy as np

from qarena.baselines.compiling import compiled
from qarena.baselines.pool import MAX_ADAPT_STEPS, SMALLEST_GRADIENT, Pool, Product
from qarena.baselines.watch import Watch
from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.simulation.gates import Circuit
from qarena.simulation.operators import PauliSum
from qarena.simulation.products import ProductSpace
from qarena.tasks.task import Task

__all__ = ["MAX_ADAPT_STEPS", "SMALLEST_GRADIENT", "Ansatz", "CoupledCluster"]

Ansatz = tuple[list[int], np.ndarray]
"""Indices into the pool, and their amplitudes."""


class CoupledCluster:
    """The two methods for a pool of your own. An excitation with generator A acts as exp(-i amplitude A)."""

    def __init__(self, hamiltonian: Hamiltonian, pool: Sequence[PauliSum], reference: int) -> None:
        self.pool, self.reference = pool, reference
        self._pool = Pool(ProductSpace(hamiltonian.terms.real_form(-hamiltonian.minimum), reference), pool)

    def uccsd(self) -> Ansatz:
        """One Trotter step of every excitation that the symmetry allows."""
        return self._pool.whole(Watch())[:2]

    def adapt(self, threshold: float) -> Ansatz:
        """Add the excitation of the largest gradient until the error is within the threshold."""
        return self._pool.adapt(threshold, Watch())[:2]

    def compile(self, ansatz: Ansatz, task: Task) -> Circuit:
        """The ansatz in the task's gates and on its edges, by Qiskit's transpiler at its highest level."""
        return compiled(self._pool.circuit(Product.new(*ansatz)), task)
