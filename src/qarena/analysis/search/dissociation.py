"""The picture of one ansatz along a dissociation curve."""

from pathlib import Path

import pandas as pd

from qarena.analysis.plotting import panels, plain, save


def plot_curve(points: pd.DataFrame, path: str | Path, *, label: str, threshold: float) -> None:
    """The energies and their errors. `points` is `CurveResult.table()`."""
    points = points.sort_values("position")
    figure, (energy, error) = panels(2, width=4.2, height=3.2)
    position, size = points["position"], points.iloc[0]
    energy.plot(position, points["hartree_fock"], ":", color="grey", label="Hartree-Fock")
    energy.plot(position, points["exact"], color="black", linewidth=1, label="Exact")
    energy.plot(position, points["cost"], "o", color="#0072B2", label="The ansatz")
    energy.set(
        xlabel=plain(label), ylabel="Energy, Ha", title=f"One ansatz: {size['cx']} CX, {size['gates']} gates"
    )
    energy.legend()
    error.plot(position, 1000 * points["error"], "o-", color="#0072B2")
    error.axhline(1000 * threshold, color="black", linewidth=1, linestyle="--", label="Threshold")
    error.set(
        xlabel=plain(label), ylabel="Error, mHa", ylim=(0, 1250 * max(threshold, points["error"].max()))
    )
    error.legend(loc="upper right")
    save(figure, path)
