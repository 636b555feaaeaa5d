"""Hidden functions that keep a prompt's promise and have no further structure to exploit."""

import itertools
from random import Random

import numpy as np

from qarena.qcb.algorithms.writing import controlled, each, gate, on, where
from qarena.qcb.checks.submission import Case, Shortcut

MOST_TABULATED_BITS = 12


def balanced_lines(n: int, rng: Random) -> list[str]:
    """y ^= f(x) for a balanced f: any at all, or on more bits one bit plus products of the others."""
    if n <= MOST_TABULATED_BITS:
        ones = sorted(rng.sample(range(1 << n), 1 << (n - 1)))
        return [controlled("x", {qubit: x >> qubit & 1 for qubit in range(n)}, n) for x in ones]
    others = list(range(n))
    lines = [on("cx", others.pop(rng.randrange(n)), n)]
    while block := others[: rng.randint(2, 3)]:  # of neighbours, which a matrix product state can hold
        lines.append(controlled("x", {qubit: rng.randrange(2) for qubit in block}, n))
        del others[: len(block)]
    return lines


def simon_case(secrets: tuple[str, ...], b: str, rng: Random) -> Case:
    """y ^= f(x), where f scrambles the n - 1 bits that name the pair {x, x ^ s}.

    With two secrets, the qubit above y chooses between them.
    """
    n = len(b)
    network = [
        ({bit: rng.randrange(2) for bit in controls}, target)
        for target, *controls in (rng.sample(range(n - 1), min(3, n - 1)) for _ in range(4 * n))
    ]

    def scramble(wires: list[int]) -> list[str]:
        return [
            controlled("x", {wires[bit]: value for bit, value in controls.items()}, wires[target])
            for controls, target in network
        ]

    exact, on_zeros, y = [], [], list(range(n, 2 * n))
    for choice, s in enumerate(secrets):
        selector = {2 * n: choice} if len(secrets) > 1 else {}
        lowest, *higher = where(s)
        rest = [qubit for qubit in range(n) if qubit != lowest]
        there = [*(on("cx", lowest, qubit) for qubit in higher), *scramble(rest)]
        copy = [controlled("x", {qubit: 1} | selector, y[place]) for place, qubit in enumerate(rest)]
        last = controlled("x", dict.fromkeys(rest[:2], 1) | selector, y[-1])
        exact += [*there, *copy, last, *reversed(there)]
        on_zeros += [*copy, *(controlled("x", {lowest: 1} | selector, y[rest.index(q)]) for q in higher)]
    on_zeros += [*scramble(y), controlled("x", dict.fromkeys(y[:-1][:2], 1), y[-1])]
    offset, width = each("x", [y[qubit] for qubit in where(b)]), 2 * n + len(secrets) - 1
    return Case(
        gate("Oracle", width, exact + offset),
        list(secrets) if len(secrets) > 1 else secrets[0],
        shortcut=Shortcut(gate("Oracle", width, on_zeros + offset), y),
    )


def ternary_simon_lines(s: str, rng: Random) -> list[str]:
    """y ^= f(x) on trits, where f gives each triple {x, x + s, x + 2s} another random value."""
    n, step = len(s), np.array([int(trit) for trit in reversed(s)])
    values = rng.sample(list(itertools.product(range(3), repeat=n - 1)), 3 ** (n - 1))
    lines = []
    firsts = (x for x in itertools.product(range(3), repeat=n) if not x[step.nonzero()[0][0]])
    for first, value in zip(firsts, values, strict=True):
        for x in ((first + times * step) % 3 for times in range(3)):
            controls = {2 * i + bit: int(trit) >> bit & 1 for i, trit in enumerate(x) for bit in (0, 1)}
            lines += [
                controlled("x", controls, 2 * (n + i) + trit - 1) for i, trit in enumerate(value) if trit
            ]
    return lines
