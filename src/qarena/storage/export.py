"""A result table as Parquet for programs, CSV for spreadsheets and LaTeX for papers."""

from pathlib import Path

import pandas as pd

from qarena.storage.atomic import write_text
from qarena.storage.parquet import write_table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export_table(frame: pd.DataFrame, path: str | Path, *, latex: bool = False) -> None:
    """Write `path` (T.parquet), with T.csv and, if asked, T.tex beside it."""
    path = Path(path)
    write_table(frame, path)
    write_csv(frame, path.with_suffix(".csv"))
    if latex:
        write_latex(frame, path.with_suffix(".tex"))


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a CSV in which a spreadsheet takes no text for a formula."""
    safe = frame.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    write_text(path, safe.to_csv(index=False, lineterminator="\r\n"))


def write_latex(frame: pd.DataFrame, path: str | Path) -> None:
    styled = frame.style.format("{:.4g}", subset=frame.select_dtypes("float").columns, na_rep="--")
    styled = styled.format(subset=frame.select_dtypes(exclude="float").columns, escape="latex", na_rep="--")
    with pd.option_context("styler.render.max_elements", max(frame.size, 1)):
        text = styled.format_index(escape="latex", axis="columns").hide(axis="index").to_latex(hrules=True)
    write_text(path, text)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
