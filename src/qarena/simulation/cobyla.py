"""The `cobyla` optimiser: the paper's gradient-free protocol, from nlopt."""

import contextlib
from collections.abc import Callable

import nlopt
import numpy as np

from qarena.circuits.library import BUILT_IN, GateLibrary


def minimise(
    error: Callable[[np.ndarray, np.ndarray], float],
    gates: np.ndarray,
    angles: np.ndarray,
    iterations: int,
    library: GateLibrary = BUILT_IN,
) -> float:
    """Optimise `angles` in place in at most `iterations` calls of `error`, and return the lowest error."""
    free = library.has_angle[gates[:, 0]]
    if not free.any():
        return error(gates, angles)
    trial, lowest = angles.copy(), np.inf

    def objective(parameters: np.ndarray, gradient: np.ndarray) -> float:
        nonlocal lowest
        trial[free] = parameters
        value = error(gates, trial)
        if value < lowest:
            lowest, angles[:] = value, trial
        return value

    optimiser = nlopt.opt(nlopt.LN_COBYLA, int(free.sum()))
    optimiser.set_min_objective(objective)
    optimiser.set_maxeval(iterations)
    optimiser.set_initial_step(1.0)  # with the tolerance below, SciPy's defaults, which the paper's code uses
    optimiser.set_xtol_abs(1e-4)
    with contextlib.suppress(nlopt.RoundoffLimited):
        optimiser.optimize(angles[free])
    return lowest
