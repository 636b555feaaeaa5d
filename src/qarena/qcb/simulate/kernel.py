"""The compiled loop of `dense`, apart so that only a check that needs Numba waits for it to load."""

import numba
import numpy as np


@numba.njit(cache=True)
def apply(state: np.ndarray, order: np.ndarray, matrices: np.ndarray, wiring: np.ndarray) -> None:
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
