"""Is a circuit QAOA of the asked depth, and were its angles trained?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qarena.qasm.symbolic import Symbolic
from qarena.qcb.checks.state import preparation
from qarena.qcb.checks.submission import Angles, Submission
from qarena.qcb.scores import PASS_FIDELITY, Failure
from qarena.qcb.simulate import dense

TRAINED_SHARE = 0.7
"""Of what the best angles of one layer gain over uniform sampling. Any depth can reach it."""
_NUDGE = 1e-6

Edges = Sequence[Sequence[int]]


def cut(partition: Any, edges: Edges) -> Any:
    """The edges that a partition cuts, or each of an array of them."""
    return sum((partition >> a ^ partition >> b) & 1 for a, b in edges)


def trained_cut(edges: Edges) -> float:
    """The expected cut that counts as trained, from the closed form of Wang et al. 2018 for one layer.

    >>> trained_cut([(0, 1), (1, 2), (2, 3), (0, 3)])  # the best is 3
    2.7
    """
    gamma, beta = np.meshgrid(np.linspace(0, np.pi, 181), np.linspace(0, np.pi / 2, 89))
    cos, gain = np.cos(gamma), 0.0
    for ends in edges:
        first, second = (
            {b if a == end else a for a, b in edges if end in (a, b)} - set(ends) for end in ends
        )
        gain += np.sin(4 * beta) * np.sin(gamma) * (cos ** len(first) + cos ** len(second))
        gain -= (
            np.sin(2 * beta) ** 2
            * cos ** len(first ^ second)
            * (1 - np.cos(2 * gamma) ** len(first & second))
        )
    return round(len(edges) / 2 + TRAINED_SHARE * float(np.max(gain)) / 4, 2)


def require_qaoa(submission: Submission, n: int, edges: Edges, layers: int) -> None:
    """Each input may be any multiple of its layer's angle, and the layers may be built from any gates."""
    names = _in_order_of_use(submission)
    if len(names) != 2 * layers:
        raise Failure(
            "wrong_circuit",
            f"QAOA needs {2 * layers} inputs, a cost angle and a mixer angle for each layer, not "
            f"{len(names)}",
        )
    cuts, at_rest = cut(np.arange(1 << n), edges), dict.fromkeys(names, 0.0)

    def rate(name: str, angles: Angles) -> float:
        """Where all else but the first cost angle is 0, an input acts by its layer's operator alone."""
        state = _state(submission, angles, n)
        change = (_state(submission, {**angles, name: angles[name] + _NUDGE}, n) - state) / _NUDGE
        generated = _sum_of_x(state, n) if names.index(name) % 2 else cuts * state
        return np.linalg.lstsq(np.column_stack([generated, state]), 1j * change)[0][0].real

    first = rate(names[0], at_rest)
    rotated = at_rest | {names[0]: 0.7 / first if abs(first) > 1e-3 else 0.0}
    rates = np.array([rate(name, rotated) for name in names])
    angles = submission.rng.uniform(0.2, 1.2, len(names))
    if np.abs(rates).min() > 1e-3:
        state = _state(submission, dict(zip(names, (angles / rates).tolist(), strict=True)), n)
        if abs(np.vdot(_ideal(cuts, n, angles), state)) ** 2 >= PASS_FIDELITY:
            return
    advice = "after Hadamards, alternate ZZ rotations on all edges and X rotations on all nodes"
    raise Failure("wrong_circuit", f"the circuit is not QAOA on this graph; {advice}")


def _in_order_of_use(submission: Submission) -> list[str]:
    symbols = (p.symbols() for op in submission.unbound_ops for p in op.params if isinstance(p, Symbolic))
    return list(dict.fromkeys(name for names in symbols for name in sorted(names)))


def _state(submission: Submission, angles: Angles, n: int) -> np.ndarray:
    submission.bind(angles)
    gates = preparation(submission.ops)
    if any(qubit >= n for op in gates for qubit in op.qubits):
        raise Failure("wrong_circuit", f"put node i on qubit i, and use no qubit but those {n}")
    return dense.prepared(gates, n, submission.budget)


def _sum_of_x(state: np.ndarray, n: int) -> np.ndarray:
    return np.sum([state[np.arange(1 << n) ^ 1 << qubit] for qubit in range(n)], axis=0)


def _ideal(cuts: np.ndarray, n: int, angles: np.ndarray) -> np.ndarray:
    state = np.full(1 << n, 2 ** (-n / 2), dtype=complex)
    for gamma, beta in angles.reshape(-1, 2):
        state *= np.exp(-1j * gamma * cuts)
        for qubit in range(n):
            state = np.cos(beta) * state - 1j * np.sin(beta) * state[np.arange(1 << n) ^ 1 << qubit]
    return state
