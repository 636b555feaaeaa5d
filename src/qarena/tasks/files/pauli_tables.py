"""An operator in a table with more than a label and a coefficient: row numbers, or an imaginary part."""

import re
from pathlib import Path
from typing import NamedTuple

from qarena.storage.numbers import check_marks, to_number
from qarena.storage.sheets import column_name, counts_rows, is_index_name, read_rows
from qarena.tasks.files.terms import LABEL, Term, factors_of


class TermTable(NamedTuple):
    titles: list[tuple[int, str]]
    """The lines above the header, with their numbers."""
    terms: list[Term]


def table_terms(path: str | Path) -> TermTable | None:
    """None if the file is no such table, which leaves it to the reader of text."""
    rows, delimiter = read_rows(path)
    start = next((index for index, row in enumerate(rows) if _is_term(row.cells)), len(rows))
    body = rows[start:]
    if not body or not all(_is_term(cells) and len(cells) == len(body[0].cells) for _, cells in body):
        return None
    columns = list(zip(*(cells for _, cells in body), strict=True))
    names = _names(rows[start - 1].cells, len(columns), delimiter) if start else None
    labels = [column for column in columns if all(map(LABEL.fullmatch, column))]
    named = zip(names or ["?"] * len(columns), columns, strict=True)
    numbers = [(name, column) for name, column in named if column not in labels]
    if len(numbers) > 1:
        numbers = [
            (name, cells) for name, cells in numbers if not _is_index(name, cells, cells is columns[0])
        ]
    parts = [1j if "imag" in name or name == "im" else 1 for name, _ in numbers]
    is_wider = len(columns) > 2 or Path(path).suffix.lower() == ".parquet"
    if len(labels) != 1 or not is_wider or parts not in ([1], [1, 1j], [1j, 1]):
        return None
    lines, terms = [row.line for row in body], []
    check_marks(path, [pair for _, column in numbers for pair in zip(lines, column, strict=True)])
    for line, label, *cells in zip(lines, labels[0], *(column for _, column in numbers), strict=True):
        coefficient = sum(part * (to_number(cell) or 0) for part, cell in zip(parts, cells, strict=True))
        terms.append(Term(line, coefficient, factors_of(label) or (("I", 0),)))
    return TermTable([(line, " ".join(cells)) for line, cells in rows[: start - bool(names)]], terms)


def _names(cells: list[str], width: int, delimiter: str) -> list[str] | None:
    """The columns' names, unless the row could be a damaged term. An index may have none."""
    written = [cell for cell in cells if cell]
    has_values = any(LABEL.fullmatch(cell) or re.match(r"[-+(.]*\d", cell) for cell in written)
    if not width - 1 <= len(cells) <= width or (has_values and written != ["0", "1"]):
        return None
    names, blank = [column_name(cell) for cell in cells], [""] * (width - len(cells))
    return blank + names if delimiter == " " else names + blank


def _is_term(cells: list[str]) -> bool:
    others = [cell for cell in cells if not LABEL.fullmatch(cell)]
    return len(others) == len(cells) - 1 > 0 and all(to_number(cell) is not None for cell in others)


def _is_index(name: str, column: tuple[str, ...], is_first: bool) -> bool:
    is_named = is_index_name(name) and len(set(column)) == len(column) and all(map(str.isdecimal, column))
    return is_named or (is_first and counts_rows(list(column)))
