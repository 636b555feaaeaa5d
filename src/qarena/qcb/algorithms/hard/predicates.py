"""Oracles for drawn predicates under a budget of Toffolis and ancillas, and bugs planted in such oracles."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np

from qarena.qasm.program import Op
from qarena.qcb.algorithms.boolean import all_of, parity, spells
from qarena.qcb.algorithms.hard.drawing import allowance, connected_graph, constrained_item, family, lines, op
from qarena.qcb.algorithms.hard.reversible import conjunction, decision_tree, width_of
from qarena.qcb.algorithms.writing import program
from qarena.qcb.checks.rules import Rules, count_on
from qarena.qcb.checks.unitary import Action, Unitary
from qarena.qcb.item import Item, Key
from qarena.qcb.scores import Failure
from qarena.qcb.simulate.budget import Budget

GATES = ("x", "cx", "ccx")

Predicate = Callable[[Sequence[Any]], Any]
Clause = list[tuple[int, bool]]
"""Each variable, with the value that satisfies the clause."""


def sat(key: Key) -> Item:
    variables, most_solutions, slack = {1: (4, 5, 3.0), 2: (8, 8, 1.5), 3: (15, 10, 1.1)}[key.n]
    rng, bits = key.random(), _every_input(variables)
    clauses: list[Clause] = []
    table = np.ones(1 << variables, dtype=bool)
    while table.sum() > most_solutions:
        clause = [(variable, rng.random() < 0.5) for variable in sorted(rng.sample(range(variables), 3))]
        if 3 <= (narrowed := table & _satisfied([clause], bits)).sum() < table.sum():
            clauses, table = [*clauses, clause], narrowed
    rng.shuffle(clauses)
    formula = "\n".join(
        " | ".join("!" * (not value) + f"x{name}" for name, value in each) for each in clauses
    )
    meaning = f"every one of these clauses holds, where | is OR and ! is NOT:\n{formula}"
    return _oracle(key, variables, meaning, partial(_satisfied, clauses), decision_tree(table), slack)


def colouring(key: Key) -> Item:
    nodes, count, ancillas, slack = {1: (5, 5, 8, 1.5), 2: (6, 9, 9, 1.2), 3: (8, 14, 8, 1.0)}[key.n]
    edges = connected_graph(key.random(), nodes, count)

    def is_proper(bits: Sequence[Any]) -> Any:
        return all_of(~all_of(~(bits[2 * a + k] ^ bits[2 * b + k]) for k in (0, 1)) for a, b in edges)

    def differ(a: int, b: int, flag: int) -> list[Op]:
        same = [gate for k in (0, 1) for gate in (op("cx", 2 * a + k, 2 * b + k), op("x", 2 * b + k))]
        return [*same, op("ccx", 2 * b, 2 * b + 1, flag), op("x", flag), *reversed(same)]

    free = range(2 * nodes + 1, 2 * nodes + 1 + ancillas)
    reference = conjunction([partial(differ, *edge) for edge in edges], 2 * nodes, free)
    meaning = (
        f"x colours a graph properly. Node v, from 0 to {nodes - 1}, has one of four colours, given by the "
        "qubits 2v and 2v + 1, and the two ends of every edge must differ. The edges are "
        f"{', '.join(f'{a}-{b}' for a, b in edges)}."
    )
    return _oracle(key, 2 * nodes, meaning, is_proper, reference, slack, free.stop)


def arithmetic(key: Key) -> Item:
    bits, slack = {1: (4, 2.0), 2: (6, 1.25), 3: (9, 1.0)}[key.n]
    meaning, table = _residues(key.random(), bits)
    return _oracle(key, bits, meaning, partial(_listed, table), decision_tree(table), slack)


def debugging(key: Key) -> Item:
    bits, bugs = {1: (4, 1), 2: (5, 2), 3: (7, 5)}[key.n]
    rng = key.random()
    meaning, table = _residues(rng, bits)
    goal, right = _goal(bits, partial(_listed, table), meaning), decision_tree(table)
    width = max(width_of(right), bits + 2)
    wrong = right
    while _passes(goal, width, wrong):
        wrong = list(right)
        for place in rng.sample(range(len(right)), bugs):
            qubits = list(right[place].qubits)
            qubits[rng.randrange(len(qubits))] = rng.choice([q for q in range(width) if q not in qubits])
            wrong[place] = op(right[place].name, *qubits)
    problem = (
        f"The program below should {_contract(bits, meaning)}\n\nIt was right until one operand was changed "
        f"in {'one gate' if bugs == 1 else f'each of {bugs} gates'}. Mend it, and give it "
        f"whole.\n\n~~~\n{program(width, lines(wrong))}~~~"
    )
    return constrained_item(key, problem, right, goal, Rules(width, GATES, original=tuple(wrong), edits=bugs))


def _oracle(
    key: Key, bits: int, meaning: str, predicate: Predicate, reference: list[Op], slack: float, width: int = 0
) -> Item:
    width = width or max(width_of(reference), 2 * bits - 1)
    rules = Rules(width, GATES, toffolis=allowance(count_on(3, reference), slack))
    problem = f"Build a circuit to {_contract(bits, meaning)}"
    return constrained_item(key, problem, reference, _goal(bits, predicate, meaning), rules)


def _contract(bits: int, meaning: str) -> str:
    return (
        f"map |x>|y> to |x>|y XOR f(x)>. Bit xk of x is on qubit k, from 0 to {bits - 1}, and y is on qubit "
        f"{bits}. Any further qubits start as 0 and must end as 0. f(x) is 1 exactly if {meaning}"
    )


def _goal(bits: int, predicate: Predicate, label: str) -> Unitary:
    return Unitary(bits + 1, lambda wires: Action([*wires[:-1], wires[-1] ^ predicate(wires[:-1])]), label)


def _passes(goal: Unitary, width: int, gates: list[Op]) -> bool:
    try:
        return goal.verdict(width, gates, Budget()).failure is None
    except Failure:
        return False


def _every_input(bits: int) -> list[np.ndarray]:
    return [np.arange(1 << bits) >> place & 1 == 1 for place in range(bits)]


def _satisfied(clauses: Sequence[Clause], bits: Sequence[Any]) -> Any:
    return all_of(~all_of(bits[variable] ^ value for variable, value in clause) for clause in clauses)


def _listed(table: np.ndarray, bits: Sequence[Any]) -> Any:
    return parity(spells(bits, int(value)) for value in np.flatnonzero(table))


def _residues(rng: Random, bits: int) -> tuple[str, np.ndarray]:
    """A drawn inequality between residues, in words and as a table. A tenth to a half of all x meet it."""
    x = np.arange(1 << bits)
    while True:
        modulus = rng.randrange(len(x) // 2 + 1, 2 * len(x), 2)
        square, linear, constant = (rng.randrange(1, modulus) for _ in range(3))
        bound = rng.randrange(1, modulus // 2)
        table = (square * x * x + linear * x + constant) % modulus < bound
        if 0.1 < table.mean() <= 0.5 and table.sum() > 2:
            inequality = f"({square} x^2 + {linear} x + {constant}) mod {modulus} < {bound}"
            return f"{inequality}, where x is the number whose lowest bit is x0.", table


SAT, COLOURING, ARITHMETIC, DEBUGGING = map(family, (sat, colouring, arithmetic, debugging))
