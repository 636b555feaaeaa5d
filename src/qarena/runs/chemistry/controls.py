"""Agents that do not learn, and the playing of an episode."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from scipy.optimize import minimize

from qarena.chemistry.frames import canonical_frame
from qarena.chemistry.molecule import Molecule
from qarena.envs.chemistry.base import ChemistryEnv, Refused, placed
from qarena.envs.chemistry.trajectory import Visit

Policy = Callable[[np.ndarray], np.ndarray]

# A VQE's energies are rough at about 1e-7 hartree, so its differences need longer steps than FCI's.
_BFGS_ON_VQE = {"eps": 1e-3, "gtol": 5e-3, "maxiter": 100}
UNREACHABLE = 1e3
"""The energy that an optimiser is told where atoms collide."""


def control_policy(name: str, space: gym.Space[np.ndarray], seed: int) -> Policy:
    """`random` draws each action uniformly; `compress` always shortens the bond as far as it may."""
    size = gym.spaces.flatdim(space)
    if name == "compress":
        return lambda _: np.full(size, -1.0)
    generator = np.random.default_rng([seed, 1])  # not the stream of an environment with this seed
    return lambda _: generator.uniform(-1, 1, size)


def play(env: gym.Env[np.ndarray, np.ndarray], policy: Policy, observation: np.ndarray) -> int:
    """Finish the episode that a reset began with `observation`, and count its steps."""
    steps, ended = 0, False
    while not ended:
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        steps, ended = steps + 1, terminated or truncated
    return steps


def bfgs_path(env: ChemistryEnv[Any]) -> list[Visit]:
    """Every point that BFGS solves from the environment's start, then the one at which it ends."""
    path = []

    def energy(molecule: Molecule) -> float:
        path.append(env.visit(molecule))
        return path[-1].energy

    final = relax(env.molecule, energy, _BFGS_ON_VQE)
    return [*path, env.visit(final)]


def relax(molecule: Molecule, energy: Callable[[Molecule], float], options: dict[str, float]) -> Molecule:
    """SciPy's BFGS with finite differences, over the coordinates that the canonical frame leaves free."""
    start = np.array(canonical_frame(molecule.coordinates))
    free = np.arange(len(start))[:, None] > np.array([1, 2, 0])

    def moved(values: np.ndarray) -> Molecule:
        points = start.copy()
        points[free] = values
        return placed(molecule, points.tolist())

    def objective(values: np.ndarray) -> float:
        try:
            return energy(moved(values))
        except Refused:
            return UNREACHABLE

    return moved(minimize(objective, start[free], method="BFGS", options=options).x)
