"""The pools of qubit-ADAPT (Tang et al. 2021) and QEB-ADAPT (Yordanov et al. 2021)."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from qiskit import QuantumCircuit

from qarena.baselines.pool import Pool
from qarena.circuits.circuit import Circuit, Gate, as_array
from qarena.circuits.library import BUILT_IN
from qarena.simulation.operators import PauliSum
from qarena.simulation.products import ProductSpace


class QubitExcitations(Pool):
    """Every single and double qubit excitation, between any orbitals. They cost 2 and 13 CX."""

    def __init__(self, space: ProductSpace) -> None:
        single, double = BUILT_IN.kinds["givens"], BUILT_IN.kinds["double-excitation"]
        self._gates = [Gate(single, *pair) for pair in _flippable(space, 2)]
        for a, b, c, d in _flippable(space, 4):
            self._gates += [Gate(double, a, b, c, d), Gate(double, a, c, b, d), Gate(double, a, d, b, c)]
        super().__init__(space, [_generator(gate, space.qubits) for gate in self._gates])

    def _append(self, circuit: QuantumCircuit, index: int, amplitude: float) -> None:
        gate = Circuit(self.space.qubits, as_array([self._gates[index]]), np.array([2 * amplitude]))
        circuit.compose(gate.to_qiskit(), inplace=True)


def xy_strings(space: ProductSpace) -> Pool:
    """Every string of two or four X and Y with an odd number of Y. They cost 2 and 6 CX."""
    labels = (
        _placed(letters, qubits, space.qubits)
        for weight in (2, 4)
        for qubits in _flippable(space, weight)
        for letters in itertools.product("XY", repeat=weight)
        if letters.count("Y") % 2
    )
    return strings(space, labels)


def strings(space: ProductSpace, labels: Iterable[str]) -> Pool:
    """Each of these Pauli strings by itself."""
    return Pool(space, [PauliSum((label,), np.ones(1)) for label in dict.fromkeys(labels)])


def _flippable(space: ProductSpace, count: int) -> Iterator[tuple[int, ...]]:
    return filter(space.holds, itertools.combinations(range(space.qubits), count))


def _generator(gate: Gate, size: int) -> PauliSum:
    weights = BUILT_IN.definitions[gate.kind].generators
    labels = tuple(_placed(label[::-1], gate.qubits, size) for label in weights)
    return PauliSum(labels, np.array(list(weights.values())))


def _placed(letters: Sequence[str], qubits: Sequence[int], size: int) -> str:
    label = ["I"] * size
    for qubit, letter in zip(qubits, letters, strict=True):
        label[-1 - qubit] = letter
    return "".join(label)
