"""Oracles for drawn predicates under a budget of Toffolis and ancillas, and bugs planted in such oracles."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np

from qarena.qasm.ops import Op
from qarena.qcb.algorithms.boolean import all_of, parity, spells
from qarena.qcb.algorithms.hard.drawing import allowance, connected_graph, constrained_item, family, lines, op
from qarena.qcb.algorithms.hard.reversible import (
    coefficients,
    conjunction,
    decision_tree,
    polynomial,
    width_of,
)
from qarena.qcb.algorithms.writing import program
from qarena.qcb.checks.rules import Rules, count_on
from qarena.qcb.checks.unitary import Action, Unitary
from qarena.qcb.item import Item, Key

GATES = ("x", "cx", "ccx")

Predicate = Callable[[Sequence[Any]], Any]
Clause = list[tuple[int, bool]]
"""Each variable, with the value that satisfies the clause."""


def sat(key: Key) -> Item:
    levels = {1: (4, 5, 3.0), 2: (8, 8, 1.5), 3: (15, 10, 1.1), 4: (22, 10, 1.0), 5: (40, 10, 1.0)}
    variables, most_solutions, slack = levels[key.n]
    rng = key.random()

    def drawn() -> Clause:
        return [(variable, rng.random() < 0.5) for variable in sorted(rng.sample(range(variables), 3))]

    solutions = np.arange(0)
    while len(solutions) < 3:
        # Until it has some 3.7 clauses a variable, a large formula has too many solutions to list.
        clauses = [drawn() for _ in range(int(3.7 * variables) if variables > 22 else 0)]
        solutions = _solutions(clauses, variables)
    while len(solutions) > most_solutions:
        holds = _holds(clause := drawn(), solutions)
        if 3 <= holds.sum() < len(solutions):
            clauses, solutions = [*clauses, clause], solutions[holds]
    rng.shuffle(clauses)
    formula = "\n".join(
        " | ".join("!" * (not value) + f"x{name}" for name, value in each) for each in clauses
    )
    meaning = f"every one of these clauses holds, where | is OR and ! is NOT:\n{formula}"
    reference = decision_tree(solutions.tolist(), variables)
    return _oracle(key, variables, meaning, partial(_listed, solutions), reference, slack)


def colouring(key: Key) -> Item:
    levels = {
        1: (5, 5, 8, 1.5),
        2: (6, 9, 9, 1.2),
        3: (8, 14, 8, 1.0),
        4: (11, 20, 9, 1.0),
        5: (11, 30, 11, 1.0),
    }
    nodes, count, ancillas, slack = levels[key.n]
    rng = key.random()
    while not _is_colourable(edges := connected_graph(rng, nodes, count), nodes):
        pass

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
    bits, slack = {1: (4, 4.0), 2: (6, 2.0), 3: (8, 1.25), 4: (10, 1.0), 5: (12, 1.0)}[key.n]
    # A modulus with factors splits the table into small ones.
    meaning, table = _residues(key.random(), bits, prime=key.n == 5)
    reference = polynomial(coefficients(table), bits)
    return _oracle(key, bits, meaning, partial(_listed, np.flatnonzero(table)), reference, slack)


def debugging(key: Key) -> Item:
    bits, bugs = {1: (4, 1), 2: (5, 2), 3: (7, 3), 4: (9, 5), 5: (11, 8)}[key.n]
    rng = key.random()
    monomials = range(1, 1 << (bits + 1) // 2)
    changeable: list[list[int]] = []
    while len(changeable) < bugs:
        meaning, table = _residues(rng, bits)
        rows = [rng.sample(row, len(row)) for row in coefficients(table)]
        changeable = [row for row in rows if any(row) and not set(monomials) <= set(row)]
    right = polynomial(rows, bits)
    # A bug is in a gate and in the one that undoes it, so that no asymmetry gives it away.
    for row in rng.sample(changeable, bugs):
        place = row.index(rng.choice([monomial for monomial in row if monomial]))
        row[place] = rng.choice([monomial for monomial in monomials if monomial not in row])
    wrong, width = polynomial(rows, bits), width_of(right)
    bugs = sum(first != second for first, second in zip(right, wrong, strict=True))
    goal = _goal(bits, partial(_listed, np.flatnonzero(table)), meaning)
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


def _is_colourable(edges: Sequence[tuple[int, int]], nodes: int, colours: tuple[int, ...] = ()) -> bool:
    """With four colours, given those of the first nodes."""
    taken = {colours[low] for low, high in edges if high == len(colours)}
    return len(colours) == nodes or any(
        _is_colourable(edges, nodes, (*colours, colour)) for colour in range(4) if colour not in taken
    )


def _holds(clause: Clause, inputs: np.ndarray) -> np.ndarray:
    mask = sum(1 << variable for variable, _ in clause)
    return inputs & mask != sum((not value) << variable for variable, value in clause)


def _solutions(clauses: Sequence[Clause], variables: int) -> np.ndarray:
    """Every setting of the first variables that breaks no clause, for ever more of them."""
    found = np.zeros(1, dtype=np.int64)
    for variable in range(variables):
        found = np.concatenate([found, found | 1 << variable])
        for clause in clauses:
            if clause[-1][0] == variable:
                found = found[_holds(clause, found)]
    return found


def _listed(ones: np.ndarray, bits: Sequence[Any]) -> Any:
    return parity(spells(bits, int(value)) for value in ones)


def _residues(rng: Random, bits: int, *, prime: bool = False) -> tuple[str, np.ndarray]:
    """A drawn inequality between residues, in words and as a table. A tenth to a half of all x meet it."""
    x = np.arange(1 << bits)
    while True:
        modulus = rng.randrange(len(x) // 2 + 1, 2 * len(x), 2)
        if prime and not all(modulus % np.arange(2, modulus)):
            continue
        square, linear, constant = (rng.randrange(1, modulus) for _ in range(3))
        bound = rng.randrange(1, modulus // 2)
        table = (square * x * x + linear * x + constant) % modulus < bound
        if 0.1 < table.mean() <= 0.5 and table.sum() > 2:
            inequality = f"({square} x^2 + {linear} x + {constant}) mod {modulus} < {bound}"
            return f"{inequality}, where x is the number whose lowest bit is x0.", table


SAT, COLOURING, ARITHMETIC, DEBUGGING = map(family, (sat, colouring, arithmetic, debugging))
