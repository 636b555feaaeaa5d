"""One agent against another: the controls, the chance of a win, and the winners."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from qarena.analysis.search.ranking import KEY, learners, per_condition
from qarena.analysis.search.scores import by_agent, means_of, rank, score
from qarena.config.agents import CONTROLS
from qarena.config.ranking import RankingSettings
from qarena.objectives import DEFAULT_OBJECTIVE, OBJECTIVES

FEWEST_SEEDS = 3
"""Two seeds that happen to agree give an interval of no width, so no verdict rests on fewer."""


def run_scores(runs: pd.DataFrame, weights: Sequence[float]) -> dict[str, np.ndarray]:
    """Each run's `score_at_threshold`, on the scale of all the agents' means."""
    agents = by_agent(runs, at_threshold=True)
    means = means_of(agents)
    return {agent: score(means, weights, values).round(6) for agent, values in agents.items()}


def chance_to_beat(scores: np.ndarray, others: np.ndarray) -> float:
    """The chance that a run scores better than a run of the other agent. A tie counts half."""
    return float(np.mean(np.sign(others - scores[:, None]) + 1) / 2)


def advantage(scores: np.ndarray, others: np.ndarray) -> tuple[float, float, float]:
    """By how much the mean of `scores` is better, with Welch's 95% interval."""
    difference = others.mean() - scores.mean()
    if min(len(scores), len(others)) < 2:
        return difference, math.nan, math.nan
    variances = [sample.var(ddof=1) / len(sample) for sample in (scores, others)]
    if sum(variances) < 1e-20:
        return difference, difference, difference
    freedom = sum(variances) ** 2 / (
        variances[0] ** 2 / (len(scores) - 1) + variances[1] ** 2 / (len(others) - 1)
    )
    margin = special.stdtrit(freedom, 0.975) * math.sqrt(sum(variances))
    return difference, difference - margin, difference + margin


def verdict(scores: np.ndarray, others: np.ndarray) -> str:
    if min(len(scores), len(others)) < FEWEST_SEEDS:
        return "too few seeds"
    _, low, high = advantage(scores, others)
    return "better" if low > 1e-9 else "worse" if high < -1e-9 else "not separated"


def controls_table(runs: pd.DataFrame, settings: RankingSettings) -> pd.DataFrame:
    columns = [
        "agent",
        "control",
        "verdict",
        "advantage",
        "advantage_low",
        "advantage_high",
        "chance_to_beat",
    ]

    def table(group: pd.DataFrame, noise: str) -> pd.DataFrame:
        scores = run_scores(group, settings.weights_for(noise))
        gates = group.groupby("agent")["gates"].mean()
        rows = []
        for agent, control in itertools.product(learners(group)["agent"].unique(), CONTROLS):
            if control in scores:
                pair = scores[agent], scores[control]
                comparison = verdict(*pair), *advantage(*pair), chance_to_beat(*pair)
                rows.append((agent, control, *comparison, gates[agent], gates[control]))
        return pd.DataFrame(rows, columns=[*columns, "gates", "control_gates"])

    return per_condition(runs, table, ["task", "noise", *columns])


def pairwise_table(runs: pd.DataFrame, settings: RankingSettings) -> pd.DataFrame:
    def table(group: pd.DataFrame, noise: str) -> pd.DataFrame:
        scores = run_scores(group, settings.weights_for(noise))
        rows = [(a, b, chance_to_beat(scores[a], scores[b])) for a, b in itertools.permutations(scores, 2)]
        return pd.DataFrame(rows, columns=["agent", "opponent", "chance_to_beat"])

    return per_condition(runs, table, [*KEY, "opponent", "chance_to_beat"])


def winners_table(runs: pd.DataFrame, settings: RankingSettings) -> pd.DataFrame:
    """The paper's Table 1. The `leader` in `score_at_threshold` is the `winner` only if it beats random."""
    columns = ["task", "noise", "gates", "cx", "depth", "accuracy", "time", "leader", "winner", "separated"]
    everyone = dict(iter(runs.groupby(["task", "noise"])))

    def table(group: pd.DataFrame, noise: str) -> pd.DataFrame:
        weights = settings.weights_for(noise)

        def best(weights: Sequence[float], *, objective: str | None = None) -> list[str]:
            """By the score at the threshold; or by the plain score, with the sizes of an `objective`."""
            agents = by_agent(
                group.assign(objective=objective) if objective else group, at_threshold=not objective
            )
            return list(itertools.compress(agents, rank(score(means_of(agents), weights)) == 1))

        error, size, _, time = np.eye(4).tolist()
        row = {
            "accuracy": best(error, objective=DEFAULT_OBJECTIVE),
            "time": best(time, objective=DEFAULT_OBJECTIVE),
        }
        row |= {name: best(size, objective=name) for name, one in OBJECTIVES.items() if one.measure in group}
        row["leader"] = leaders = best(weights)
        scores = run_scores(everyone[group["task"].iloc[0], noise], weights)
        row["winner"] = [
            a for a in leaders if verdict(scores[a], scores.get("random", np.empty(0))) == "better"
        ]
        scores = run_scores(group, weights)
        verdicts = {verdict(scores[leaders[0]], scores[rival]) for rival in scores if rival != leaders[0]}
        return pd.DataFrame([{name: ", ".join(agents) for name, agents in row.items()}]).assign(
            separated=verdicts == {"better"}
        )

    return per_condition(learners(runs), table, columns)
