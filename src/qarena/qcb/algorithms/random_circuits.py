"""The random suite: reach the state of a random circuit with the same set of gates."""

import cmath
import itertools
import math
from functools import cache

import numpy as np

from qarena.errors import InputError
from qarena.qcb.algorithms.writing import BIT_ORDER, on, program, qasm_request
from qarena.qcb.checks.state import State
from qarena.qcb.item import Item, Key, Recipe
from qarena.qcb.simulate import dense
from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import H, Matrix, S, Step, X

GATES = {"clifford": ("h", "s", "cx"), "universal": ("h", "s", "t", "cx")}
EXTRA = {"clifford": 0, "universal": 3}
"""Circuits of each length beyond QCircuitBench's 3n, which bring the whole set up to its 120,290 points."""

_MATRICES: dict[str, Matrix] = {"h": H, "s": S, "t": (1, 0, 0, cmath.exp(0.25j * math.pi))}


@cache
def _moves(gates: tuple[str, ...], n: int) -> list[tuple[str, Step]]:
    """Every line that a circuit may have, repeated so that each kind of gate is equally likely."""
    single = [(on(name, q), Step(_MATRICES[name], q)) for name in gates[:-1] for q in range(n)]
    double = [(on("cx", a, b), Step(X, b, ((a, 1),))) for a, b in itertools.permutations(range(n), 2)]
    return single * (n - 1) + double


@cache
def _labels(n: int) -> np.ndarray:
    return np.array([f"|{index:0{n}b}>: " for index in range(1 << n)], dtype=object)


def random_circuit(key: Key) -> Item:
    n, gates = key.n, GATES[key.algorithm]
    length = int(key.variant.partition("/")[0][1:])
    if length > 20 * n:
        raise InputError(f"item {key.id!r}: the length must be l1 to l{20 * n} at this size")
    lines, steps = zip(*key.random().choices(_moves(gates, n), k=length), strict=True)
    state = dense.evolve(steps, n, Budget())
    shown = np.round(state, 4) + 0  # adding 0 turns -0 into 0
    present = np.flatnonzero(shown)
    values, which = np.unique(shown[present], return_inverse=True)
    texts = np.array([f"{value.real:.4f}{value.imag:+.4f}i\n" for value in values.tolist()], dtype=object)
    prompt = (
        f"Starting from all zeros on {n} qubits, prepare the state below, up to a global phase. Use no "
        f"other qubits, and only the gates {', '.join(gates)}. {BIT_ORDER} Amplitudes that are not listed "
        "are 0.\n\n" + "".join((_labels(n)[present] + texts[which]).tolist()) + f"\n{qasm_request()}.\n"
    )
    return Item(key, prompt, program(n, lines), State(state, gates))


def _lengths_and_indices(key: Key) -> list[str]:
    count = 3 * key.n + EXTRA[key.algorithm]
    return [f"l{length}/{index}" for length in range(1, 20 * key.n + 1) for index in range(count)]


RANDOM_CIRCUIT = Recipe(range(2, 13), random_circuit, _lengths_and_indices, r"l[1-9]\d{0,5}/(0|[1-9]\d{0,5})")
