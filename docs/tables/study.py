"""The reference study."""

from collections.abc import Iterable

import pandas as pd
from cells import Rows, names, published, with_interval

from qarena.analysis.search.aggregate import ALL
from qarena.analysis.search.claims import LEARNERS, POLICY_AGENTS, VALUE_AGENTS
from qarena.analysis.search.learning import has_not_learned, is_improving
from qarena.analysis.search.quality import HEADLINE, MEASURES

_FAMILIES = {"all nine": LEARNERS, "the policy agents": POLICY_AGENTS, "the value agents": VALUE_AGENTS}


def study_ranking() -> Rows:
    means, tests = published("aggregate"), published("comparisons")
    wins = tests[(tests["task"] == ALL) & (tests["measure"] == HEADLINE) & (tests["verdict"] == "better")]
    for row in means[(means["measure"] == HEADLINE) & (means["tasks"] == means["tasks"].max())].itertuples():
        own, beaten = means[means["agent"] == row.agent], wins.loc[wins["agent"] == row.agent, "opponent"]
        cells = {one.measure: with_interval(one.iqm, one.low, one.high) for one in own.itertuples()}
        yield {
            "Rank": "control" if pd.isna(row.rank) else int(row.rank),
            "Agent": f"`{row.agent}`",
            **{f"`{measure}`": cells.get(measure) for measure in MEASURES},
            f"Shown to beat, by `{HEADLINE}`": _agents(beaten),
        }


def study_tasks() -> Rows:
    leaders = published("leaders").query("measure == @HEADLINE and task != @ALL")
    means = published("learning").set_index(["task", "noise", "agent"])[HEADLINE]
    for row in leaders.itertuples():
        yield {
            "Task": _task(row.task, row.noise),
            "Leading learner": f"{_agents(row.leader.split(', '))}, {row.quality:.2f}",
            "No learner is shown to beat": _agents(row.contenders.split(", ")),
            **{
                f"`{control}`": f"{quality:.2f}"
                for control, quality in means[row.task][row.noise]
                .filter(["random", "anneal", "grow"])
                .items()
            },
        }


def study_budgets() -> Rows:
    runs = published("runs").query("agent in @LEARNERS").groupby(["task", "noise"])
    learning = published("learning").query("agent in @LEARNERS").dropna(subset="flat")
    for key, own in learning.groupby(["task", "noise"], sort=False):
        yield {
            "Task": _task(*key),
            "Steps": f"{runs['steps'].max()[key]:,}",
            "A learner's episodes": f"{runs['episodes'].median()[key]:,.0f}",
            "Still improving": _agents(own.loc[is_improving(own), "agent"]),
            "Not yet learning": _agents(own.loc[has_not_learned(own), "agent"]),
        }


def study_claims() -> Rows:
    for row in published("claims").itertuples():
        yield {
            "Claim": row.claim,
            "Measure": f"`{row.measure}`",
            "Verdict": row.verdict,
            "Effect": with_interval(row.effect, row.low, row.high, "+.3f"),
            "Corrected p": f"{row.p_holm:.2g}",
        }


def study_growth() -> Rows:
    for row in published("transfer").sort_values("ratio").itertuples():
        ratio = 1 if row.agent == row.reference else with_interval(row.ratio, row.low, row.high, ".3f")
        yield {
            "Agent": f"`{row.agent}`",
            "Solved": f"{row.solved:.0%}",
            "Problems compared": row.problems,
            "CX, over `greedy`'s": ratio,
        }


def _task(task: str, noise: str) -> str:
    return f"`{task}`" + ", noisy" * (noise != "none")


def _agents(agents: Iterable[str]) -> str:
    """With a whole family of learners under one name."""
    others, families = list(agents), []
    for name, family in _FAMILIES.items():
        if set(family) <= set(others):
            families.append(name)
            others = [agent for agent in others if agent not in family]
    return ", ".join([*families, *map(names, others)])
