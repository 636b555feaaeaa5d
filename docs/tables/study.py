"""The reference study, and the first study's growth track."""

from collections.abc import Iterable

import pandas as pd
from cells import Rows, listed, names, published, with_interval

from qarena.analysis.search.aggregate import ALL
from qarena.analysis.search.claims import LEARNERS, POLICY_AGENTS, VALUE_AGENTS
from qarena.analysis.search.learning import has_not_learned, is_improving
from qarena.analysis.search.quality import HEADLINE, MEASURES

_FAMILIES = {"all nine": LEARNERS, "the policy agents": POLICY_AGENTS, "the value agents": VALUE_AGENTS}
_RIVAL_LEARNERS = ("crlqas", "tensorrl", "gqe", "dqas")
_CONTROLS = ("random", "mcts", "anneal-plain", "anneal", "evolve", "grow")
_HARDEST = ("h3-ion", "h2-631g", "lih-tapered", "hf-tapered", "lih6")


def study_ranking() -> Rows:
    means, tests = _study("aggregate"), _study("comparisons")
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
    for key, own in _study("learning").groupby(["task", "noise"], sort=False):
        means = own.set_index("agent")[HEADLINE]
        nine, rivals = (means.filter(agents) for agents in (LEARNERS, _RIVAL_LEARNERS))
        yield {
            "Task": _task(*key),
            "Best of the nine": f"{nine.max():.2f}, `{nine.idxmax()}`",
            "Best learning rival": f"{rivals.max():.2f}, `{rivals.idxmax()}`",
            **{f"`{control}`": f"{quality:.2f}" for control, quality in means.filter(_CONTROLS).items()},
        }


def study_gates() -> Rows:
    gates = _study("runs").query("success").groupby(["task", "agent"])["gates"].median()
    baselines = (
        _study("baselines").dropna(subset="gates").query("success").sort_values("gates", kind="stable")
    )
    for task in _HARDEST:
        learners = gates[task].filter([*LEARNERS, *_RIVAL_LEARNERS])
        baseline = baselines[baselines["task"] == task].iloc[0]
        yield {
            "Task": f"`{task}`",
            "`random`": f"{gates[task]['random']:g}",
            "Best learner": f"{learners.min():g}, `{learners.idxmin()}`",
            "Best baseline": f"{baseline['gates']:g}, {baseline['method']}",
            **{f"`{control}`": f"{gates[task][control]:g}" for control in ("anneal", "evolve", "grow")},
        }


def study_moves() -> Rows:
    means = _study("subsets").query("subset == 'tasks of dqn-fan'").set_index(["agent", "measure"])
    arms = {"anneal": ("anneal-plain", "anneal")}
    arms |= {agent: (agent, f"{agent}-fan") for agent in (*POLICY_AGENTS, *VALUE_AGENTS, "random")}
    for agent, pair in arms.items():
        plain, fan = (means.loc[arm] for arm in pair)
        yield {
            "Agent": f"`{agent}`",
            f"`{HEADLINE}` without fans": with_interval(*plain.loc[HEADLINE, ["iqm", "low", "high"]]),
            "With fans": with_interval(*fan.loc[HEADLINE, ["iqm", "low", "high"]]),
            **{
                f"`{measure}`, without and with": listed([plain["iqm"][measure], fan["iqm"][measure]], ".2f")
                for measure in plain.index.drop(HEADLINE)
            },
        }


def study_budgets() -> Rows:
    runs = _study("runs").query("agent in @LEARNERS").groupby(["task", "noise"])
    learning = (
        _study("learning").query("agent in @LEARNERS or agent in @_RIVAL_LEARNERS").dropna(subset="flat")
    )
    for key, own in learning.groupby(["task", "noise"], sort=False):
        yield {
            "Task": _task(*key),
            "Steps": f"{runs['steps'].max()[key]:,}",
            "Episodes": f"{runs['episodes'].median()[key]:,.0f}",
            "Still improving": _agents(own.loc[is_improving(own), "agent"]),
            "Not yet learning": _agents(own.loc[has_not_learned(own), "agent"]),
        }


def study_claims() -> Rows:
    for row in _study("claims").itertuples():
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


def _study(name: str) -> pd.DataFrame:
    return published(f"standard-2/{name}")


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
