"""Design: classical data as a quantum state."""

import functools
import math

import numpy as np

from qarena.qcb.algorithms.writing import BIT_ORDER, controlled, on, program, qasm_request
from qarena.qcb.checks.state import State
from qarena.qcb.item import Item, Key, Recipe

INSTANCES = 4

_PUBLISHED: dict[tuple[int, str], list[float]] = {
    (2, "amplitude/0"): [1.5, 0, -2, 3],
    (3, "basis/0"): [0, 0, 0, 0, 0, 1, 0, 1],
    (3, "angle/0"): [0, 2, 4],
}
"""The three data sets of QCircuitBench. Angles are in eighths of pi."""


def encoding(key: Key) -> Item:
    n, kind, rng = key.n, key.variant.partition("/")[0], key.random()
    data = _PUBLISHED.get((n, key.variant))
    if kind == "angle":
        eighths = data or [rng.randrange(1, 8) for _ in range(n)]
        factors = [np.array([math.cos(k * math.pi / 8), math.sin(k * math.pi / 8)]) for k in eighths]
        vector = functools.reduce(np.kron, reversed(factors))
        features = ", ".join(f"x_{qubit} = {k} pi/8" for qubit, k in enumerate(eighths))
        task = f"the features {features} as angles: qubit i must be cos(x_i) |0> + sin(x_i) |1>"
        lines = [on(f"ry({k} * pi / 4)", qubit) for qubit, k in enumerate(eighths)]
    elif kind == "basis":
        members = rng.sample(range(1 << n), rng.randint(2, (1 << n) - 1))
        vector = np.array(data or [index in members for index in range(1 << n)], dtype=float)
        strings = ", ".join(f"{index:0{n}b}" for index in np.flatnonzero(vector))
        task = f"the strings {strings} as the sum of their basis states, with equal positive amplitudes"
        lines = _real_state(vector, n)
    else:
        vector = np.array(data or [rng.choice([-1, 1]) * rng.randint(1, 8) / 2 for _ in range(1 << n)])
        entries = ", ".join(f"{entry:g}" for entry in vector)
        task = (
            f"the vector ({entries}) as amplitudes: once it is normalised, entry k belongs to |k in binary>"
        )
        lines = _real_state(vector, n)
    prompt = (
        f"On {n} qubits that start as zeros, encode {task}. {BIT_ORDER}\n\n"
        f"{qasm_request()} and has no other qubits.\n"
    )
    return Item(key, prompt, program(n, lines), State((vector / np.linalg.norm(vector)).astype(complex)))


def _real_state(vector: np.ndarray, n: int) -> list[str]:
    """Split the weight qubit by qubit from the top; the last rotations also set the signs."""
    lines = []
    for qubit in reversed(range(n)):
        for prefix, halves in enumerate(vector.reshape(-1, 2, 1 << qubit)):
            zero, one = np.linalg.norm(halves, axis=1) if qubit else halves[:, 0]
            if angle := 2 * math.atan2(one, zero):
                controls = {above: prefix >> (above - qubit - 1) & 1 for above in range(qubit + 1, n)}
                lines.append(controlled(f"ry({angle:.10f})", controls, qubit))
    return lines


def _data_sets(_: Key) -> list[str]:
    return [f"{kind}/{index}" for kind in ("basis", "amplitude", "angle") for index in range(INSTANCES)]


ENCODING = Recipe((2, 3), encoding, _data_sets)
