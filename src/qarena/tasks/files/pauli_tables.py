"""An operator in a table with more than a label and a coefficient: row numbers, or an imaginary part."""

from pathlib import Path
from typing import NamedTuple

from qarena.storage.numbers import to_number
from qarena.storage.sheets import column_name, counts_rows, is_index_name, read_rows
from qarena.tasks.files.terms import LABEL, Term, factors_of


class TermTable(NamedTuple):
    titles: list[tuple[int, str]]
    """The lines above the header, with their numbers."""
    terms: list[Term]


def table_terms(path: str | Path) -> TermTable | None:
    """None if the file is no such table, which leaves it to the reader of text."""
    rows, _ = read_rows(path)
    start = next((index for index, row in enumerate(rows) if _is_term(row.cells)), len(rows))
    body = rows[start:]
    if not body or not all(_is_term(cells) and len(cells) == len(body[0].cells) for _, cells in body):
        return None
    columns = list(zip(*(cells for _, cells in body), strict=True))
    names = [column_name(cell) for cell in rows[start - 1].cells] if start else []
    is_headed = len(columns) - 1 <= len(names) <= len(columns) and not any(map(LABEL.fullmatch, names))
    # pandas prints no name over its index.
    names = [""] * (len(columns) - len(names)) + names if is_headed else ["?"] * len(columns)
    labels = [column for column in columns if all(map(LABEL.fullmatch, column))]
    numbers = [(name, column) for name, column in zip(names, columns, strict=True) if column not in labels]
    if len(numbers) > 1:
        numbers = [
            (name, column) for name, column in numbers if not _is_index(name, column, column is columns[0])
        ]
    parts = [1j if "imag" in name or name == "im" else 1 for name, _ in numbers]
    is_wider = len(columns) > 2 or Path(path).suffix.lower() == ".parquet"
    if len(labels) != 1 or not is_wider or parts not in ([1], [1, 1j], [1j, 1]):
        return None
    terms = []
    for row, label, *cells in zip(body, labels[0], *(column for _, column in numbers), strict=True):
        coefficient = sum(part * (to_number(cell) or 0) for part, cell in zip(parts, cells, strict=True))
        terms.append(Term(row.line, coefficient, factors_of(label) or (("I", 0),)))
    return TermTable([(line, " ".join(cells)) for line, cells in rows[: start - is_headed]], terms)


def _is_term(cells: list[str]) -> bool:
    others = [cell for cell in cells if not LABEL.fullmatch(cell)]
    return len(others) == len(cells) - 1 > 0 and all(to_number(cell) is not None for cell in others)


def _is_index(name: str, column: tuple[str, ...], is_first: bool) -> bool:
    is_named = is_index_name(name) and len(set(column)) == len(column) and all(map(str.isdecimal, column))
    return is_named or (is_first and counts_rows(list(column)))
