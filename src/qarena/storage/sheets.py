"""Users' tables, as spreadsheets and people really save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from qarena.errors import InputError
from qarena.storage.numbers import NumberStyle
from qarena.storage.text import read_text

MAX_BYTES = 50 * 2**20


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Sheet:
    path: Path
    columns: list[str]
    """In lower case, with underscores."""
    rows: list[Row]
    delimiter: str

    def texts(self, column: str) -> list[str]:
        index = self._index(column)
        for line, cells in self.rows:
            if not cells[index]:
                raise InputError(f"{self.path}, line {line}, column {column}: the value is missing")
        return [cells[index] for _, cells in self.rows]

    def numbers(self, column: str) -> list[float]:
        index, values = self._index(column), []
        for line, cells in self.rows:
            try:
                values.append(self._style.real(cells[index]))
            except InputError as error:
                raise InputError(f"{self.path}, line {line}, column {column}: {error}") from None
        return values

    @cached_property
    def _style(self) -> NumberStyle:
        return NumberStyle({cell for row in self.rows for cell in row.cells}, delimiter=self.delimiter)

    def _index(self, column: str) -> int:
        if self.columns.count(column) != 1:
            count = "no" if column not in self.columns else "more than one"
            raise InputError(
                f"{self.path}: has {count} column {column!r} (columns: {', '.join(self.columns)})"
            )
        return self.columns.index(column)


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def is_index_name(column: str) -> bool:
    """Whether pandas, R or a person would give this `column_name` to the numbers of the rows."""
    names = r"|#|id|idx|index|row|rowid|row\.names|nr?\.|no\.|unnamed:_[\d.]+|_?(index_)?level_\d+_?"
    return re.fullmatch(names, column) is not None


def counts_rows(cells: list[str]) -> bool:
    """Whether these are the numbers from 0 or 1 on, each once and in any order."""
    return any(set(cells) == set(map(str, range(first, first + len(cells)))) for first in (0, 1))


def read_rows(path: str | Path) -> tuple[list[Row], str]:
    """The rows that are not empty, without trailing empty cells, and the delimiter."""
    path = Path(path)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: is a workbook; save the sheet as CSV")
    if path.suffix.lower() in (".parquet", ".pq"):
        return _parquet_rows(path), ","
    text = unicodedata.normalize("NFC", read_text(path, max_bytes=MAX_BYTES))
    text = re.sub(r'\A"?sep=.*', "", text).replace("\x1a", "")
    sample = "\n".join(text.split("\n", 200)[:200])
    # With decimal commas a comma splits the data evenly too, so the others come first.
    delimiter = next((mark for mark in "\t;|," if _splits_evenly(sample, mark)), None)
    if delimiter is None:
        delimiter = max(",;\t", key=sample.count) if re.search("[,;\t]", sample) else " "
    try:
        return _split(text, delimiter), delimiter
    except csv.Error as error:
        raise InputError(f"{path}: is not a table ({error})") from None


def read_sheet(path: str | Path, is_header: Callable[[list[str]], bool], *, header: str) -> Sheet:
    """The table under the first row whose names satisfy `is_header`. `header` describes such a row."""
    rows, delimiter = read_rows(path)
    for position, row in enumerate(rows):
        if is_header(columns := [column_name(cell) for cell in row.cells]):
            return sheet_of(path, columns, rows[position + 1 :], delimiter)
    raise InputError(f"{path}: has no header row with {header}")


def sheet_of(path: str | Path, columns: list[str], rows: list[Row], delimiter: str) -> Sheet:
    rows = [row for row in rows if [column_name(cell) for cell in row.cells] != columns]  # from joined files
    if not rows:
        raise InputError(f"{path}: has no rows under its header")
    for line, cells in rows:
        if len(cells) > len(columns):
            raise InputError(
                f"{path}, line {line}: has {len(cells)} cells under a header of {len(columns)}; "
                f"quote any cell that holds {delimiter!r}"
            )
        cells += [""] * (len(columns) - len(cells))
    return Sheet(Path(path), columns, rows, delimiter)


def _split(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for cells in reader:
        cells = [" ".join(cell.replace("\u200b", "").replace("\ufeff", "").split()) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (cells[0].startswith("#") and len(cells) == 1):
            rows.append(Row(reader.line_num, cells))
    return rows


def _splits_evenly(sample: str, delimiter: str) -> bool:
    try:
        widths = [len(row.cells) for row in _split(sample, delimiter)]
    except csv.Error:
        return False
    split = Counter(width for width in widths if width > 1)
    return (
        bool(split) and 2 * max(split.values()) >= len(widths) - 1 and (split.total() > 1 or len(widths) == 1)
    )


def _parquet_rows(path: Path) -> list[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.read_table(path)
    except (OSError, pa.ArrowException):
        raise InputError(f"{path}: is missing, or is not a whole Parquet file") from None

    def text(value: object) -> str:
        return "" if value is None else f"{value:.17e}" if isinstance(value, float) else str(value)

    records = [table.column_names, *zip(*(column.to_pylist() for column in table.columns), strict=True)]
    return [Row(line, [text(value) for value in record]) for line, record in enumerate(records, start=1)]
