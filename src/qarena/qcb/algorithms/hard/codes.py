"""Drawn stabilizer states and codes: their preparation, encoders and syndrome circuits."""

import itertools
from collections.abc import Sequence
from random import Random

from qarena.qasm.ops import Op
from qarena.qcb.algorithms.hard.drawing import (
    Edge,
    allowance,
    connected_graph,
    constrained_item,
    family,
    op,
)
from qarena.qcb.algorithms.hard.paulis import Pauli, echelon, reduced
from qarena.qcb.checks.clifford import Clifford
from qarena.qcb.checks.rules import Rules
from qarena.qcb.item import Item, Key

GATES = ("h", "s", "sdg", "x", "y", "z", "cx", "cy", "cz")

_NOTATION = "X3 is the Pauli X on qubit 3."


def stabilizer_state(key: Key) -> Item:
    levels = {
        1: (4, 4, 2, 3.0),
        2: (6, 7, 3, 1.3),
        3: (12, 17, 5, 1.0),
        4: (16, 26, 8, 1.0),
        5: (36, 72, 16, 1.0),
    }
    qubits, links, layers, slack = levels[key.n]
    rng = key.random()
    coupling = connected_graph(rng, qubits, links)
    planted = _entangling(rng, qubits, _layers(rng, coupling, layers), 0)
    problem = (
        f"Starting from all zeros on {qubits} qubits, prepare the state that each of these operators leaves "
        f"unchanged. {_NOTATION}\n{_listing(_stabilizers(planted, qubits, 0))}"
    )
    rules = Rules(qubits, GATES, coupling, depth=allowance(layers, slack))
    return constrained_item(key, problem, planted, Clifford(qubits, 0, planted, problem), rules)


def encoder(key: Key) -> Item:
    levels = {
        1: (4, 1, 4, 3.0),
        2: (6, 2, 8, 1.75),
        3: (10, 2, 16, 1.0),
        4: (17, 2, 40, 1.0),
        5: (40, 2, 170, 1.0),
    }
    qubits, logical, links, slack = levels[key.n]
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
        f"must have the effect of its logical operator on the encoded state:\n{operators}"
    )
    rules = Rules(qubits, GATES[:-2], cx=allowance(links, slack))
    return constrained_item(key, problem, planted, Clifford(qubits, logical, planted, problem), rules)


def syndrome(key: Key) -> Item:
    levels = {
        1: (4, 1, 5, 2, 3.0),
        2: (6, 2, 8, 3, 1.5),
        3: (8, 2, 11, 3, 1.0),
        4: (11, 4, 17, 6, 1.0),
        5: (32, 14, 64, 14, 1.0),
    }
    qubits, logical, links, layers, slack = levels[key.n]
    rng = key.random()
    coupling = connected_graph(rng, qubits, links)
    planted = _entangling(rng, qubits, _layers(rng, coupling, layers), logical)
    generators = [Pauli(0, 1 << qubit).after(planted) for qubit in range(logical, qubits)]
    copies = tuple(zip(range(logical, qubits), itertools.count(qubits)))
    decoder = [op("sdg" if gate.name == "s" else gate.name, *gate.qubits) for gate in reversed(planted)]
    reference = [*decoder, *(op("cx", *pair) for pair in copies), *planted]
    problem = (
        f"Build the syndrome circuit of a stabilizer code on qubits 0 to {qubits - 1}. Each generator below "
        "has an ancilla, which starts as 0. On every common eigenstate of the generators, the circuit must "
        "flip the ancillas of those with the eigenvalue -1, sign included, and do nothing else, not even "
        f"give a relative phase. {_NOTATION}\n"
        + "\n".join(f"ancilla {qubits + row}: {each}" for row, each in enumerate(generators))
    )
    width = qubits + len(generators)
    rules = Rules(
        width, GATES, coupling + copies if key.n > 2 else None, depth=allowance(2 * layers + 1, slack)
    )
    return constrained_item(key, problem, reference, Clifford(width, qubits, reference, problem), rules)


def _layers(rng: Random, edges: Sequence[Edge], count: int) -> list[Edge]:
    return [pair for _ in range(count) for pair in _matching(rng, edges)]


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


STABILIZER_STATE, ENCODER, SYNDROME = map(family, (stabilizer_state, encoder, syndrome))
