"""How good a circuit is, on one scale for all tasks: 1 for the best that any run found, and 0 for a miss."""

import numpy as np
import pandas as pd

RUN = ["task", "noise", "agent", "seed"]
MEASURES = {
    "anytime": "the best circuit so far, averaged over the budget",
    "best": "the run's best circuit",
    "policy": "the final policy's median circuit",
}
HEADLINE = "anytime"
"""Every agent has it, and it still tells agents apart where all end with the same circuit."""


def merit(error: np.ndarray, size: np.ndarray, *, threshold: float, noisy: bool) -> np.ndarray:
    """One over the size of a success, or else 0.

    Under noise each gate is paid for in error and few circuits succeed, so it is one over the error.

    >>> merit(np.array([0.1, 0.5]), np.array([4, 2]), threshold=0.2, noisy=False)
    array([0.25, 0.  ])
    >>> merit(np.array([0.1, 0.5]), np.array([4, 2]), threshold=0.2, noisy=True)
    array([5., 2.])
    """
    return 1 / np.maximum(error, threshold) if noisy else (error <= threshold) / np.maximum(size, 1)


def quality_curves(runs: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """`curves` with the `quality` of the episodes, and the `best_quality` so far."""
    rows = curves.merge(_with_record(runs)[[*RUN, "record"]], on=RUN)
    return rows.assign(
        quality=rows["merit"] / rows["record"], best_quality=rows["best_merit"] / rows["record"]
    )


def qualities(runs: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """Each run's `MEASURES`. One that a run did not record is NaN."""
    rows = _with_record(runs)
    anytime = quality_curves(runs, curves).groupby(RUN)["best_quality"].mean().rename("anytime")
    return (
        rows[RUN]
        .join(anytime, on=RUN)
        .assign(best=rows["merit"] / rows["record"], policy=rows["policy_merit"] / rows["record"])
    )


def _with_record(runs: pd.DataFrame) -> pd.DataFrame:
    """A held-out task is left out: its episodes are on other problems."""
    runs = runs[~runs["held_out"]]
    record = runs.groupby(["task", "noise", "instance"])["merit"].transform("max")
    return runs.assign(record=record.where(record > 0, 1.0))
