"""The gates that a circuit may hold, as tables for the kernels. A gate's kind is its place in the library."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from qarena.circuits.definitions import (
    ENTANGLERS,
    GATES,
    STANDARD,
    GateDefinition,
    Instruction,
    PauliRotation,
    rotations_of,
    same_gate,
)

PAULI = len(STANDARD)
"""The kind of a step that turns about a Pauli string. Its `first` and `second` mark the X and the Z parts."""

# The columns of a table's row. Row [kind, 0] describes the gate, and the rows after it are its steps.
QUBITS, STEPS, HAS_ANGLE, IS_SINUSOID = range(4)
KIND, FIRST, SECOND, FACTOR, OFFSET = range(5)

_KINDS = {name: kind for kind, name in enumerate(STANDARD)}


class GateLibrary:
    """The built-in gates, then a task's own. With the `entangler` cz, no export holds a CX."""

    def __init__(self, own: Sequence[GateDefinition], entangler: str) -> None:
        self.own, self.entangler = tuple(own), entangler
        self.definitions = (*GATES.values(), *own)
        self.kinds = {gate.name: kind for kind, gate in enumerate(self.definitions)}
        self.instructions = [self._native(gate) for gate in self.definitions]
        self.exports = self._table([map(_instruction_step, steps) for steps in self.instructions])
        """Each gate in standard gates: what is counted, and what noise acts on."""
        self.actions = self._table(list(map(_action, self.definitions)))
        """Each gate as entanglers and Pauli rotations, for the state vector."""
        self.qubits: list[int] = self.exports[:, 0, QUBITS].astype(int).tolist()
        self.has_angle = self.exports[:, 0, HAS_ANGLE].astype(bool)

    def __reduce__(self) -> tuple[Any, ...]:
        return library_of, (self.own, self.entangler)

    def placements(
        self, kind: int, qubits: int, edges: Iterable[tuple[int, int]]
    ) -> Iterator[tuple[int, ...]]:
        """Each choice of qubits on which the gate's export keeps to `edges`. Equivalent orders count once."""
        edges = set(edges)
        if self.entangler == "cz":
            edges |= {(second, first) for first, second in edges}
        links = {step.qubits for step in self.instructions[kind] if len(step.qubits) == 2}
        classes = _equivalent_orders(self.definitions[kind])
        for chosen in itertools.combinations(range(qubits), self.qubits[kind]):
            for orders in classes:
                options = (tuple(chosen[place] for place in order) for order in orders)
                fitting = (on for on in options if all((on[a], on[b]) in edges for a, b in links))
                yield from itertools.islice(fitting, 1)

    def _native(self, gate: GateDefinition) -> list[Instruction]:
        steps = []
        for step in gate.instructions:
            if step.name in ENTANGLERS and step.name != self.entangler and gate.name not in STANDARD:
                hadamard = Instruction("h", step.qubits[1:])
                steps += [hadamard, Instruction(self.entangler, step.qubits), hadamard]
            else:
                steps.append(step)
        return steps

    def _table(self, recipes: list[Iterable[tuple]]) -> np.ndarray:
        lists = [list(steps) for steps in recipes]
        table = np.zeros((len(lists), 1 + max(map(len, lists)), 5))
        for kind, (gate, steps) in enumerate(zip(self.definitions, lists, strict=True)):
            factors = [abs(step[FACTOR]) for step in steps if step[FACTOR]]
            table[kind, 0, :4] = gate.qubits, len(steps), bool(factors), factors == [1]
            table[kind, 1 : 1 + len(steps)] = steps
        return table


def library_of(own: Sequence[GateDefinition] = (), entangler: str = "cx") -> GateLibrary:
    """The library with the gates `own` after the built-in ones. Equal libraries are one object."""
    return _library(tuple(gate.model_dump_json() for gate in own), entangler)


@functools.cache
def _library(own: tuple[str, ...], entangler: str) -> GateLibrary:
    return GateLibrary(list(map(GateDefinition.model_validate_json, own)), entangler)


def _action(gate: GateDefinition) -> Iterator[tuple]:
    if gate.generators:
        yield from (_rotation_step(PauliRotation(*generator)) for generator in gate.generators.items())
        return
    for step in gate.instructions:
        if step.name in ENTANGLERS:
            yield _instruction_step(step)
        else:
            yield from map(_rotation_step, rotations_of(step, gate.qubits))


def _instruction_step(step: Instruction) -> tuple:
    return _KINDS[step.name], *(*step.qubits, -1)[:2], step.factor, step.offset


def _rotation_step(rotation: PauliRotation) -> tuple:
    x, z = (int(rotation.pauli.translate(str.maketrans("IXYZ", bits)), 2) for bits in ("0110", "0011"))
    return PAULI, x, z, rotation.factor, rotation.offset


def _equivalent_orders(gate: GateDefinition) -> list[list[tuple[int, ...]]]:
    """The orders of a gate's qubits, grouped where they differ by the angle's sign at most."""
    classes: list[tuple[np.ndarray, list[tuple[int, ...]]]] = []
    for order in itertools.permutations(range(gate.qubits)):
        forward, backward = gate.unitary(0.7, order), gate.unitary(-0.7, order)
        for unitary, orders in classes:
            if same_gate(unitary, forward) or same_gate(unitary, backward):
                orders.append(order)
                break
        else:
            classes.append((forward, [order]))
    return [orders for _, orders in classes]


BUILT_IN = library_of()
