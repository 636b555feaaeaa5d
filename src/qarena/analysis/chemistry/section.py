"""The chemistry section of the report."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from qarena.analysis.blocks import Block, Details, Figure, Heading, Paragraph, Section, Table
from qarena.analysis.chemistry.tables import read_labelled

_ERRORS = {
    "bond_length": "the final bond's distance from the exact minimum",
    "energy": "the final energy above the exact minimum",
    "relative_energy": "how far the binding energy falls short of the best diatomic's (below zero is better)",
    "top_energy": "the path's highest energy above the exact saddle",
}
_CAPTIONS = {
    "bond_length": "The energy curve with a policy's path on it, and the agents after and during training.",
    "energy": "The descent from a perturbed start, progress in training, and the shape reached.",
    "relative_energy": "Progress in training, and the structures built.",
    "top_energy": "The reaction profile, and progress in training. Only a path's top is rewarded.",
}


def finding(root: Path) -> str:
    """One sentence for the top of the report."""
    scores = read_labelled(root / "tables" / "chemistry.parquet")
    counts = (
        scores[scores["steps"] > 0]
        .groupby(["experiment", "label"], sort=False)["success"]
        .agg(["sum", "size"])
    )
    listed = "; ".join(
        f"{label} in the experiment {name}, with {won} of {runs} seeds"
        for (name, label), won, runs in counts[counts["sum"] > 0].itertuples()
    )
    if not listed:
        return "Chemistry: no policy ends within its tolerance."
    return f"Chemistry: these policies end within their tolerance, and no others: {listed}."


def section(root: Path) -> Section:
    scores = read_labelled(root / "tables" / "chemistry.parquet")
    quartiles = read_labelled(root / "tables" / "chemistry_quartiles.parquet")
    blocks: list[Block] = [
        Paragraph(
            "Every energy that these agents saw is a VQE, solved for the geometry that they made. After "
            "training, each deterministic policy plays new episodes, whose results are scored against exact "
            "diagonalisation (FCI). A seed succeeds if all of them are within the tolerance. The agents "
            "random, compress and bfgs, and the reward zero, are controls."
        )
    ]
    for name, rows in scores.groupby("experiment", sort=False):
        blocks += _experiment(name, rows, quartiles[quartiles["experiment"] == name], root)
    return Section("Chemistry", blocks)


def _experiment(name: str, scores: pd.DataFrame, quartiles: pd.DataFrame, root: Path) -> Iterator[Block]:
    first = scores.iloc[0]
    unit, scale = ("Å", 1) if first["unit"] == "angstrom" else ("mHa", 1e3)
    yield Heading(f"{name}: {first['environment']}, {', '.join(scores['molecule'].unique())}")
    yield Table(
        _results(scores, unit, scale),
        f"After {first['steps']:,} training steps. The error is {_ERRORS[first['quantity']]}, "
        f"and the tolerance is {first['tolerance'] * scale:g} {unit}.",
    )
    yield Figure(root / "figures" / f"chemistry_{name}.png", _CAPTIONS[first["quantity"]])
    tables = [*_quartile_tables(quartiles), _cache_table(scores)]
    if scores["reward"].nunique() > 2:  # a comparison of rewards, of which these tables are the result
        yield from tables
    else:
        yield Details("Training and the cache", tables)


def _results(scores: pd.DataFrame, unit: str, scale: float) -> pd.DataFrame:
    rows = []
    for (_, label), runs in scores.groupby(["stage", "label"], sort=False):
        row = {
            "molecule": runs["molecule"].iloc[0],
            "agent": label,
            "seeds that succeed": f"{runs['success'].sum()} of {len(runs)}",
            f"mean error ({unit})": scale * runs["error"].mean(),
            f"worst error ({unit})": scale * runs["worst_error"].max(),
            "median solver calls to the tolerance": runs["solver_calls"].median(),
            "most binding by a noble gas (mHa)": 1e3 * runs["noble_binding"].max(),
        }
        rows.append(row)
    return pd.DataFrame(rows).dropna(axis="columns", how="all").replace(float("inf"), "never")


def _quartile_tables(quartiles: pd.DataFrame) -> Iterator[Table]:
    if quartiles.empty:
        return
    for point, meaning in (("best", "lowest-energy"), ("final", "final")):
        rows = []
        for label, runs in quartiles.groupby("label", sort=False):
            near = runs.pivot(index="seed", columns="quartile", values=f"{point}_near")
            errors = runs.groupby("quartile")[f"{point}_error"].mean()
            cells = {
                f"Q{quartile}": f"{near[quartile].mean():.0%}, {errors[quartile]:.3f} Å" for quartile in near
            }
            rose = (near.iloc[:, -1] > near.iloc[:, 0]).sum()
            rows.append({"agent": label, **cells, "seeds whose share rose": f"{rose} of {len(near)}"})
        yield Table(
            pd.DataFrame(rows),
            f"The episode's {meaning} point, by quartile of training: the share of episodes within 0.15 Å "
            "of the minimum, and the mean distance from it. Means over seeds.",
        )


def _cache_table(scores: pd.DataFrame) -> Table:
    trained = scores[scores["steps"] > 0]
    runs = trained[trained["stage"] == trained["stage"].max()].groupby("label", sort=False)
    frame = pd.DataFrame(
        {
            "wall time (s)": runs["seconds"].median(),
            "unique solves": runs["solves"].median().round().astype(int),
            "cache hit rate": runs["hit_rate"].median().map("{:.1%}".format),
            "best energy (Ha)": runs["best_energy"].median().map("{:.6f}".format, na_action="ignore"),
        }
    )
    frame = frame.dropna(axis="columns", how="all")  # a builder's molecules have no common best energy
    return Table(frame.reset_index(names="agent"), "Training from a cold cache. Medians over seeds.")
