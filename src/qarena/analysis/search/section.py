"""The report's section on circuit search."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from qarena.analysis.blocks import Block, Details, Figure, Heading, Listing, Paragraph, Section, Table
from qarena.analysis.search import findings
from qarena.analysis.search.figures import title_of
from qarena.analysis.search.ranking import KEY, conditions, learners
from qarena.analysis.search.scores import objective_of
from qarena.analysis.search.tables import table
from qarena.config.agents import CONTROLS
from qarena.config.ranking import LEAST_FIDELITY


def section(root: Path) -> Section:
    parts = (_findings, _ranking, _transfer, _learning, _circuits, _paper_tables)
    return Section("Circuit search", [block for part in parts for block in part(root)])


def _findings(root: Path) -> Iterator[Block]:
    runs, winners, missing = (table(root, name) for name in ("runs", "winners", "missing"))
    yield Paragraph(
        "Each agent builds circuits within the same budget of optimised circuits (steps). A run's circuit is "
        "its shortest under the task's threshold, or its most accurate if none is. The controls do not "
        "learn: random picks legal gates uniformly, anneal edits whole gate lists, grow follows gradients, "
        "and greedy takes the growth move that promises most for its cost."
    )
    if len(missing):
        yield Paragraph(
            f"{len(missing)} of {len(runs) + len(missing)} runs are missing from this section.", notice=True
        )
        yield Table(missing, "The missing runs.")
    if "commit" in runs and len(commits := runs["commit"].str[:7].replace("", "unknown").value_counts()) > 1:
        listed = ", ".join(f"{commit} ({count})" for commit, count in commits.items())
        yield Paragraph(f"The runs were made at several commits: {listed}.")
    if "fidelity" in runs and len(wrong := runs[runs["success"] & (runs["fidelity"] < LEAST_FIDELITY)]):
        yield Paragraph(f"{len(wrong)} runs have an accurate energy, but not the ground state.", notice=True)
        yield Table(
            wrong.filter([*KEY, "seed", "error", "fidelity", "spin_squared", "electrons"]), "Those runs."
        )
    controls = [name for name in CONTROLS if name in ("random", "anneal", *runs["agent"])]
    yield Paragraph(findings.on_seeds(runs, winners), notice=not winners["separated"].all())
    yield Paragraph(findings.on_winning_everywhere(winners))
    yield Paragraph(" ".join(findings.on_control(table(root, "controls"), control) for control in controls))
    everyone = ", ".join(learners(runs)["agent"].unique())
    shown = winners.replace({everyone: "all tie"}) if "," in everyone else winners
    yield Table(
        shown.replace({"winner": {"": "none"}}),
        "The learners that are best on average in gates, depth, accuracy and time (the paper's Table 1). The "
        "leader has the best score at threshold, and is the winner only if it beats random with a 95% "
        "interval. It is separated if it beats every other learner so too.",
    )


def _ranking(root: Path) -> Iterator[Block]:
    yield Heading("Ranking")
    yield Paragraph(
        "The score is the paper's Eq. 3, scaled over the learners; lower is better. It rewards accuracy "
        "beyond the goal, and lets the clock break ties. The score at threshold does neither, and the "
        "conclusions rest on it. Brackets hold 95% bootstrap intervals over seeds, which are too narrow when "
        "the seeds are few."
    )
    yield _figure(root, "ranking", "Score at threshold, with its interval.")
    ranking = table(root, "ranking").set_index(KEY)
    success = table(root, "success").set_index(KEY)
    shares = table(root, "weights").groupby(KEY)["share"].sum()
    controls = table(root, "controls").set_index(["control", *KEY])["verdict"]
    for condition, runs in conditions(table(root, "runs")):
        index = success.index[success.index.droplevel("agent") == condition]
        ranks = ranking.reindex(index)
        frame = pd.DataFrame({"agent": index.get_level_values("agent")}, index=index)
        for name, digits in (("rank_at_threshold", 0), ("score_at_threshold", 2), ("rank", 0), ("score", 2)):
            frame[name] = [_with_interval(row, name, digits) for _, row in ranks.iterrows()]
        frame["error"] = runs.groupby(KEY)["error"].mean()
        frame = frame.join(success[[*objective_of(runs).ranked, "success_rate", "steps_to_first_success"]])
        frame["weightings_led"] = (
            shares.reindex(index, fill_value=0).map("{:.0%}".format).where(ranks["rank"].notna())
        )
        for control in controls.index.unique("control"):
            frame[f"against_{control}"] = controls[control]
        yield Table(
            frame.loc[ranks.sort_values("score_at_threshold", kind="stable").index],
            f"{title_of(*condition)}: {_budget(runs)} for each agent, "
            f"threshold {runs['threshold'].iloc[0]:g}, fewest {objective_of(runs).unit}, "
            f"means over the seeds {', '.join(map(str, sorted(set(runs['seed']))))}.",
        )
    yield Paragraph(
        "Weightings led shows how the winner moves with the weights: it is the share of the 66 ways to "
        "split the weight over error, gates and depth in tenths under which the agent comes first, with ties "
        "shared."
    )
    if (root / "tables/variants.parquet").exists() and len(variants := table(root, "variants")):
        yield Table(
            variants, "Variants of one agent, with the settings in which they differ: means over seeds."
        )
    yield _figure(
        root, "pairwise", "The chance that one agent's run has a better score at threshold than another's."
    )


def _transfer(root: Path) -> Iterator[Block]:
    if (root / "tables/transfer.parquet").exists() and len(transfer := table(root, "transfer")):
        yield Heading("Growth on unseen problems")
        yield Table(
            transfer,
            "Each final policy gets the same number of optimised circuits on each problem. Solved is its "
            "share of successes. Size is the geometric mean of the objective, over the problems that it and "
            "the reference always solve. The reference is the best greedy rule, and the ratio to its size "
            "has Welch's 95% interval over seeds, for these problems.",
        )
        yield _folded(
            root, "unseen", "Each run on each problem", "The shortest circuit within the threshold."
        )


def _learning(root: Path) -> Iterator[Block]:
    yield Heading("Learning curves")
    caption = "of the episodes' final circuits, averaged over seeds. For anneal, of its current circuit."
    yield _figure(root, "gates", f"Gates {caption}")
    yield _figure(root, "error", f"Error {caption}")


def _circuits(root: Path) -> Iterator[Block]:
    yield Heading("Circuits")
    yield _figure(
        root, "sizes", "The size of each agent's circuit: mean and range over seeds (the paper's Figure 1)."
    )
    yield _figure(
        root,
        "pareto",
        "Error against size for every run and baseline, with errors below 1e-8 drawn at 1e-8. Pruned "
        "circuits count in neither the front nor any ranking. Where a task is drawn from the seed, the "
        "points mix instances.",
    )
    shortest = table(root, "shortest")
    yield Table(shortest.drop(columns="qasm"), "The best circuit of each task. Published figures are quoted.")
    for row in shortest.itertuples():
        caption = (
            f"{title_of(row.task, row.noise)}: {row.gates} gates, error {row.error:.2g}, by {row.method}."
        )
        yield Figure(root / f"figures/circuits/{row.task}/{row.noise}.png", caption)
        yield Details("OpenQASM 3", [Listing(row.qasm)])
    yield _folded(
        root, "baselines", "Baselines", "Fixed and adaptive ansatzes in the task's gates, each also pruned."
    )
    yield _folded(
        root, "pruned", "Pruning", "Each agent's best circuit after dropping the gates that it does not need."
    )


def _paper_tables(root: Path) -> Iterator[Block]:
    yield Heading("The paper's other tables")
    if len(classifier := table(root, "classifier")):
        yield Table(
            classifier, "Classifiers: the share of right signs, averaged over seeds (the paper's Table 3)."
        )
    yield Table(table(root, "quoted"), "Quoted, not measured here. The classifiers' data differs from ours.")
    if len(noise := table(root, "noise")):
        yield Table(
            noise,
            "Under noise: the best seed and the mean, beside the same circuits' noiseless error (Table 4).",
        )
    runtime = table(root, "runtime")
    runtime["condition"] = list(map(title_of, runtime["task"], runtime["noise"]))
    seconds = runtime.pivot_table("seconds_per_episode", "agent", "condition", sort=False).reset_index()
    yield Table(
        seconds, f"Wall-clock seconds an episode, on {' and '.join(runtime['device'].unique())} (Table 5)."
    )
    yield _folded(
        root,
        "controls",
        "Each learner against the controls",
        "The advantage in score, with Welch's interval.",
    )


def _with_interval(row: pd.Series, name: str, digits: int) -> str:
    value, low, high = (row.get(name + suffix) for suffix in ("", "_low", "_high"))
    if pd.isna(value):
        return ""
    return f"{value:.{digits}f}" + ("" if pd.isna(low) else f" [{low:.{digits}f}, {high:.{digits}f}]")


def _budget(runs: pd.DataFrame) -> str:
    unit = "steps" if runs["steps"].nunique() == 1 else "episodes"
    return f"{runs[unit].max():,} {unit}"


def _figure(root: Path, name: str, caption: str) -> Figure:
    return Figure(root / f"figures/search_{name}.png", caption)


def _folded(root: Path, name: str, summary: str, caption: str) -> Details:
    return Details(summary, [Table(table(root, name).dropna(axis="columns", how="all"), caption)])
