"""The tables of BenchRL-QAS, beside the same from this experiment."""

import pandas as pd

from qarena.analysis.search import quoted

_CRITERIA = {"C": "gates", "D": "depth", "A": "accuracy", "T": "time"}


def paper_winners(winners: pd.DataFrame) -> pd.DataFrame:
    """Its Table 1: for each task and criterion, the best learners there and here."""
    ours = winners[winners["noise"] == "none"].set_index("task")
    rows = []
    for place, task in enumerate(quoted.TABLE_1_TASKS):
        for letter, criterion in _CRITERIA.items() if task in ours.index else ():
            theirs = [agent for agent, ticks in quoted.TABLE_1.items() if letter in ticks[place]]
            rows.append((task, criterion, ", ".join(theirs), ours.loc[task, criterion]))
    return pd.DataFrame(rows, columns=["task", "criterion", "quoted", "ours"])


def paper_noise(noise: pd.DataFrame) -> pd.DataFrame:
    """Its Table 4: each learner's best seed under its noise."""
    theirs = pd.DataFrame(
        (
            (task, agent, *figures)
            for agent, by_task in quoted.TABLE_4.items()
            for task, figures in zip(quoted.TABLE_4_TASKS, by_task, strict=True)
        ),
        columns=["task", "agent", "quoted_error", "quoted_gates", "quoted_depth"],
    )
    ours = noise[noise["noise"] == "paper"].rename(columns=lambda name: name.removeprefix("best_"))
    return ours[["task", "agent", "error", "noiseless_error", "gates", "depth"]].merge(theirs)


def paper_runtime(runtime: pd.DataFrame) -> pd.DataFrame:
    """Its Table 5: the seconds of an episode, there with an A100 and here on the CPU."""
    theirs = pd.DataFrame(
        (
            (task, agent, seconds)
            for agent, by_task in quoted.TABLE_5.items()
            for task, seconds in zip(quoted.TABLE_5_TASKS, by_task, strict=True)
        ),
        columns=["task", "agent", "quoted_seconds_per_episode"],
    )
    return runtime.loc[runtime["noise"] == "none", ["task", "agent", "cpu_seconds_per_episode"]].merge(theirs)
