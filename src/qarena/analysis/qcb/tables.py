"""Shards of items to the tables `qcb_items` and `qcb_algorithms`, and their figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from qarena.analysis import plotting
from qarena.config.qcb import RECIPES
from qarena.errors import InputError
from qarena.storage.export import export_table
from qarena.storage.hashes import settings_hash
from qarena.storage.parquet import read_table
from qarena.storage.stamps import check_same_code, stamp_of

COLUMNS = [
    "id",
    "suite",
    "algorithm",
    "n",
    "points",
    "distinct_points",
    "target",
    "empty_passes",
    "qasm_syntax",
    "python_syntax",
    "strict",
    "semantic",
    "passed",
    "message",
]


def write_tables(shards: Sequence[str | Path], settings: Mapping[str, Any], root: Path) -> None:
    items = gather(shards, settings)
    algorithms = by_algorithm(items)
    export_table(items, root / "tables" / "qcb_items.parquet")
    export_table(algorithms, root / "tables" / "qcb_algorithms.parquet")
    _plot(algorithms, root / "figures" / "qcb_points.png")


def gather(shards: Sequence[str | Path], settings: Mapping[str, Any]) -> pd.DataFrame:
    """A row an item, without its texts, in the order that they had before they were dealt out."""
    for shard in shards:
        if stamp_of(shard).config_hash != settings_hash(settings):
            raise InputError(f"{shard}: was made with other qcb settings; delete it and rerun")
    check_same_code(shards)
    frames = [read_table(shard, columns=COLUMNS) for shard in shards]
    return pd.concat(frames).sort_index(kind="stable").reset_index(drop=True)


def by_algorithm(items: pd.DataFrame) -> pd.DataFrame:
    """Items with the same target count once among the distinct ones."""
    is_first = ~items.duplicated(["suite", "algorithm", "target"])
    marked = items.assign(
        is_first=is_first,
        distinct_points=items["distinct_points"] * is_first,
        passed=items["passed"].eq(True),  # one that could not be checked is null
    )
    table = marked.groupby(["suite", "algorithm"], as_index=False).agg(
        min_n=("n", "min"),
        max_n=("n", "max"),
        items=("id", "size"),
        distinct_items=("is_first", "sum"),
        points=("points", "sum"),
        distinct_points=("distinct_points", "sum"),
        empty_passes=("empty_passes", "sum"),
        references_passed=("passed", "sum"),
        lowest_semantic=("semantic", "min"),
    )
    order = (table["suite"] + "/" + table["algorithm"]).map(list(RECIPES).index)
    return table.iloc[order.argsort()].reset_index(drop=True)


def _plot(algorithms: pd.DataFrame, path: Path) -> None:
    figure, (axes,) = plotting.panels(1, width=6.5, height=1.1 + 0.2 * len(algorithms))
    names = algorithms["suite"] + "/" + algorithms["algorithm"]
    axes.barh(names, algorithms["points"], color="#b9cde4", label="all")
    axes.barh(names, algorithms["distinct_points"], height=0.45, color="#1f4e85", label="distinct")
    axes.set(xscale="log", xlim=(0.7, None), ylim=(len(names) - 0.4, -0.6), xlabel="data points")
    axes.grid(axis="y", visible=False)
    figure.legend(loc="outside upper center", ncols=2)
    plotting.save(figure, path)
