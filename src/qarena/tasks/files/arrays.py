"""A state or a density matrix, from a NumPy file or from text."""

import re
from pathlib import Path

import numpy as np

from qarena.errors import InputError
from qarena.storage.arrays import array_names, load_array
from qarena.storage.numbers import to_number
from qarena.storage.sheets import Row, read_rows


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
    if delimiter == "," and Path(path).suffix.lower() != ".csv" and _has_decimal_commas(rows):
        rows = [Row(line, ",".join(cells).split()) for line, cells in rows]
    table: list[list[complex | None]] = []
    header = Row(0, [])
    for line, cells in rows:
        cells = [cell.strip("[] ") for cell in cells if cell.strip("[] ")]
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
    if not table:
        raise InputError(f"{path}: holds no numbers")
    if len(header.cells) == len(table[0]) and any(to_number(cell) is not None for cell in header.cells):
        raise InputError(f"{path}, line {header.line}: {header.cells[0]!r} is not a finite number")
    array, parts = np.array(table, dtype=complex), [cell.lower()[:2] for cell in header.cells]
    return (array[:, ::-1] if parts == ["im", "re"] else array), len(parts) == 2 and "im" in parts


def _has_decimal_commas(rows: list[Row]) -> bool:
    """Split at a decimal comma, an amplitude such as 0,707 gives a whole number above 1."""
    return any(
        re.match(r"(\d{2,}|[2-9])(?![\d.])", cell) for row in rows for cell in row.cells[1:]
    ) and not any("." in cell for cell in rows[-1].cells)
