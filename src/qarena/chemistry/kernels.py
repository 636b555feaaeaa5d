"""The solver's compiled loops.

An excitation is a row (alpha string, beta string) of `excitations`: the determinant that it makes of the
reference. Its gate rotates pairs of amplitudes, which the `determinants.Moves` of the two spins list.
"""

import math
from typing import Any

import numba
import numpy as np


@numba.njit(cache=True)
def add_links(result: np.ndarray, products: np.ndarray, links: np.ndarray, signs: np.ndarray) -> None:
    """For each link (row, pair, source), add block `pair` of products[source] to result[row]."""
    width = result.shape[1]
    for link in range(len(signs)):
        row, offset, sign = result[links[link, 0]], links[link, 1] * width, signs[link]
        block = products[links[link, 2], offset : offset + width]
        for column in range(width):
            row[column] += sign * block[column]


@numba.njit(cache=True)
def run_circuit(
    state: np.ndarray, excitations: np.ndarray, angles: np.ndarray, alpha: Any, beta: Any
) -> None:
    for gate in range(len(angles)):
        cos, sin = math.cos(angles[gate]), math.sin(angles[gate])
        a, b = excitations[gate, 0], excitations[gate, 1]
        for i in range(alpha.start[a], alpha.start[a + 1]):
            row, new_row, row_sin = alpha.source[i], alpha.target[i], alpha.sign[i] * sin
            for j in range(beta.start[b], beta.start[b + 1]):
                source, target, signed = (
                    (row, beta.source[j]),
                    (new_row, beta.target[j]),
                    row_sin * beta.sign[j],
                )
                x, y = state[source], state[target]
                state[source], state[target] = cos * x - signed * y, signed * x + cos * y


@numba.njit(cache=True)
def reverse_pass(
    state: np.ndarray,
    residual: np.ndarray,
    excitations: np.ndarray,
    angles: np.ndarray,
    alpha: Any,
    beta: Any,
    gradient: np.ndarray,
) -> None:
    """Undo the circuit on `state` and on `residual`, (H - E) state, and fill in the energy's `gradient`."""
    for gate in range(len(angles) - 1, -1, -1):
        cos, sin = math.cos(angles[gate]), math.sin(angles[gate])
        a, b = excitations[gate, 0], excitations[gate, 1]
        derivative = 0.0
        for i in range(alpha.start[a], alpha.start[a + 1]):
            row, new_row, row_sign = alpha.source[i], alpha.target[i], alpha.sign[i]
            for j in range(beta.start[b], beta.start[b + 1]):
                source, target, sign = (
                    (row, beta.source[j]),
                    (new_row, beta.target[j]),
                    row_sign * beta.sign[j],
                )
                x, y, u, v = state[source], state[target], residual[source], residual[target]
                derivative += sign * (v * x - u * y)
                signed = sign * sin
                state[source], state[target] = cos * x + signed * y, cos * y - signed * x
                residual[source], residual[target] = cos * u + signed * v, cos * v - signed * u
        gradient[gate] = 2 * derivative


@numba.njit(cache=True, fastmath={"reassoc", "contract"})
def lbfgs_step(
    step: np.ndarray, curvature: np.ndarray, steps: np.ndarray, changes: np.ndarray, count: int
) -> None:
    """Turn `step` from minus the gradient into the L-BFGS step.

    `steps` and `changes` are rings of the last of `count` steps and gradient changes, scaled so that
    each pair's inner product is 1. `curvature` is the first guess at the Hessian's diagonal.
    """
    memory, size = steps.shape
    weights = np.empty(memory)
    for past in range(count - 1, max(count - memory, 0) - 1, -1):
        slot, weight = past % memory, 0.0
        for k in range(size):
            weight += steps[slot, k] * step[k]
        for k in range(size):
            step[k] -= weight * changes[slot, k]
        weights[slot] = weight
    for k in range(size):
        step[k] /= curvature[k]
    for past in range(max(count - memory, 0), count):
        slot = past % memory
        weight = weights[slot]
        for k in range(size):
            weight -= changes[slot, k] * step[k]
        for k in range(size):
            step[k] += weight * steps[slot, k]
