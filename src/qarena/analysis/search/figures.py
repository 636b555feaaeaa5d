"""The figures of circuit search. Each has one panel for each task and noise."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter, ScalarFormatter

from qarena.analysis import plotting
from qarena.analysis.search.ranking import conditions
from qarena.analysis.search.scores import ERROR_FLOOR, objective_of
from qarena.analysis.search.tables import table

_CONTROL_STYLES = {
    "random": {"color": "#777777", "linestyle": ":"},
    "anneal": {"color": "black", "linestyle": "--"},
    "grow": {"color": "#444444", "linestyle": "-."},
}
_COLOURS = [f"tab:{name}" for name in "blue orange green red purple brown pink olive cyan".split()]  # noqa: SIM905


def title_of(task: str, noise: str) -> str:
    return task if noise == "none" else f"{task}, {noise} noise"


def draw_all(root: Path) -> None:
    runs = table(root, "runs")
    styles = _styles(runs["agent"].unique())
    curves = table(root, "curves")
    figures = {
        "sizes": sizes(runs),
        "gates": learning_curves(curves, "gates", "gates at an episode's end", styles),
        "error": learning_curves(curves, "error", "error at an episode's end", styles),
        "ranking": ranking(table(root, "ranking")),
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
    """The paper's Figure 1."""
    figure, panels = _panels(runs, height=3.0)
    for axes, group in panels:
        parts = group.assign(single=group["gates"] - group["cx"]).groupby("agent", sort=False)
        for offset, column, label in (
            (-1, "depth", "depth"),
            (0, "cx", "two-qubit gates"),
            (1, "single", "one-qubit gates"),
        ):
            means = parts[column].mean()
            spread = [means - parts[column].min(), parts[column].max() - means]
            axes.bar(
                np.arange(len(means)) + 0.27 * offset,
                means,
                0.27,
                yerr=spread,
                label=label,
                error_kw={"lw": 0.6},
            )
        axes.set_xticks(range(len(means)), means.index, rotation=60, ha="right", rotation_mode="anchor")
    return _with_legend(figure)


def learning_curves(curves: pd.DataFrame, column: str, label: str, styles: dict[str, dict]) -> Figure:
    figure, panels = _panels(curves)
    for axes, group in panels:
        for agent, runs in group.groupby("agent", sort=False):
            # Budgets in episodes end at different steps, so seeds are averaged twentieth by twentieth.
            twentieth = (20 * runs["steps"] / runs.groupby("seed")["steps"].transform("max")).round()
            mean = runs.groupby(twentieth)[["steps", column]].mean()
            axes.plot(
                mean["steps"], mean[column].clip(lower=ERROR_FLOOR), lw=1.2, label=agent, **styles[agent]
            )
        axes.set(xlabel="steps", ylabel=label, yscale="log" if column == "error" else "linear")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return _with_legend(figure)


def ranking(ranks: pd.DataFrame) -> Figure:
    figure, panels = _panels(ranks)
    for axes, group in panels:
        ordered = group.sort_values("score_at_threshold", ascending=False, kind="stable")
        axes.hlines(
            ordered["agent"], ordered["score_at_threshold_low"], ordered["score_at_threshold_high"], lw=1.2
        )
        axes.plot(ordered["score_at_threshold"], ordered["agent"], "o", markersize=5)
        axes.set(xlabel="score at threshold (lower is better)", xlim=(-0.04, 1.04))
    return figure


def pairwise(chances: pd.DataFrame) -> Figure:
    figure, panels = _panels(chances, height=3.5)
    for axes, group in panels:
        names = group["agent"].unique()
        grid = group.pivot(index="agent", columns="opponent", values="chance_to_beat").loc[names, names]
        image = axes.imshow(grid, cmap="RdBu", vmin=0, vmax=1)
        axes.set_xticks(range(len(names)), names, rotation=60, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        axes.grid(False)
    if len(chances):
        figure.colorbar(
            image, ax=figure.axes, label="chance that the row beats the column", shrink=0.6, aspect=35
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
            axes.plot(*points(own), "o", color=styles[agent]["color"], markersize=4, alpha=0.75, label=agent)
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
    return _with_legend(figure)


def drawing(qasm: str) -> Figure:
    from qiskit import qasm3

    mpl.use("agg")  # Qiskit draws through pyplot
    return qasm3.loads(qasm).draw("mpl", scale=0.55, fold=24, idle_wires=True)


def _within(axes: Axes, value: float) -> bool:
    low, high = axes.get_xlim()
    return low <= value <= high


def _styles(agents: Iterable[str]) -> dict[str, dict]:
    others = [agent for agent in agents if agent not in _CONTROL_STYLES]
    return _CONTROL_STYLES | {
        agent: {"color": _COLOURS[index % len(_COLOURS)], "linestyle": "-" if index < len(_COLOURS) else "-."}
        for index, agent in enumerate(others)
    }


def _panels(
    frame: pd.DataFrame, *, height: float = 2.7
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    groups = list(conditions(frame))
    figure, panels = plotting.panels(len(groups), height=height)
    for axes, (condition, _) in zip(panels, groups, strict=True):
        axes.set_title(title_of(*condition))
    if not groups:
        figure.set_figheight(0.5)
        figure.text(0.5, 0.5, "Nothing to show for these runs.", ha="center")
    return figure, zip(panels, (group for _, group in groups), strict=True)


def _with_legend(figure: Figure) -> Figure:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=int(figure.get_figwidth() / 1.3)
        )
    return figure
