"""The paper's Eq. 3. The last two axes of every array are agents and metrics."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from qarena.circuits.objectives import OBJECTIVES, Objective

METRICS = ("error", "gates", "depth", "seconds_per_episode")
"""E, G, D and T under the default objective."""
ERROR_FLOOR = 1e-8
# Spreads below these are what an optimiser's stopping point or a sum's rounding leaves.
_TIED_METRICS = np.array([1e-9, 1e-12, 1e-12, 1e-12])
_TIED_SCORES = 1e-6


def objective_of(runs: pd.DataFrame) -> Objective:
    """That of one task's runs."""
    return OBJECTIVES[runs["objective"].iloc[0]]


def metric_names(objective: Objective) -> tuple[str, ...]:
    """The columns that stand for E, G, D and T."""
    return METRICS[0], *objective.ranked, METRICS[-1]


def metrics_of(runs: pd.DataFrame, *, at_threshold: bool) -> np.ndarray:
    """One row for each run. At the threshold, no error counts as lower than it and time does not count."""
    values = runs.reindex(columns=metric_names(objective_of(runs)), fill_value=0.0).to_numpy(
        dtype=float, copy=True
    )
    values[:, 0] = np.maximum(values[:, 0], runs["threshold"] if at_threshold else ERROR_FLOOR)
    if at_threshold:
        values[:, 3] = 0
    return values


def by_agent(runs: pd.DataFrame, *, at_threshold: bool) -> dict[str, np.ndarray]:
    values = metrics_of(runs, at_threshold=at_threshold)
    return {agent: values[(runs["agent"] == agent).to_numpy()] for agent in runs["agent"].unique()}


def means_of(agents: dict[str, np.ndarray]) -> np.ndarray:
    return np.array([values.mean(axis=0) for values in agents.values()])


def score(means: np.ndarray, weights: Sequence[float], values: np.ndarray | None = None) -> np.ndarray:
    """The weighted sum of the metrics, each scaled to [0, 1] over the agents. Lower is better.

    Other `values`, such as single runs', are scored on the scale that `means` set.

    >>> score(np.array([[1e-3, 10, 4, 1], [3e-3, 6, 4, 3]]), (0.5, 0.2, 0.2, 0.1))
    array([0.2, 0.6])
    """
    lowest = means.min(axis=-2, keepdims=True)
    spread = means.max(axis=-2, keepdims=True) - lowest
    scale = np.where(spread > _TIED_METRICS, spread, np.inf)
    return ((means if values is None else values) - lowest) / scale @ np.asarray(weights, dtype=float)


def rank(scores: np.ndarray) -> np.ndarray:
    """1 is best, and equal scores share a rank.

    >>> rank(np.array([0.3, 0.1, 0.3, 0.5]))
    array([2, 1, 2, 4])
    """
    return 1 + np.sum(scores[..., None, :] < scores[..., :, None] - _TIED_SCORES, axis=-1)
