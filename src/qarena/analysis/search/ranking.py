"""The learners' ranking, with its uncertainty and its dependence on the weights."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from qarena.analysis.search.scores import by_agent, means_of, metric_names, objective_of, rank, score
from qarena.config.agents import CONTROLS
from qarena.config.ranking import RankingSettings

KEY = ["task", "noise", "agent"]
RANKING_COLUMNS = [*KEY, "score", "rank", "score_at_threshold", "rank_at_threshold"]


def per_condition(
    runs: pd.DataFrame, table: Callable[[pd.DataFrame, str], pd.DataFrame], columns: Sequence[str]
) -> pd.DataFrame:
    """`table(runs, noise)` for each task and noise, stacked. `columns` come first, and always exist."""
    frames = [table(group, noise).assign(task=task, noise=noise) for (task, noise), group in conditions(runs)]
    frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    return frame.reindex(columns=[*columns, *(column for column in frame if column not in columns)])


def conditions(frame: pd.DataFrame) -> Iterator[tuple[tuple[str, str], pd.DataFrame]]:
    return iter(frame.groupby(["task", "noise"], sort=False))


def learners(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs of agents that are neither controls nor their variants."""
    return runs[~runs["agent"].isin(CONTROLS) & ~runs.get("base", runs["agent"]).isin(CONTROLS)]


def ranking_table(runs: pd.DataFrame, settings: RankingSettings) -> pd.DataFrame:
    def table(group: pd.DataFrame, noise: str) -> pd.DataFrame:
        agents = group.groupby("agent", sort=False)
        frame = (
            agents[[name for name in metric_names(objective_of(group)) if name in group]]
            .mean()
            .assign(seeds=agents.size())
            .reset_index()
        )
        for suffix in ("", "_at_threshold") if group["threshold"].notna().all() else ("",):
            values = by_agent(group, at_threshold=bool(suffix))
            scores = score(means_of(values), settings.weights_for(noise))
            resampled = score(resampled_means(values, settings.resamples), settings.weights_for(noise))
            for name, point, samples in (
                ("score", scores, resampled),
                ("rank", rank(scores), rank(resampled)),
            ):
                # One seed says nothing of the spread.
                low, high = np.where(frame["seeds"] > 1, interval(samples), np.nan)
                frame = frame.assign(
                    **{name + suffix: point, f"{name}{suffix}_low": low, f"{name}{suffix}_high": high}
                )
        return frame.sort_values("rank", kind="stable")

    return per_condition(learners(runs), table, RANKING_COLUMNS)


def weights_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Who leads `score_at_threshold` for each weighting of error, gates and depth, in tenths."""
    grid = [
        (e / 10, g / 10, (10 - e - g) / 10) for e, g in itertools.product(range(11), repeat=2) if e + g <= 10
    ]

    def table(group: pd.DataFrame, noise: str) -> pd.DataFrame:
        values = by_agent(group, at_threshold=True)
        names, means = np.array(list(values)), means_of(values)
        rows = []
        for weights in grid:
            leaders = names[rank(score(means, (*weights, 0))) == 1]
            rows += [(leader, *weights, 1 / len(leaders) / len(grid)) for leader in leaders]
        return pd.DataFrame(rows, columns=["agent", "error_weight", "gates_weight", "depth_weight", "share"])

    return per_condition(learners(runs), table, [*KEY, "share"])


def resampled_means(agents: dict[str, np.ndarray], resamples: int) -> np.ndarray:
    """Each agent's means over its seeds, drawn with replacement. The order of the rows changes nothing."""
    means = []
    for name, values in agents.items():
        draws = np.random.default_rng(list(name.encode())).integers(
            len(values), size=(resamples, len(values))
        )
        means.append(values[np.lexsort(values.T[::-1])][draws].mean(axis=1))
    return np.stack(means, axis=1)


def interval(samples: np.ndarray) -> np.ndarray:
    return np.quantile(samples, [0.025, 0.975], axis=0, method="inverted_cdf")


def title_of(task: str, noise: str) -> str:
    return task if noise == "none" else f"{task}, {noise} noise"
