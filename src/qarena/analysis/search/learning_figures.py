"""Figures with a row for each task or measure, and a column for each agent, so that no lines cross."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qarena.analysis import plotting
from qarena.analysis.search.quality import MEASURES, RUN
from qarena.analysis.search.ranking import title_of
from qarena.analysis.search.scores import ERROR_FLOOR

_GAP = 0.08


def learning_curves(curves: pd.DataFrame, column: str, label: str, styles: dict[str, dict]) -> Figure:
    """The median over seeds, and a band for their middle half. Each cell spans the task's budget."""
    # Budgets in episodes end at different steps, so seeds are lined up by their share of the budget.
    share = (20 * curves["steps"] / curves.groupby(RUN)["steps"].transform("max")).round() / 20
    points = curves.assign(x=share, value=curves[column].clip(lower=ERROR_FLOOR if column == "error" else 0))
    seeds = points.dropna(subset=["x", "value"]).groupby(["task", "noise", "agent", "x"], sort=False)["value"]
    bands = pd.DataFrame({"y": seeds.median(), "low": seeds.quantile(0.25), "high": seeds.quantile(0.75)})
    budgets = curves.groupby(["task", "noise"])["steps"].max()
    bands = bands.reset_index()
    rows = [
        f"{title_of(*condition)}\n{budgets[condition]:,} steps".replace(", ", "\n")
        for condition in zip(bands["task"], bands["noise"], strict=True)
    ]
    figure, panels = _cells(
        bands.assign(row=rows), styles, f"{label}, from the start to the end of the budget"
    )
    for axes in panels:
        if column == "error":
            axes.set_yscale("log")
            axes.minorticks_off()
        elif column.endswith("quality"):
            axes.set(ylim=(-0.06, 1.06), yticks=[0, 0.5, 1])
        else:
            axes.set_ylim(bottom=0)
    return figure


def profiles(profile: pd.DataFrame, styles: dict[str, dict]) -> Figure:
    """Performance profiles, with the bootstrap's bands."""
    bands = profile.assign(x=profile["quality"], y=profile["share"], row=profile["measure"])
    figure, panels = _cells(bands, styles, "the share of runs above a quality, for qualities from 0 to 1")
    for axes in panels:
        axes.set(ylim=(-0.06, 1.06), yticks=[0, 0.5, 1])
    return figure


def overall(aggregate: pd.DataFrame, styles: dict[str, dict]) -> Figure:
    """Each agent's interquartile mean by each measure, with its interval."""
    measures = [measure for measure in MEASURES if measure in set(aggregate["measure"])]
    order = aggregate.drop_duplicates("agent")
    figure, panels = plotting.panels(len(measures), width=2.9, height=0.9 + 0.23 * len(order))
    most = aggregate["tasks"].max()
    names = [
        plotting.plain(agent if tasks == most else f"{agent} ({tasks} of {most} tasks)")
        for agent, tasks in zip(order["agent"], order["tasks"], strict=True)
    ]
    for axes, measure in zip(panels, measures, strict=True):
        for row in aggregate[aggregate["measure"] == measure].itertuples():
            place, style = order["agent"].tolist().index(row.agent), styles[row.agent]
            axes.hlines(place, row.low, row.high, color=style["color"], lw=7)
            axes.plot(row.iqm, place, "|", color="black", markersize=11)
        axes.set_yticks(range(len(names)), names if axes is panels[0] else [""] * len(names))
        axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="quality (higher is better)")
        axes.set_title(textwrap.fill(f"{measure}: {MEASURES[measure]}", 34), size=9)
    return plotting.or_nothing(figure)


def _cells(bands: pd.DataFrame, styles: dict[str, dict], caption: str) -> tuple[Figure, Iterator[Axes]]:
    """`bands` has `row`, `agent`, `x` from 0 to 1, `y`, `low` and `high`. One axes holds a whole row."""
    agents = [agent for agent in styles if agent in set(bands["agent"])]
    rows = list(bands.groupby("row", sort=False))
    figure, panels = plotting.panels(len(rows), columns=1, width=max(5, 1.3 + 0.8 * len(agents)), height=0.85)
    figure.set_figheight(figure.get_figheight() + 0.7)
    for axes, (name, row) in zip(panels, rows, strict=True):
        control = row[row["agent"] == "random"].sort_values("x")
        for agent, own in row.sort_values("x").groupby("agent"):
            left, colour = agents.index(agent) + _GAP, styles[agent]["color"]
            x = left + (1 - 2 * _GAP) * own["x"]
            axes.plot(left + (1 - 2 * _GAP) * control["x"], control["y"], ":", color="#777777", lw=0.8)
            axes.fill_between(x, own["low"], own["high"], color=colour, alpha=0.3, lw=0)
            axes.plot(x, own["y"], color=colour, lw=1.5, marker="." if len(own) == 1 else "")
        axes.vlines(
            range(1, len(agents)), 0, 1, transform=axes.get_xaxis_transform(), color="#DDDDDD", lw=0.6
        )
        axes.set(xlim=(0, len(agents)), xticks=[])
        axes.set_ylabel(name, rotation=0, ha="right", va="center", size=8)
        axes.tick_params(labelsize=7, length=0)
        axes.grid(False, axis="x")
    if panels:
        names = [plotting.plain(textwrap.fill(agent, 11, break_on_hyphens=False)) for agent in agents]
        panels[0].set_xticks(np.arange(len(agents)) + 0.5, names)
        panels[0].tick_params(axis="x", labeltop=True, labelbottom=False, labelsize=8)
        panels[-1].set_xlabel(f"Each cell: {caption}." + " Dotted: random." * ("random" in agents), size=8)
    return plotting.or_nothing(figure), iter(panels)
