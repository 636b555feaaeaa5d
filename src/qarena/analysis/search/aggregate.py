"""Agents over all tasks, after Agarwal et al. 2021 (rliable), and against each other on each."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from qarena.analysis.search.quality import MEASURES
from qarena.analysis.search.ranking import conditions, interval, learners
from qarena.analysis.search.scores import rank
from qarena.analysis.search.significance import compare_all

ALL = "all"
"""In the columns `task` and `noise`: over all tasks."""
LEVELS = np.arange(20) / 20


def aggregate_table(qualities: pd.DataFrame, runs: pd.DataFrame, resamples: int) -> pd.DataFrame:
    """Each agent's interquartile mean over all its runs, with a stratified bootstrap's 95% interval.

    A learner is ranked only if it ran on every task.
    """
    columns = ["measure", "agent", "iqm", "low", "high", "tasks", "runs"]
    rows = []
    for measure, agent, tasks in _by_agent(qualities):
        drawn = _resampled(tasks, resamples)
        bounds = [np.nan] * 2 if drawn is None else interval(_iqm(drawn))
        values = np.concatenate(tasks)
        rows.append((measure, agent, _iqm(values), *bounds, len(tasks), len(values)))
    table = pd.DataFrame(rows, columns=columns).assign(rank=pd.NA).astype({"rank": "Int64"})
    is_whole = table["tasks"] == len(list(conditions(qualities)))
    for _, ranked in table[is_whole & table["agent"].isin(learners(runs)["agent"])].groupby("measure"):
        table.loc[ranked.index, "rank"] = rank(-ranked["iqm"].to_numpy())
    return table.sort_values(["measure", "iqm"], ascending=[True, False], kind="stable", ignore_index=True)


def profile_table(qualities: pd.DataFrame, resamples: int) -> pd.DataFrame:
    """The performance profile: the share of an agent's runs whose quality is above each level."""
    rows = []
    for measure, agent, tasks in _by_agent(qualities):
        values, drawn = np.concatenate(tasks), _resampled(tasks, resamples)
        for level in LEVELS:
            above = level + 1e-9
            bounds = [np.nan] * 2 if drawn is None else interval((drawn > above).mean(axis=1))
            rows.append((measure, agent, level, (values > above).mean(), *bounds))
    return pd.DataFrame(rows, columns=["measure", "agent", "quality", "share", "low", "high"])


def comparisons_table(qualities: pd.DataFrame) -> pd.DataFrame:
    """Every agent against every other, by each measure, on each task and over all.

    Holm's correction is over the pairs of one task and measure.
    """
    frames = [compare_all({}).assign(measure="", task="", noise="")]
    groups = list(conditions(qualities))
    for measure in MEASURES:
        for (task, noise), group in [*[((ALL, ALL), qualities)] * (len(groups) > 1), *groups]:
            if len(table := compare_all(by_seed(group, measure))):
                frames.append(table.assign(measure=measure, task=task, noise=noise))
    table, first = pd.concat(frames[1:] or frames, ignore_index=True), ["measure", "task", "noise"]
    return table[[*first, *table.columns.drop(first)]]


def leaders_table(qualities: pd.DataFrame, runs: pd.DataFrame, comparisons: pd.DataFrame) -> pd.DataFrame:
    """By each measure, the learners of the highest mean quality, and the `contenders` that none beats.

    Over all tasks it is the interquartile mean, by which they are ranked.
    """
    rows = []
    own = qualities[qualities["agent"].isin(learners(runs)["agent"])]
    for (measure, task, noise), pairs in comparisons.groupby(["measure", "task", "noise"], sort=False):
        is_overall = task == noise == ALL
        here = own if is_overall else own[(own["task"] == task) & (own["noise"] == noise)]
        compared = here[here["agent"].isin(pairs["agent"])].dropna(subset=measure)
        means = compared.groupby("agent", sort=False)[measure].agg(_iqm if is_overall else "mean")
        if len(means):
            means = means.round(9).sort_values(ascending=False, kind="stable")
            order, leaders = means.index, means.index[means == means.max()]
            beaten = set(pairs.loc[(pairs["verdict"] == "worse") & pairs["opponent"].isin(order), "agent"])
            contenders = ", ".join(agent for agent in order if agent not in beaten)
            verdicts = pairs[pairs["agent"].isin(leaders)].groupby("opponent")["verdict"].unique()
            against = [" or ".join(verdicts.get(control, [])) for control in ("random", "anneal")]
            rows.append((measure, task, noise, ", ".join(leaders), means.max(), contenders, *against))
    columns = ["leader", "quality", "contenders", "against_random", "against_anneal"]
    return pd.DataFrame(rows, columns=["measure", "task", "noise", *columns])


def by_seed(qualities: pd.DataFrame, measure: str) -> dict[str, np.ndarray]:
    """Each agent's [seeds, tasks], of the seeds that it ran on all these tasks."""
    grid = qualities.pivot(index=["agent", "seed"], columns=["task", "noise"], values=measure).dropna()
    agents = [agent for agent in qualities["agent"].unique() if agent in grid.index.get_level_values("agent")]
    return {agent: grid.loc[agent].to_numpy() for agent in agents}


def _iqm(values: np.ndarray) -> np.ndarray:
    return stats.trim_mean(values, 0.25, axis=-1)


def _by_agent(qualities: pd.DataFrame) -> Iterator[tuple[str, str, list[np.ndarray]]]:
    for measure in MEASURES:
        for agent, own in qualities.dropna(subset=measure).groupby("agent", sort=False):
            tasks = own.groupby(["task", "noise"])[measure]
            yield measure, agent, [np.sort(values.to_numpy()) for _, values in tasks]


def _resampled(tasks: list[np.ndarray], resamples: int) -> np.ndarray | None:
    """[resamples, runs]: each task's runs drawn anew from its own. One seed says nothing of the spread."""
    if max(map(len, tasks)) < 2:
        return None
    rng = np.random.default_rng(0)
    return np.hstack([rng.choice(values, (resamples, len(values))) for values in tasks])
