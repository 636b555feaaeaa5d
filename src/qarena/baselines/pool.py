"""An ansatz as a product of exponentials from a pool: all of them, or those that ADAPT picks."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp

from qarena.baselines.watch import Unfinished, Watch
from qarena.simulation.operators import PauliSum
from qarena.simulation.products import ProductSpace
from qarena.simulation.removal import remove_in_turn, saliency
from qarena.simulation.rotations import SLOT

MAX_ADAPT_STEPS = 1000
SMALLEST_GRADIENT = 1e-5
_ROUND_WORK = 2**29  # rotations times amplitudes times iterations: about a second
_INVERSE_CURVATURE = 0.5  # right for a level splitting of one


class Product(NamedTuple):
    chosen: list[int]
    """Indices into the pool, in the order in which they act."""
    amplitudes: np.ndarray
    inverse_hessian: np.ndarray
    """BFGS's, which the next step starts from."""
    error: float = np.inf

    @classmethod
    def new(cls, chosen: list[int], amplitudes: np.ndarray) -> "Product":
        return cls(chosen, amplitudes, _INVERSE_CURVATURE * np.eye(len(chosen)))

    @property
    def is_full(self) -> bool:
        """Whether ADAPT may add no more."""
        return len(self.chosen) >= MAX_ADAPT_STEPS

    @property
    def progress(self) -> str:
        return f"{len(self.chosen)} operators, error {self.error:.2g}"

    def longer(self, index: int) -> "Product":
        matrix = np.pad(self.inverse_hessian, (0, 1))
        matrix[-1, -1] = _INVERSE_CURVATURE
        return Product([*self.chosen, index], np.append(self.amplitudes, 0.0), matrix)

    def only(self, kept: np.ndarray) -> "Product":
        matrix = np.ascontiguousarray(self.inverse_hessian[np.ix_(kept, kept)])
        return Product(np.array(self.chosen)[kept].tolist(), self.amplitudes[kept], matrix)


class Pool:
    """A generator A acts as exp(-i amplitude A)."""

    def __init__(self, space: ProductSpace, generators: Sequence[PauliSum]) -> None:
        self.space, self.generators = space, generators
        self._rotations = space.rotations(generators)

    def whole(self, watch: Watch) -> Product:
        """Each generator once, but for those that the operator's symmetry forbids."""
        chosen = np.unique(self._rotations.rotations[:, SLOT]).tolist()
        return self.optimised(Product.new(chosen, np.zeros(len(chosen))), watch)

    def adapt(self, threshold: float, watch: Watch, *, candidates: int = 1) -> Product:
        """Add generators until the threshold is met, all gradients vanish or the product is full.

        Of the `candidates` with the largest gradients, it is the one that lowers the error most.
        """
        product = self.optimised(Product.new([], np.zeros(0)), watch)
        while product.error > threshold and not product.is_full:
            rotations = self._rotations.of(product.chosen)
            gradients = abs(
                self.space.gradients(rotations, product.amplitudes, self._rotations, len(self.generators))
            )
            # Rounded, so that symmetric generators tie, and the first of them is taken.
            steepest = np.argsort(-gradients.round(7), kind="stable")[:candidates]
            trials = [
                self.optimised(product.longer(index), watch, iterations=10)
                for index in steepest[gradients[steepest] >= SMALLEST_GRADIENT].tolist()
            ]
            if not trials:
                break
            product = self.optimised(min(trials, key=lambda trial: round(trial.error, 9)), watch)
        return product

    def pruned(self, product: Product, allowed: float, watch: Watch) -> Product:
        """Without each exponential that the `allowed` error can spare, or as far as the time permits."""

        def attempt(latest: Product, kept: np.ndarray) -> Product | None:
            trial = self.optimised(latest.only(kept), watch, iterations=30)
            return trial if trial.error <= allowed else None

        order = np.argsort(saliency(product.amplitudes, product.inverse_hessian).round(9), kind="stable")
        with contextlib.suppress(Unfinished):
            for shorter in remove_in_turn(product, len(order), order[:, None].tolist(), attempt):
                product = shorter
        return product

    def optimised(self, product: Product, watch: Watch, *, iterations: int = 1000) -> Product:
        """At the nearest minimum. The product's arrays change in place."""
        rotations = self._rotations.of(product.chosen)
        # The watch is read between rounds. Their length depends on the size alone, and so does the result.
        length = int(np.clip(_ROUND_WORK // max(1, len(rotations.rotations) * self.space.size), 2, 10))
        for _ in range(0, iterations, length):
            before = product.error
            error = self.space.descend(rotations, product.amplitudes, product.inverse_hessian, length)
            product = product._replace(error=error)
            watch.check(product.progress)
            if before - error < 1e-11 + 1e-6 * error:
                break
        return product

    def circuit(self, product: Product) -> QuantumCircuit:
        """The reference state, and then the product."""
        circuit = QuantumCircuit(self.space.qubits)
        for qubit in range(self.space.qubits):
            if self.space.reference >> qubit & 1:
                circuit.x(qubit)
        for index, amplitude in zip(product.chosen, product.amplitudes.tolist(), strict=True):
            self._append(circuit, index, amplitude)
        return circuit

    def _append(self, circuit: QuantumCircuit, index: int, amplitude: float) -> None:
        generator = SparsePauliOp(self.generators[index].labels, self.generators[index].coefficients)
        circuit.append(PauliEvolutionGate(generator, amplitude), circuit.qubits)
