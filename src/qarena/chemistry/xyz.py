"""Molecules from .xyz files."""

import re
from pathlib import Path

from qarena.chemistry.elements import ELEMENTS, element
from qarena.chemistry.molecule import Molecule
from qarena.errors import InputError, located
from qarena.storage.numbers import to_number
from qarena.storage.text import read_text

_SYMBOLS = {str(entry.number): symbol for symbol, entry in ELEMENTS.items()}


def read_xyz(path: str | Path, *, charge: int, spin: int, basis: str, unit: str) -> Molecule:
    """One molecule. The count and the comment may be missing, and columns after z are ignored."""
    lines = [
        (number, _fields(line)) for number, line in enumerate(read_text(path, max_bytes=2**20).split("\n"), 1)
    ]
    lines = [(number, fields) for number, fields in lines if fields]
    first_atom = next((index for index, (_, fields) in enumerate(lines) if _is_atom(fields)), len(lines))
    counts = [index for index in range(first_atom) if _is_count(lines[index][1])]
    count = None
    if counts:
        count_line, (written,) = lines[counts[0]]
        count, lines = int(written), lines[counts[0] + 1 :]
        if (
            lines
            and not lines[0][1][0].startswith("#")
            and (len(lines) > count or _is_comment(lines[0], count_line))
        ):
            lines = lines[1:] if lines[0][0] == count_line + 1 or not _is_atom(lines[0][1]) else lines
    elif lines and not any(to_number(field) is not None for field in lines[0][1][1:2]):
        lines = lines[1:]  # a title

    atoms: list[str] = []
    for number, fields in lines:
        if fields[0].startswith("#"):
            continue
        with located(f"{path}, line {number}"):
            if _is_count(fields) and atoms:
                raise InputError("a second structure starts here; keep one in the file")
            atoms.append(_atom(fields))
    with located(path):
        if count is not None and count != len(atoms):
            raise InputError(
                f"line {count_line} promises {count} atoms, and {len(atoms)} follow the comment line"
            )
        return Molecule.parse("; ".join(atoms), charge=charge, spin=spin, basis=basis, unit=unit)


def _fields(line: str) -> list[str]:
    fields = [field.strip(',"') for field in re.split(r"[\s;]+", line)]
    fields = [field for field in fields if field]
    if len(fields) == 1:  # commas part the fields, so they are no decimal marks
        return [field.strip('"') for field in fields[0].split(",") if field]
    return fields


def _is_count(fields: list[str]) -> bool:
    return len(fields) == 1 and re.fullmatch("[0-9]{1,9}", fields[0]) is not None


def _is_atom(fields: list[str]) -> bool:
    return len(fields) >= 4 and all(to_number(field) is not None for field in fields[1:4])


def _is_comment(line: tuple[int, list[str]], count_line: int) -> bool:
    return line[0] == count_line + 1 and not _is_atom(line[1])


def _atom(fields: list[str]) -> str:
    if len(fields) < 4:
        raise InputError(
            f"write an element and three coordinates, like 'H 0 0 0.74', not {' '.join(fields)[:60]!r}"
        )
    symbol = _SYMBOLS.get(fields[0], fields[0].rstrip("0123456789") or fields[0])  # H1 and H2 are hydrogens
    coordinates = [to_number(field) for field in fields[1:4]]
    for field, value in zip(fields[1:4], coordinates, strict=True):
        if value is None or value.imag:
            raise InputError(f"the coordinate {field[:20]!r} is not a number")
    return " ".join(
        [element(symbol).symbol, *(repr(value.real) for value in coordinates if value is not None)]
    )
