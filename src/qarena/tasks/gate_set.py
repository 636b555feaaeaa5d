"""The gates that a task allows, each on the qubits where it fits the device."""

import itertools

from qarena.circuits.circuit import NAMES, Gate
from qarena.circuits.definitions import ENTANGLERS, GATES, definitions_of
from qarena.circuits.library import GateLibrary, library_of
from qarena.config.tasks import TaskSettings
from qarena.errors import InputError
from qarena.tasks.problem import Problem

MAX_GATES = 50_000
"""Counting each gate once for each choice of its qubits."""


def library_and_kinds(settings: TaskSettings, problem: Problem) -> tuple[GateLibrary, list[int]]:
    """The task's library, and the kinds of its gate set."""
    if settings.gate_set is None:
        return library_of((), settings.entangler), [NAMES.index(settings.entangler), *problem.one_qubit_gates]
    gates = definitions_of(settings.gate_set)
    for gate in gates:
        if gate.name in ENTANGLERS and gate.name != settings.entangler:
            raise InputError(f"gate_set has {gate.name}, and the device's entangler is {settings.entangler}")
    library = library_of([gate for gate in gates if gate.name not in GATES], settings.entangler)
    return library, [library.kinds[gate.name] for gate in gates]


def allowed_gates(
    library: GateLibrary, kinds: list[int], qubits: int, edges: list[tuple[int, int]]
) -> list[Gate]:
    """The entanglers, then the one-qubit gates qubit by qubit, then the others kind by kind."""
    entangler = NAMES.index(library.entangler)
    gates = [Gate(entangler, *edge) for edge in edges if entangler in kinds]
    gates += [Gate(kind, qubit) for qubit in range(qubits) for kind in kinds if library.qubits[kind] == 1]
    for kind in kinds:
        if library.qubits[kind] > 1 and kind != entangler:
            places = itertools.islice(library.placements(kind, qubits, edges), MAX_GATES + 1)
            gates += [Gate(kind, *place) for place in places]
        if len(gates) > MAX_GATES:
            raise InputError(
                f"gate_set: with {library.definitions[kind].name}, {qubits} qubits have more than the "
                "limit of "
                f"{MAX_GATES:,} actions; take fewer or smaller gates, or a sparser coupling"
            )
    return gates


def check_placed(settings: TaskSettings, library: GateLibrary, gates: list[Gate], qubits: int) -> None:
    """Refuse a named gate that fits nowhere. Of a family, one member is enough."""
    placed = {gate.kind for gate in gates}
    for entry in settings.gate_set or ():
        if placed.isdisjoint(library.kinds[gate.name] for gate in definitions_of([entry])):
            name = getattr(entry, "name", entry)
            raise InputError(
                f"gate_set: {name} fits nowhere on this task's {qubits} qubits and their coupling"
            )
