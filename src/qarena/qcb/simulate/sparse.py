"""Only the amplitudes that are not zero: W states, Shor's algorithm, reversible logic on many wires."""

from collections.abc import Sequence

import numpy as np

from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import ZERO, Step, X, is_diagonal, masks

MAX_TERMS = 1 << 20

Terms = tuple[np.ndarray, np.ndarray]
"""Basis states, and their amplitudes."""


def index_type(width: int) -> type:
    return np.int64 if width < 64 else object


def evolve(steps: Sequence[Step], width: int, budget: Budget, start: Terms | None = None) -> Terms | None:
    """The state after `steps`, or None once it is no longer sparse."""
    indices, amplitudes = start or (np.zeros(1, dtype=index_type(width)), np.ones(1, dtype=complex))
    indices, amplitudes = indices.copy(), amplitudes.copy()
    limit, pace = (min(MAX_TERMS, 1 << max(0, width - 3)), 3) if width < 64 else (MAX_TERMS >> 6, 100)
    for step in steps:
        a, b, c, d = step.matrix
        mask, wanted = masks(step.controls)
        target = 1 << step.target
        active = np.flatnonzero(indices & mask == wanted)
        budget.spend(10_000 + pace * len(indices))
        if step.matrix == X:
            indices[active] ^= target
            continue
        ones = indices[active] & target != 0
        if is_diagonal(step.matrix):
            amplitudes[active] *= np.where(ones, d, a)
            continue
        budget.spend(40_000 + 30 * pace * len(active))
        lows, pair = np.unique(indices[active] & ~target, return_inverse=True)
        halves = np.zeros((2, len(lows)), dtype=complex)
        halves[ones.astype(int), pair] = amplitudes[active]
        amplitudes[active] = 0
        indices = np.concatenate([indices, lows, lows | target])
        amplitudes = np.concatenate(
            [amplitudes, a * halves[0] + b * halves[1], c * halves[0] + d * halves[1]]
        )
        kept = np.abs(amplitudes) > ZERO
        indices, amplitudes = indices[kept], amplitudes[kept]
        if len(indices) > limit:
            return None
    return indices, amplitudes
