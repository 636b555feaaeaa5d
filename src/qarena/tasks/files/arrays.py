"""A state or a density matrix, from a NumPy file or from text."""

import re
from pathlib import Path

import numpy as np

from qarena.errors import InputError
from qarena.storage.arrays import array_names, load_array
from qarena.storage.numbers import check_magnitude, to_number
from qarena.storage.sheets import Row, column_name, is_index_name, read_rows
from qarena.tasks.files.printed_arrays import printed_rows

_NO_AMPLITUDE = re.compile(r"(prob|probabilit(y|ie)|count|phase|angle|arg)s?", re.IGNORECASE)


def read_array(path: str | Path) -> np.ndarray:
    """A square table is a matrix. A row, a column, or columns of real and imaginary parts are a vector."""
    if Path(path).suffix.lower() in (".npy", ".npz"):
        names = array_names(path)
        if len(names) != 1:
            raise InputError(
                f"{path}: must hold one array, or one named 'hamiltonian', not {', '.join(names)}"
            )
        array, has_parts = np.atleast_1d(load_array(path, names[0])), False
    else:
        array, has_parts = _read_text(path)
    check_magnitude(f"{path}: a number", abs(array).max(initial=0))
    if array.ndim == 1 or (array.ndim == 2 and 1 in array.shape):
        return array.ravel()
    if array.shape[1:] == (2,) and (has_parts or len(array) > 2) and not array.imag.any():
        if not has_parts and abs(np.linalg.norm(array) - 1) > 0.01:
            raise InputError(
                f"{path}: its two columns are not the parts of a state of norm 1; "
                "remove a column of labels, or head the columns real and imag"
            )
        return array[:, 0] + 1j * array[:, 1]
    if array.shape != (len(array), len(array)):
        raise InputError(
            f"{path}: has the shape {array.shape}, which is neither a vector nor a square matrix"
        )
    return array


def _read_text(path: str | Path) -> tuple[np.ndarray, bool]:
    """The numbers, and whether a header names them as real and imaginary parts."""
    rows, delimiter = read_rows(path)
    if printed := printed_rows(path):
        rows = printed
    elif delimiter == "," and Path(path).suffix.lower() != ".csv" and _has_decimal_commas(rows):
        rows = [Row(line, ",".join(cells).split()) for line, cells in rows]
    table: list[list[complex | None]] = []
    header = Row(0, [])
    gaps: set[tuple[int, ...]] = set()
    for line, written in _without_index(rows):
        cells = [cell.strip("[] ") for cell in written if cell.strip("[] ")]
        values = [to_number(cell) for cell in cells]
        if not table and (
            not cells or (values[0] is None and not re.match(r"[-+(.\d]|nan|inf", cells[0].lower()))
        ):
            header = Row(line, cells)  # or a title
        elif None in values:
            raise InputError(f"{path}, line {line}: {cells[values.index(None)]!r} is not a finite number")
        elif table and values and len(values) != len(table[0]):
            raise InputError(
                f"{path}, line {line}: has {len(values)} numbers, and the first row {len(table[0])}"
            )
        elif values:
            table.append(values)
            gaps.add(tuple(index for index, cell in enumerate(written) if not cell))
            if len(gaps) > 1:
                raise InputError(
                    f"{path}, line {line}: has its empty cells in other columns; write 0 in them"
                )
    if not table:
        raise InputError(f"{path}: holds no numbers")
    if len(header.cells) == len(table[0]):
        if any(to_number(cell) is not None for cell in header.cells):
            raise InputError(f"{path}, line {header.line}: {header.cells[0]!r} is not a finite number")
        if other := next(filter(_NO_AMPLITUDE.fullmatch, header.cells), None):
            raise InputError(
                f"{path}, line {header.line}: a column of {other!r} is not read; write the amplitudes"
            )
    array, parts = np.array(table, dtype=complex), [cell.lower()[:2] for cell in header.cells]
    return (array[:, ::-1] if parts == ["im", "re"] else array), len(parts) == 2 and "im" in parts


def _without_index(rows: list[Row]) -> list[Row]:
    """Without the numbers that pandas gives to the rows, in their order, and to columns with no name."""
    if len(rows) < 3:
        return rows
    (line, names), body = rows[0], rows[1:]
    has_index = [cells[0] for _, cells in body] == [str(number) for number in range(len(body))]
    if has_index and len(names) == len(body[0].cells) > 1 and is_index_name(column_name(names[0])):
        names, body = names[1:], [Row(number, cells[1:]) for number, cells in body]
    elif any(cell.isdecimal() for _, cells in body for cell in cells) or len(body).bit_count() != 1:
        return rows
    return body if names == [str(number) for number in range(len(names))] else [Row(line, names), *body]


def _has_decimal_commas(rows: list[Row]) -> bool:
    """Split at a decimal comma, an amplitude such as 0,707 gives a whole number above 1."""
    return any(
        re.match(r"(\d{2,}|[2-9])(?![\d.])", cell) for row in rows for cell in row.cells[1:]
    ) and not any("." in cell for cell in rows[-1].cells)
