"""A result table as Parquet for programs, CSV for spreadsheets and LaTeX for papers."""

import math
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

from qarena.storage.atomic import write_text
from qarena.storage.parquet import write_table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PAGE_ROWS = 45
_SPELLINGS = {"cx": "CX", "cpu": "CPU", "iqm": "IQM", "holm": "(Holm)"}


def export_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write `path` (T.parquet), with T.csv beside it."""
    path = Path(path)
    write_table(frame, path)
    write_csv(frame, path.with_suffix(".csv"))


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a CSV in which a spreadsheet takes no text for a formula."""
    safe = frame.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    write_text(path, safe.to_csv(index=False, lineterminator="\r\n"))


def write_latex(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a booktabs table, or past a page's rows a longtable.

    A column's name becomes a heading in words. One that is a tuple gives the heading's lines as they are.
    """
    kind = "longtable" if len(frame) > _PAGE_ROWS else "tabular"
    layout = "".join(_alignment(frame.iloc[:, place]) for place in range(frame.shape[1]))
    rows = [[_latex_cell(cell) for cell in row] for row in frame.itertuples(index=False)]
    lines = [
        rf"% \usepackage{{array,booktabs{',longtable' * (kind == 'longtable')}}}",
        r"{\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\begin{{{kind}}}{{{layout or 'l'}}}",
        r"\toprule",
        " & ".join(map(_heading, frame.columns)) + r" \\",
        r"\midrule" + r"\endhead" * (kind == "longtable"),
        *("{}" + " & ".join(row) + r" \\" for row in rows),  # or a first [ would be read as an option
        r"\bottomrule",
        rf"\end{{{kind}}}}}",
    ]
    write_text(path, "\n".join(lines) + "\n")


def _alignment(column: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(column):
        return "r"
    return r">{\raggedright\arraybackslash}p{4.6cm}" if any(len(str(cell)) > 32 for cell in column) else "l"


def _heading(name: object) -> str:
    if not isinstance(name, tuple):
        words = " ".join(_SPELLINGS.get(word, word) for word in str(name).split("_"))
        name = tuple(textwrap.wrap(words[:1].upper() + words[1:], 10, break_long_words=False))
    lines = [_latex_cell(line) for line in name if line]
    return r"\shortstack{" + r"\\{}".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def _latex_cell(cell: object) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if pd.isna(cell) is True:
        return "--"
    if isinstance(cell, float) and math.isfinite(cell):
        mantissa, _, exponent = (f"{cell:.2e}" if 0 < abs(cell) < 0.01 else f"{cell:.4g}").partition("e")
        return rf"${mantissa}\times10^{{{int(exponent)}}}$" if exponent else f"${mantissa}$"
    return unicode_to_latex(
        " ".join(str(cell).split()), unknown_char_policy="unihex", unknown_char_warning=False
    )


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
