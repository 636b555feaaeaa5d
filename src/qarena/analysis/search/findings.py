"""What the tables say, in words."""

import pandas as pd

from qarena.analysis.search.comparisons import FEWEST_SEEDS
from qarena.analysis.search.figures import title_of


def on_seeds(runs: pd.DataFrame, winners: pd.DataFrame) -> str:
    seeds = runs.groupby(["task", "noise", "agent"]).size().min()
    if seeds < FEWEST_SEEDS:
        return (
            f"With {_count(seeds, 'seed')} for an agent, the seeds are too few to separate agents: "
            f"this report names no winner with fewer than {FEWEST_SEEDS}. Read the ranks as anecdotes."
        )
    unclear = _titles(winners[~winners["separated"].astype(bool)])
    if not unclear:
        return f"With {seeds} seeds, the leading learner is separated from every other on each task."
    return (
        f"With {seeds} seeds for an agent, the seeds are too few to separate the leading learner from "
        f"all the others on {_listed(unclear)}, or the learners tie there."
    )


def on_winning_everywhere(winners: pd.DataFrame) -> str:
    question = "Does any agent win everywhere?"
    if winners.empty:
        return f"{question} No learner ran, so none is ranked."
    leaders, named = (
        set.intersection(*(set(filter(None, cell.split(", "))) for cell in winners[column]))
        for column in ("leader", "winner")
    )
    tasks = _count(len(winners), "task")
    if named:
        alone = (
            "and is separated from the other learners on each"
            if winners["separated"].all()
            else "but not always apart from other learners"
        )
        who = _listed(sorted(named))
        return f"{question} Yes, on these {tasks}: {who} leads and beats random on all, {alone}."
    if leaders:
        return (
            f"{question} Not on this evidence. {_listed(sorted(leaders))} leads or shares the lead "
            f"on all {tasks}, but is not shown to beat random on all."
        )
    counts = winners["leader"].str.split(", ").explode().value_counts()
    most = sorted(counts.index[counts == counts.max()])
    return (
        f"{question} No learner leads on all {tasks}. The most leads, shared ones included, are "
        f"{counts.max()}, by {_listed(most)}. A lead that changes between tasks can also be chance."
    )


def on_control(controls: pd.DataFrame, control: str) -> str:
    verdicts = controls.loc[controls["control"] == control, "verdict"]
    if verdicts.empty:
        return f"No learner can be compared with the control {control} in this experiment."
    counts = verdicts.value_counts()
    better, worse = counts.get("better", 0), counts.get("worse", 0)
    return (
        f"Against {control}, with 95% confidence, the learner is better in {better} and worse in {worse} of "
        f"{_count(len(verdicts), 'pair')} of a learner and a task; for the rest these seeds cannot tell."
    )


def _titles(frame: pd.DataFrame) -> list[str]:
    return [
        title_of(*condition).replace(", ", " under ")
        for condition in zip(frame["task"], frame["noise"], strict=True)
    ]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
