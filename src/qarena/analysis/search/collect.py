"""Many runs' files to two tables, one run at a time so that memory stays small."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from qarena.config.hardware import BACKEND_NOISE
from qarena.errors import InputError
from qarena.objectives import DEFAULT_OBJECTIVE
from qarena.storage.parquet import read_arrow, read_metadata

CURVE_POINTS = 20
_KEY = ["task", "noise", "agent", "seed"]
_CURVES = ("gates", "error", "success", "reward")


def collect(
    expected: Mapping[str, str], *, allow_missing: bool, code: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The runs, their learning curves, and the runs that were left out, from each folder's config hash.

    `code` has each folder's code hash. Without it, an agent's runs on a task need that of the first.
    """
    runs: list[dict] = []
    curves, missing = [], []
    backend_noise: dict[str, dict] = {}
    first_code: dict[tuple, str] = {}
    for name, config_hash in expected.items():
        folder = Path(name)
        try:
            if not (folder / "summary.parquet").exists():
                raise InputError("has not finished")
            (summary,) = read_arrow(folder / "summary.parquet").to_pylist()
            if summary["config_hash"] != config_hash:
                raise InputError("was made with other settings")
            usual = first_code.setdefault(tuple(summary[key] for key in _KEY[:3]), summary["code_hash"])
            if summary["code_hash"] != (code[name] if code else usual):
                raise InputError("was made by other code")
            metadata = read_metadata(folder / "summary.parquet")
            if summary["noise"] == BACKEND_NOISE:
                noise = metadata["noise"]
                if backend_noise.setdefault(summary["task"], noise) != noise:
                    raise InputError("met other noise than the task's first run; the backend must not change")
            curve, late_gates = _curve(folder / "episodes.parquet", summary["steps"])
        except InputError as error:
            missing.append(("/".join(folder.parts[-4:]), str(error)))
            continue
        curves.append(np.column_stack([np.full(len(curve), len(runs)), curve]))
        commit = metadata.get("provenance", {}).get("commit") or ""
        runs.append(summary | {"late_gates": late_gates, "commit": commit})
    if not runs or (missing and not allow_missing):
        listed = "".join(f"\n  {run}: {reason}" for run, reason in missing[:20])
        raise InputError(
            f"{len(missing)} of {len(expected)} runs cannot go into the tables:{listed}\n"
            "Run the workflow again to train them, or report the rest with --config allow_missing=true. "
            "`qarena report` takes runs as they are"
        )

    frame = upgraded(pd.DataFrame(runs))
    points = pd.DataFrame(np.concatenate(curves), columns=["run", "steps", *_CURVES]).astype(
        {"run": int, "steps": int}
    )
    keys = frame[_KEY].iloc[points.pop("run")].reset_index(drop=True)
    return (
        frame,
        pd.concat([keys, points], axis=1),
        pd.DataFrame(missing, columns=["run", "reason"], dtype=str),
    )


def upgraded(runs: pd.DataFrame) -> pd.DataFrame:
    """Runs with the columns that the first release did not write."""
    defaults = {"objective": DEFAULT_OBJECTIVE, "base": runs["agent"], "agent_settings": "{}"}
    filled = {name: runs[name].fillna(value) if name in runs else value for name, value in defaults.items()}
    return runs.assign(**filled, **{name: runs.get(name, np.nan) for name in ("best_step", "cpu_seconds")})


def _curve(file: Path, steps: int) -> tuple[np.ndarray, float]:
    """Means over the episodes of each twentieth of the run, and the median gates of the last fifth."""
    table = read_arrow(file, columns=["total_steps", *_CURVES])
    ends, gates, *others = (column.to_numpy() for column in table.columns)
    bins = (ends - 1) * CURVE_POINTS // steps
    counts = np.bincount(bins, minlength=CURVE_POINTS)
    sums = [np.bincount(bins, values, CURVE_POINTS) / np.maximum(counts, 1) for values in (gates, *others)]
    curve = np.column_stack([np.arange(1, CURVE_POINTS + 1) * steps // CURVE_POINTS, *sums])[counts > 0]
    return curve, float(np.median(gates[len(gates) * 4 // 5 :])) if len(gates) else np.nan
