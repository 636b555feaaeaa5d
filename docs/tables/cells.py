"""Reading the published tables, and writing Markdown."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[2]

Rows = Iterable[dict[str, object]]
"""Each by its headings."""


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(ROOT / f"results/published/{name}.csv")


def markdown(rows: Rows) -> str:
    table = pd.DataFrame(list(rows), dtype=object).fillna("")
    lines = [f"| {' | '.join(map(str, row))} |\n" for row in [table.columns, *table.to_numpy()]]
    return "".join([lines[0], "|---" * table.shape[1] + "|\n", *lines[1:]])


def listed(values: Iterable[float], form: str = "g") -> str:
    return ", ".join(format(value, form) for value in values)


def names(text: str) -> str:
    return ", ".join(f"`{name}`" for name in text.split(", ")) if isinstance(text, str) and text else ""


def with_interval(value: float, low: float, high: float, form: str = ".2f") -> str:
    if pd.isna(value):
        return ""
    return format(value, form) + ("" if pd.isna(low) else f" [{low:{form}}, {high:{form}}]")
