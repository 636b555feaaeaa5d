"""The tables of BenchRL-QAS, beside the same from this experiment."""

from typing import Any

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
    theirs = _by_row(quoted.TABLE_4, quoted.TABLE_4_TASKS, ["error", "gates", "depth"])
    ours = noise[noise["noise"] == "paper"].rename(columns=lambda name: name.removeprefix("best_"))
    return ours[["task", "agent", "error", "noiseless_error", "gates", "depth"]].merge(theirs)


def paper_runtime(runtime: pd.DataFrame) -> pd.DataFrame:
    """Its Table 5: the seconds of an episode, there with an A100 and here on the CPU."""
    theirs = _by_row(quoted.TABLE_5, quoted.TABLE_5_TASKS, ["seconds_per_episode"])
    return runtime.loc[runtime["noise"] == "none", ["task", "agent", "cpu_seconds_per_episode"]].merge(theirs)


def _by_row(table: dict[str, Any], tasks: tuple[str, ...], figures: list[str]) -> pd.DataFrame:
    cells = {
        (task, agent): cell for agent, row in table.items() for task, cell in zip(tasks, row, strict=True)
    }
    index = pd.MultiIndex.from_tuples(cells, names=["task", "agent"])
    return pd.DataFrame(cells.values(), index, figures).add_prefix("quoted_").reset_index()
