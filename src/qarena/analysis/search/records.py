"""The picture of `grow`'s CX gates on the large molecules, beside the baselines' and the published ones."""

from pathlib import Path

import numpy as np
import pandas as pd

from qarena.analysis.plotting import panels, save
from qarena.analysis.search.quoted import FEWEST_CX


def plot_records(searches: pd.DataFrame, path: str | Path) -> None:
    """`searches` has a row for each task and seed, as results/published/growth.csv."""
    tasks = searches.groupby("task", sort=False).agg(
        {"cx": "median", "baseline_cx": "first", "qubits": "first"}
    )
    published = [FEWEST_CX.get(task, (np.nan,))[0] for task in tasks.index]
    figure, (axes,) = panels(1, width=7.2, height=3.4)
    rows = np.arange(len(tasks))
    for values, label, marker, colour, shift in (
        (tasks["cx"], "grow, median of the seeds", "o", "#0072B2", -0.22),
        (tasks["baseline_cx"], "The best baseline, pruned", "s", "#E69F00", 0.0),
        (published, "The fewest published (quoted)", "D", "#555555", 0.22),
    ):
        axes.plot(values, rows + shift, marker, color=colour, label=label, markersize=5)
        for value, row in zip(values, rows + shift, strict=True):
            if not np.isnan(value):
                axes.annotate(f"{value:.0f}", (value, row), (5, -2.5), textcoords="offset points", size=7)
    axes.set(xscale="log", xlabel="CX gates at chemical accuracy", ylim=(len(tasks) - 0.4, -0.6))
    axes.set_yticks(rows, [f"{task}, {qubits} qubits" for task, qubits in tasks["qubits"].items()])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="upper right")
    save(figure, path)
