"""Circuits that never entangle: phase kickback, and the Fourier transform of a basis state."""

from collections.abc import Callable, Sequence

import numpy as np

from qarena.qcb.simulate.steps import ZERO, Step

Sampler = Callable[[int, np.random.Generator], np.ndarray]
"""Draws a number of shots, as an array of bits with a row a shot and a column a wire."""


def sampler(steps: Sequence[Step], width: int) -> Sampler | None:
    """None if a step entangles its wires."""
    states: list[list[complex]] = [[1, 0] for _ in range(width)]
    for (a, b, c, d), target, controls in steps:
        if any(abs(states[wire][value]) < ZERO for wire, value in controls):
            continue
        open_controls = [(wire, value) for wire, value in controls if abs(states[wire][1 - value]) > ZERO]
        zero, one = states[target]
        after = [a * zero + b * one, c * zero + d * one]
        if not open_controls:
            states[target] = after
            continue
        if abs(after[0] * one - after[1] * zero) > ZERO:
            return None
        eigenvalue = after[0] * zero.conjugate() + after[1] * one.conjugate()
        if len(open_controls) > 1 and abs(eigenvalue - 1) > ZERO:
            return None
        wire, value = open_controls[0]
        states[wire][value] *= eigenvalue / abs(eigenvalue)
    probabilities = np.array([abs(one) ** 2 for _, one in states])
    return lambda shots, rng: rng.random((shots, width)) < probabilities
