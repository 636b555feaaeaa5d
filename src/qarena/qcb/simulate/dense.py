"""The full state vector, for any circuit on few wires. Wire 0 is the lowest bit of an index."""

from collections.abc import Sequence

import numba
import numpy as np

from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import Step, masks

MAX_WIDTH = 24


def cost(steps: Sequence[Step], width: int) -> float:
    return (len(steps) + 20) * 2.0**width


def evolve(steps: Sequence[Step], width: int, budget: Budget, state: np.ndarray | None = None) -> np.ndarray:
    """Apply `steps` to `state` in place, or to all zeros."""
    budget.spend(cost(steps, width))
    if state is None:
        state = np.zeros(1 << width, dtype=complex)
        state[0] = 1
    if steps:
        places: dict[Step, int] = {}
        order = np.array([places.setdefault(step, len(places)) for step in steps])
        matrices = np.array([step.matrix for step in places], dtype=complex)
        wiring = np.array([(1 << step.target, *masks(step.controls)) for step in places])
        _apply(state, order, matrices, wiring)
    return state


@numba.njit(cache=True)
def _apply(state: np.ndarray, order: np.ndarray, matrices: np.ndarray, wiring: np.ndarray) -> None:
    for step in order:
        a, b, c, d = matrices[step]
        target, mask, wanted = wiring[step]
        free = (len(state) - 1) & ~(target | mask)
        flips = b == 1 and c == 1
        shifts_phase = a == 1 and b == 0
        index = 0
        while True:
            low = index | wanted
            high = low | target
            if flips:
                state[low], state[high] = state[high], state[low]
            elif shifts_phase:
                state[high] *= d
            else:
                zero, one = state[low], state[high]
                state[low], state[high] = a * zero + b * one, c * zero + d * one
            index = (index - free) & free  # the next subset of the free bits
            if index == 0:
                break
