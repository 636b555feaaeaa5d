"""One run's episodes and improvements, reduced to a few points, and what its final policy built."""

from pathlib import Path
from typing import Any

import numpy as np

from qarena.analysis.search.quality import merit
from qarena.circuits.objectives import DEFAULT_OBJECTIVE, OBJECTIVES, Size
from qarena.storage.parquet import read_arrow

CURVE_POINTS = 20
FEWEST_EPISODES = 16
"""Of environments that run side by side, the lucky ones end first. A point waits for this many episodes."""
CURVE_COLUMNS = [
    "steps",
    "gates",
    "error",
    "success",
    "reward",
    "merit",
    "best_error",
    "best_size",
    "best_merit",
]
POLICY_COLUMNS = [f"policy_{name}" for name in ("success_rate", "error", *Size._fields, "merit")]


def curve_of(folder: Path, summary: dict[str, Any]) -> tuple[np.ndarray, float]:
    """`CURVE_COLUMNS` after each twentieth of the run, and the median gates of its last fifth of episodes."""
    steps = np.arange(1, CURVE_POINTS + 1) * summary["steps"] // CURVE_POINTS
    episodes = _circuits(folder / "episodes.parquet", summary, "total_steps", "success", "reward")
    count = len(episodes["error"])
    ends = np.searchsorted(episodes["total_steps"], steps, side="right")
    starts = np.minimum(np.append(0, ends[:-1]), ends - max(1, min(FEWEST_EPISODES, count)))
    means = np.full((CURVE_POINTS, 5), np.nan)
    for point in np.flatnonzero(starts >= 0):
        means[point] = [episodes[name][starts[point] : ends[point]].mean() for name in CURVE_COLUMNS[1:6]]
    late_gates = float(np.median(episodes["gates"][count * 4 // 5 :])) if count else np.nan
    return np.column_stack([steps, means, _best_so_far(folder, summary, steps)]), late_gates


def final_policy(folder: Path, summary: dict[str, Any]) -> dict[str, float]:
    """`POLICY_COLUMNS`: the share of successes, and the median circuit. NaN where no policy was played."""
    if not (file := folder / "final.parquet").exists():
        return dict.fromkeys(POLICY_COLUMNS, np.nan)
    played = _circuits(file, summary, "success")
    order = np.lexsort([played["error"], -played["merit"]])
    median = [float(played[name][order[len(order) // 2]]) for name in ("error", *Size._fields, "merit")]
    return dict(zip(POLICY_COLUMNS, [played["success"].mean(), *median], strict=True))


def merit_of(circuits: dict[str, Any], summary: dict[str, Any]) -> np.ndarray:
    """The merit of circuits on the task of the run that `summary` describes."""
    size = circuits[_measure(summary)]
    return merit(circuits["error"], size, threshold=summary["threshold"], noisy=summary["noise"] != "none")


def _best_so_far(folder: Path, summary: dict[str, Any], steps: np.ndarray) -> np.ndarray:
    best = np.full((len(steps), 3), np.nan)
    if (file := folder / "improvements.parquet").exists():  # version 1 wrote none
        found = _circuits(file, summary, "step")
        if not np.isnan(found["step"]).any():
            latest = np.searchsorted(found["step"], steps, side="right") - 1
            rows = np.column_stack([found[name] for name in ("error", _measure(summary), "merit")])
            best = np.where(latest[:, None] >= 0, rows[latest], [np.nan, np.nan, 0.0])
    return best


def _circuits(file: Path, summary: dict[str, Any], *more: str) -> dict[str, np.ndarray]:
    table = read_arrow(file, columns=list(dict.fromkeys(["error", *Size._fields, *more])))
    columns = {name: table[name].to_numpy() for name in table.column_names}
    return columns | {"merit": merit_of(columns, summary)}


def _measure(summary: dict[str, Any]) -> str:
    return OBJECTIVES[summary.get("objective", DEFAULT_OBJECTIVE)].measure
