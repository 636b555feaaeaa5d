"""Tables that describe each agent's runs, and that set them beside the baselines."""

import numpy as np
import pandas as pd

from qarena.analysis.search.quoted import RECORDS
from qarena.analysis.search.ranking import KEY, per_condition

_SIZE = ["error", "noiseless_error", "gates", "cx", "depth"]
_ACCURACIES = ["train_accuracy", "test_accuracy"]


def best_first(circuits: pd.DataFrame) -> pd.DataFrame:
    """As a run picks its circuit: successes by gates, depth and error, then the rest by error."""
    failed = ~circuits["success"].astype(bool)
    order = np.lexsort(
        [circuits["error"], circuits["depth"], circuits["gates"], circuits["error"] * failed, failed]
    )
    return circuits.iloc[order]


def success_table(runs: pd.DataFrame) -> pd.DataFrame:
    groups = runs.groupby(KEY, sort=False)
    # A run that never succeeded counts as later than all, so the median exists only if most did.
    first = runs["first_success"].fillna(np.inf).groupby([runs[key] for key in KEY], sort=False).median()
    means = groups[["gates", "cx", "depth", "late_gates"]].mean()
    frame = pd.DataFrame({"seeds": groups.size(), "success_rate": groups["success"].mean()})
    return frame.assign(steps_to_first_success=first.replace(np.inf, np.nan)).join(means).reset_index()


def noise_table(runs: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 4: each agent's best seed under noise, and its mean."""
    noisy = runs[runs["noise"] != "none"]
    best = best_first(noisy).drop_duplicates(KEY).set_index(KEY)[["seed", *_SIZE]].add_prefix("best_")
    means = noisy.groupby(KEY, sort=False)[_SIZE].mean().add_prefix("mean_")
    return means.join(best)[[*best, *means]].reset_index()


def runtime_table(runs: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 5."""
    groups = runs.groupby(KEY, sort=False)
    return pd.DataFrame(
        {
            "seconds_per_episode": groups["seconds_per_episode"].mean(),
            "steps_per_second": groups["steps"].sum() / groups["seconds"].sum(),
            "device": groups["device"].agg(lambda devices: ", ".join(sorted(set(devices)))),
        }
    ).reset_index()


def every_circuit(runs: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    """The agents' circuits and the baselines', each under its `method`."""
    return pd.concat(
        [runs.rename(columns={"agent": "method"}), *([baselines] if len(baselines) else [])],
        ignore_index=True,
    )


def classifier_table(circuits: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 3."""
    classifiers = circuits.reindex(
        columns=["task", "noise", "method", *_ACCURACIES, "error", "gates", "cx"]
    ).dropna()
    groups = classifiers.groupby(["task", "noise", "method"], sort=False)
    return groups.mean().assign(seeds=groups.size()).reset_index()


def pareto_table(circuits: pd.DataFrame) -> pd.DataFrame:
    """The circuits than which none has both fewer gates and a lower error."""

    def front(group: pd.DataFrame, noise: str) -> pd.DataFrame:
        floored = group.assign(level=group["error"].clip(lower=1e-8).round(9)).sort_values(
            ["gates", "level"], kind="stable"
        )
        improves = floored["level"] < floored["level"].cummin().shift(fill_value=np.inf)
        return floored.loc[improves, ["method", "seed", "gates", "cx", "depth", "error"]]

    return per_condition(circuits, front, ["task", "noise"])


def shortest_table(circuits: pd.DataFrame) -> pd.DataFrame:
    """The best circuit of each task, from circuits that have their `qasm`, beside the published record."""

    def best(group: pd.DataFrame, noise: str) -> pd.DataFrame:
        row = best_first(group).head(1)[["method", "seed", "success", *_SIZE, "qasm"]]
        return row.assign(published=RECORDS.get(group["task"].iloc[0], "") if noise == "none" else "")

    return per_condition(circuits, best, ["task", "noise"])
