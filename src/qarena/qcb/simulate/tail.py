"""Reversible logic at a circuit's end, which can as well act on the measured bits."""

from collections.abc import Iterable, Sequence

import numpy as np

from qarena.qcb.simulate.product import Sampler
from qarena.qcb.simulate.steps import Step, X


def split(steps: Sequence[Step], read: Iterable[int]) -> tuple[list[Step], list[Step]]:
    """The steps that must be simulated, and those of the logic after them that reach the wires `read`."""
    head, tail = [], []
    quantum: set[int] = set()
    needed = set(read)
    for step in reversed(steps):
        wires = {step.target, *(wire for wire, _ in step.controls)}
        if step.matrix != X or wires & quantum:
            head.append(step)
            quantum |= wires
        elif step.target in needed:
            tail.append(step)
            needed |= wires
    return head[::-1], tail[::-1]


def followed_by(sampler: Sampler, tail: Sequence[Step]) -> Sampler:
    def draw(shots: int, rng: np.random.Generator) -> np.ndarray:
        bits = sampler(shots, rng).astype(bool)
        for _, target, controls in tail:
            bits[:, target] ^= np.all([bits[:, wire] == value for wire, value in controls], axis=0)
        return bits

    return draw
