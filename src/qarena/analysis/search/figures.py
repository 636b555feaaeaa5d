"""The figures of circuit search. Each has one panel for each task and noise."""

from collections.abc import Iterator
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from qarena.analysis import plotting
from qarena.analysis.search.learning_figures import learning_curves, overall, profiles
from qarena.analysis.search.quality import quality_curves
from qarena.analysis.search.ranking import conditions, title_of
from qarena.analysis.search.scores import ERROR_FLOOR, objective_of
from qarena.analysis.search.styles import agent_styles
from qarena.analysis.search.tables import table


def draw_all(root: Path) -> None:
    runs, curves = table(root, "runs"), table(root, "curves")
    styles, scaled = agent_styles(runs["agent"].unique()), quality_curves(runs, curves)
    figures = {
        "overall": overall(table(root, "aggregate"), styles),
        "profile": profiles(table(root, "profile"), styles),
        "learning": learning_curves(scaled, "quality", "the quality of the episodes", styles),
        "anytime": learning_curves(scaled, "best_quality", "the quality of the best circuit so far", styles),
        "gates": learning_curves(curves, "gates", "gates at an episode's end", styles),
        "error": learning_curves(curves, "error", "error at an episode's end", styles),
        "sizes": sizes(runs),
        "ranking": ranking(table(root, "ranking"), styles),
        "pairwise": pairwise(table(root, "pairwise")),
        "pareto": pareto(
            runs, table(root, "baselines"), table(root, "pruned"), table(root, "pareto"), styles
        ),
    }
    for name, figure in figures.items():
        plotting.save(figure, root / f"figures/search_{name}.png")
    for row in table(root, "shortest").itertuples():
        plotting.save(drawing(row.qasm), root / f"figures/circuits/{row.task}/{row.noise}.png")


def sizes(runs: pd.DataFrame) -> Figure:
    """The paper's Figure 1. Misses of the threshold are counted, since they can make circuits look short."""
    figure, panels = _panels(runs, height=3.0)
    for axes, group in panels:
        parts = group.assign(single=group["gates"] - group["cx"]).groupby("agent", sort=False)
        for offset, column, label, grey in (
            (-1, "depth", "depth", "0.25"),
            (0, "cx", "two-qubit gates", "0.55"),
            (1, "single", "one-qubit gates", "0.8"),
        ):
            means = parts[column].mean()
            spread = [means - parts[column].min(), parts[column].max() - means]
            axes.bar(
                np.arange(len(means)) + 0.27 * offset,
                means,
                0.27,
                yerr=spread,
                label=label,
                color=grey,
                error_kw={"lw": 0.6},
            )
        missed = (~group["success"] & (group["noise"] == "none")).groupby(group["agent"], sort=False).sum()
        names = [f"{agent} ({count} missed)" if count else agent for agent, count in missed.items()]
        axes.set_xticks(range(len(names)), names, rotation=60, ha="right", rotation_mode="anchor")
    return plotting.with_legend(figure)


def ranking(ranks: pd.DataFrame, styles: dict[str, dict]) -> Figure:
    figure, panels = _panels(ranks, height=2.3)
    for axes, group in panels:
        for row in group.sort_values("score_at_threshold", ascending=False, kind="stable").itertuples():
            style = styles[row.agent]
            axes.hlines(
                row.agent, row.score_at_threshold_low, row.score_at_threshold_high, style["color"], lw=2
            )
            axes.plot([row.score_at_threshold], [row.agent], markersize=5, **style)
        axes.set(xlabel="score at threshold (lower is better)", xlim=(-0.04, 1.04))
    return figure


def pairwise(pairs: pd.DataFrame) -> Figure:
    figure, panels = _panels(pairs, height=3.5)
    for axes, group in panels:
        names = group["agent"].unique()
        grid = group.pivot(index="agent", columns="opponent", values="chance_to_beat").loc[names, names]
        image = axes.imshow(grid, cmap="RdBu", vmin=0, vmax=1)
        axes.set_xticks(range(len(names)), names, rotation=60, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        axes.grid(False)
    if len(pairs):
        figure.colorbar(
            image, ax=figure.axes, label="probability that the row beats the column", shrink=0.6, aspect=35
        )
    return figure


def pareto(
    runs: pd.DataFrame,
    baselines: pd.DataFrame,
    pruned: pd.DataFrame,
    front: pd.DataFrame,
    styles: dict[str, dict],
) -> Figure:
    figure, panels = _panels(runs)
    markers = {"hardware-efficient": "s", "uccsd": "D", "adapt-vqe": "^"}
    markers |= {"qubit-adapt": "<", "qeb-adapt": ">", "qaoa": "p"}
    if len(baselines):
        baselines = baselines.dropna(subset="gates")
        is_pruned = baselines["method"].str.endswith(" + pruning")
        baselines, pruned = baselines[~is_pruned], pd.concat([pruned, baselines[is_pruned]])
    for axes, group in panels:

        def points(frame: pd.DataFrame, group: pd.DataFrame = group) -> tuple[pd.Series, pd.Series]:
            first = group.iloc[0]
            here = frame[(frame["task"] == first["task"]) & (frame["noise"] == first["noise"])]
            return here[objective_of(group).measure], here["error"].clip(lower=ERROR_FLOOR)

        axes.set_xscale("symlog", linthresh=1, subs=(2, 5))  # first, so that the margins are taken in it
        axes.step(*points(front), where="post", color="#999999", lw=1, label="Pareto front")
        axes.axhline(group["threshold"].iloc[0], color="tab:red", lw=0.8, ls="--", label="threshold")
        for agent, own in group.groupby("agent", sort=False):
            style: dict = {"marker": "o"} | styles[agent]
            axes.plot(*points(own), ls="", markersize=4, alpha=0.8, label=agent, **style)
        axes.plot(
            *points(pruned), "+", color="black", markersize=7, markeredgewidth=0.7, label="after pruning"
        )
        for method, marker in markers.items() if len(baselines) else ():
            chosen = baselines[baselines["method"].str.startswith(method)]
            if len(chosen):
                axes.plot(*points(chosen), marker, color="black", fillstyle="none", label=method)
        axes.set(xlabel=objective_of(group).unit, ylabel="error", yscale="log")
        axes.set_xticks([tick for tick in (1, 2, 5, 10, 20, 50, 200, 1000, 5000) if _within(axes, tick)])
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    return plotting.with_legend(figure)


def drawing(qasm: str) -> Figure:
    from qiskit import qasm3

    mpl.use("agg")  # Qiskit draws through pyplot
    return qasm3.loads(qasm).draw("mpl", scale=0.55, fold=24, idle_wires=True)


def _within(axes: Axes, value: float) -> bool:
    low, high = axes.get_xlim()
    return low <= value <= high


def _panels(
    frame: pd.DataFrame, *, height: float = 2.7
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    groups = list(conditions(frame))
    figure, panels = plotting.panels(len(groups), height=height)
    for axes, (condition, _) in zip(panels, groups, strict=True):
        axes.set_title(title_of(*condition))
    return plotting.or_nothing(figure), zip(panels, (group for _, group in groups), strict=True)
