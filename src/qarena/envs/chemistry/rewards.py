"""The rewards. Each sees the path so far, whose last point the agent has just made."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from qarena.envs.chemistry.trajectory import Visit

PENALTY = -1.0
"""For an action that is refused."""
_SCALE = 10.0  # per hartree
_BIN = 0.1


def energy_drop(path: Sequence[Visit], last: bool) -> float:
    """Sums to the episode's whole drop, so it cannot be farmed."""
    return _SCALE * (path[-2].relative_energy - path[-1].relative_energy)


def energy_gradient(path: Sequence[Visit], last: bool) -> float:
    """Equation 2 of "Quantum Environment Is All You Need". One climb and many small descents farm it."""
    if not path[-1].converged:
        return -1.0
    new_best = path[-1].relative_energy < min(visit.relative_energy for visit in path[:-1])
    return math.tanh(energy_drop(path, last)) + 0.5 * new_best - 0.02


def exploration(path: Sequence[Visit], last: bool) -> float:
    """Paid once, at the end: smoothness, coverage and a minimum found, each from 0 to 1."""
    if not last:
        return 0.0
    bends = np.abs(np.diff([visit.relative_energy for visit in path], n=2))
    smoothness = 1 / (1 + _SCALE * bends.sum() / max(len(bends), 1))
    lowest: dict[int, float] = {}
    for visit in path:
        place = round(visit.coordinate / _BIN)
        lowest[place] = min(visit.relative_energy, lowest.get(place, math.inf))
    slopes = np.diff([lowest[place] for place in sorted(lowest)])
    found_minimum = np.any((slopes[:-1] < 0) & (slopes[1:] > 0))
    return float(smoothness + len(lowest) / len(path) + found_minimum)


def barrier(path: Sequence[Visit], last: bool) -> float:
    """Sums to minus the height of the path's top above its start."""
    top = max(visit.relative_energy for visit in path[:-1])
    return _SCALE * min(top - path[-1].relative_energy, 0.0)


def zero(path: Sequence[Visit], last: bool) -> float:
    return 0.0


REWARDS: dict[str, Callable[[Sequence[Visit], bool], float]] = {
    reward.__name__: reward for reward in (barrier, energy_drop, energy_gradient, exploration, zero)
}
