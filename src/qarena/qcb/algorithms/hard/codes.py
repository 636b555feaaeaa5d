"""Drawn stabilizer states and codes: their preparation, encoders and syndrome circuits."""

import itertools
from collections.abc import Sequence
from random import Random

from qarena.qasm.program import Op
from qarena.qcb.algorithms.hard.drawing import (
    Edge,
    allowance,
    connected_graph,
    constrained_item,
    family,
    op,
    steps,
)
from qarena.qcb.algorithms.hard.paulis import Pauli, echelon, reduced
from qarena.qcb.checks.isometry import Isometry
from qarena.qcb.checks.rules import Rules, two_qubit_depth
from qarena.qcb.item import Item, Key

GATES = ("h", "s", "sdg", "x", "y", "z", "cx", "cy", "cz")
SCHEDULES = 40
"""How many random schedules of a syndrome circuit its reference is the best of."""

_NOTATION = "X3 is the Pauli X on qubit 3."


def stabilizer_state(key: Key) -> Item:
    qubits, links, layers, slack = {1: (4, 4, 2, 3.0), 2: (6, 7, 3, 1.3), 3: (12, 17, 5, 1.0)}[key.n]
    rng = key.random()
    coupling = connected_graph(rng, qubits, links)
    planted = _entangling(rng, qubits, [pair for _ in range(layers) for pair in _matching(rng, coupling)], 0)
    problem = (
        f"Starting from all zeros on {qubits} qubits, prepare the state that each of these operators leaves "
        f"unchanged. {_NOTATION}\n{_listing(_stabilizers(planted, qubits, 0))}"
    )
    rules = Rules(qubits, GATES, coupling, depth=allowance(layers, slack))
    return constrained_item(key, problem, planted, Isometry(qubits, [0], steps(planted)), rules)


def encoder(key: Key) -> Item:
    qubits, logical, links, slack = {1: (4, 1, 4, 3.0), 2: (6, 2, 8, 1.75), 3: (10, 2, 16, 1.0)}[key.n]
    planted = _code(key.random(), qubits, logical, links)
    generators = _stabilizers(planted, qubits, logical)
    operators = "\n".join(
        f"logical {letter} of qubit {k}: {reduced(pauli.after(planted), generators)}"
        for k in range(logical)
        for letter, pauli in (("X", Pauli(1 << k, 0)), ("Z", Pauli(0, 1 << k)))
    )
    problem = (
        f"Build an encoder for a stabilizer code on {qubits} qubits. The state to encode starts on "
        f"{'qubit 0' if logical == 1 else 'qubits 0 and 1'}, and the others start as 0. {_NOTATION} Each of "
        f"these generators must leave the output unchanged:\n{_listing(generators)}\nAn X or Z on the input "
        f"must have the effect of its logical operator on the output:\n{operators}"
    )
    rules = Rules(qubits, GATES[:-2], cx=allowance(links, slack))
    return constrained_item(
        key, problem, planted, Isometry(qubits, range(1 << logical), steps(planted)), rules
    )


def syndrome(key: Key) -> Item:
    qubits, logical, links, slack = {1: (5, 2, 6, 3.0), 2: (6, 2, 10, 1.25), 3: (9, 2, 24, 1.0)}[key.n]
    rng = key.random()
    generators = _stabilizers(_code(rng, qubits, logical, links), qubits, logical)
    pairs = [(row, qubit) for row, generator in enumerate(generators) for qubit in generator.letters]
    orders = [_in_layers(rng, pairs) for _ in range(SCHEDULES)]
    reference = min((_extraction(generators, qubits, order) for order in orders), key=two_qubit_depth)
    problem = (
        f"Build the syndrome circuit of a stabilizer code on qubits 0 to {qubits - 1}. Each generator below "
        "has an ancilla, which starts as 0. On every common eigenstate of the generators, the circuit must "
        "flip the ancillas of those with the eigenvalue -1, and do nothing else, not even give a relative "
        "phase. "
        f"{_NOTATION}\n" + "\n".join(f"ancilla {qubits + row}: {each}" for row, each in enumerate(generators))
    )
    width = qubits + len(generators)
    goal = Isometry(width, range(1 << qubits), steps(_extraction(generators, qubits, pairs)))
    rules = Rules(width, GATES, depth=allowance(two_qubit_depth(reference), slack))
    return constrained_item(key, problem, reference, goal, rules)


def _matching(rng: Random, edges: Sequence[Edge]) -> list[Edge]:
    chosen: list[Edge] = []
    for edge in rng.sample(edges, len(edges)):
        if all(set(edge).isdisjoint(other) for other in chosen):
            chosen.append(edge)
    return chosen


def _entangling(rng: Random, qubits: int, pairs: Sequence[Edge], logical: int) -> list[Op]:
    """A CX on each pair, between drawn one-qubit gates. A qubit's first is never on its own eigenstate."""
    gates: list[Op] = []
    used = set(range(logical))

    def scrambled(qubit: int) -> list[Op]:
        return [op(name, qubit) for name in rng.choice(["", "h", "s", "hs", "sh", "hsh"])]

    for pair in pairs:
        control, target = rng.sample(pair, 2)
        gates += scrambled(control) if control in used else [op("h", control)]
        gates += [*(scrambled(target) if target in used else []), op("cx", control, target)]
        used.update(pair)
    return gates + [gate for qubit in range(qubits) for gate in scrambled(qubit)]


def _code(rng: Random, qubits: int, logical: int, links: int) -> list[Op]:
    return _entangling(rng, qubits, rng.sample(connected_graph(rng, qubits, links), links), logical)


def _stabilizers(circuit: Sequence[Op], qubits: int, logical: int) -> list[Pauli]:
    return echelon([Pauli(0, 1 << qubit).after(circuit) for qubit in range(logical, qubits)])


def _listing(paulis: Sequence[Pauli]) -> str:
    return "\n".join(map(str, paulis))


def _in_layers(rng: Random, pairs: Sequence[Edge]) -> list[Edge]:
    """The pairs of a generator and a qubit, as one drawn matching after another."""
    waiting, order = [(~row, qubit) for row, qubit in pairs], []
    while layer := _matching(rng, waiting):
        order += layer
        waiting = [pair for pair in waiting if pair not in layer]
    return [(~row, qubit) for row, qubit in order]


def _extraction(generators: Sequence[Pauli], qubits: int, order: Sequence[Edge]) -> list[Op]:
    """Two generators that pass one another on an odd number of anticommuting letters need a CZ."""
    letters = [generator.letters for generator in generators]
    when = {pair: time for time, pair in enumerate(order)}
    frame = [op("h", qubits + row) for row in range(len(generators))]
    gates = [op(f"c{letters[row][qubit].lower()}", qubits + row, qubit) for row, qubit in order]
    for first, second in itertools.combinations(range(len(generators)), 2):
        clashes = [
            qubit for qubit, letter in letters[first].items() if letters[second].get(qubit, letter) != letter
        ]
        if sum(when[second, qubit] < when[first, qubit] for qubit in clashes) % 2:
            gates.append(op("cz", qubits + first, qubits + second))
    signs = [op("x", qubits + row) for row, generator in enumerate(generators) if generator.is_negative]
    return [*frame, *gates, *frame, *signs]


STABILIZER_STATE, ENCODER, SYNDROME = map(family, (stabilizer_state, encoder, syndrome))
