"""Molecules from .xyz files, plain or extended, and from Psi4's geometry blocks."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from qarena.chemistry.elements import ELEMENTS, element
from qarena.chemistry.molecule import Molecule
from qarena.chemistry.xyz_remarks import DEFAULTS, Remark, remarks_in
from qarena.errors import InputError, located
from qarena.storage.numbers import to_number
from qarena.storage.text import read_text

_SYMBOLS = {str(entry.number): symbol for symbol, entry in ELEMENTS.items()}
_COUNT = re.compile(r"([0-9]{1,9})(?: (au|bohr|ang|angstrom))?", re.IGNORECASE)
_DIRECTIVE = re.compile(
    r"[-+]?\d{1,2} \d{1,2}|((units?|charge|spin|mult|multiplicity)[ =:]+\S+ ?)+"
    r"|symmetry \w+|no_?(com|reorient)|molecule( \w+)? ?\{|\}",
    re.IGNORECASE,
)
_SUMMED_COLUMNS = {"initial_charges": "charge", "initial_magmoms": "spin"}
"""ASE's calculators take a molecule's charge and spin from these."""


class _Line(NamedTuple):
    number: int
    text: str
    fields: list[str]


class Geometry(NamedTuple):
    path: str | Path
    atoms: str
    remarks: list[tuple[int, Remark]]
    """Each with its line."""

    def settled(self, given: dict[str, Any]) -> dict[str, Any]:
        """The unit, charge, spin and basis: as given, or else as the file states them."""
        values = DEFAULTS | given
        for key, default in DEFAULTS.items():
            lines = {remark.value: number for number, remark in self.remarks if remark.key == key}
            hint = lines.pop(None, None)
            if len(lines) > 1:
                found = " and ".join(f"{value} on line {number}" for value, number in lines.items())
                raise InputError(f"{self.path}: gives the {key} as {found}; keep one")
            if hint and not lines and key not in given:
                raise InputError(
                    f"{self.path}, line {hint}: suggests that the {key} is not {default}; "
                    f"give the option `{key}`, or reword that line"
                )
            for value, number in lines.items():
                if key not in given:
                    values[key] = value
                # An option may ask for an ion at this geometry, but stored settings leave out a default.
                elif given[key] != value and (key == "unit" or given[key] == default):
                    raise InputError(
                        f"{self.path}, line {number}: gives the {key} as {value}, and the option as "
                        f"{given[key]}; remove one"
                    )
        return values

    def molecule(self, given: dict[str, Any]) -> Molecule:
        """With the settings of `settled`."""
        state = self.settled(given)
        lines = [
            number for number, (key, value) in self.remarks if key != "unit" and value == state[key] != 0
        ]
        with located(f"{self.path} (line {lines[0]} gives its charge or spin)" if lines else self.path):
            return Molecule.parse(self.atoms, **state)


def read_geometry(path: str | Path) -> Geometry:
    """The count and the comment may be missing, and unnamed columns after z are ignored."""
    texts = enumerate(read_text(path, max_bytes=2**20).split("\n"), start=1)
    lines = [_Line(number, text, fields) for number, text in texts if (fields := _fields(text))]
    count, notes, body = _parts(lines)
    columns = _columns(path, notes)
    atoms: list[tuple[str, str]] = []
    for line in body:
        with located(f"{path}, line {line.number}"):
            if _count(line) and atoms:
                raise InputError("a second structure starts here; keep one in the file")
            atoms.append(_atom(line.fields, columns))
    if count is not None and int(count.fields[0]) != len(atoms):
        raise InputError(
            f"{path}: line {count.number} promises {count.fields[0]} atoms, and {len(atoms)} follow the "
            "comment line"
        )

    protons, remarks = sum(ELEMENTS[symbol].number for symbol, _ in atoms), []
    for line in notes:
        with located(f"{path}, line {line.number}"):
            text = " ".join(["units", *line.fields[1:]]) if line is count else line.text
            remarks += [(line.number, remark) for remark in remarks_in(text, protons)]
    stated = {remark.key for _, remark in remarks if remark.value is not None}
    for name, key in _SUMMED_COLUMNS.items():
        if name in columns and key not in stated and (total := _sum(path, body, columns[name])):
            whole = round(abs(total) if key == "spin" else total)
            remarks.append((notes[-1].number, Remark(key, whole if total.is_integer() else None)))
    return Geometry(path, "; ".join(f"{symbol} {place}" for symbol, place in atoms), remarks)


def _parts(lines: list[_Line]) -> tuple[_Line | None, list[_Line], list[_Line]]:
    """The line with the count, the lines that are no atoms, and those that must be."""
    first_atom = next((index for index, line in enumerate(lines) if _is_atom(line.fields)), len(lines))
    count = next((line for line in lines[:first_atom] if _count(line)), None)
    start = lines.index(count) + 1 if count else 0
    body = [
        line
        for line in lines[start:]
        if not line.fields[0].startswith("#") and not _DIRECTIVE.fullmatch(" ".join(line.fields))
    ]
    if body and body[0] is lines[start]:
        first = body[0]
        if count is None:
            is_comment = not any(to_number(field) is not None for field in first.fields[1:2])
        elif first.number == count.number + 1:
            is_comment = len(body) > int(count.fields[0]) or not _is_atom(first.fields)
        else:
            is_comment = len(body) > int(count.fields[0]) and not _is_atom(first.fields)
        body = body[is_comment:]
    numbers = {line.number for line in body}
    return count, [line for line in lines if line.number not in numbers], body


def _columns(path: str | Path, notes: list[_Line]) -> dict[str, int]:
    """The first field of each property that extended xyz names."""
    for line in notes:
        if properties := re.search(r'\bproperties\s*=\s*"?((?::?\w+:[rsil]:\d{1,3})+)', line.text.lower()):
            columns, start = {}, 0
            for name, width in re.findall(r"(\w+):\w:(\d+)", properties[1]):
                columns[name], start = start, start + int(width)
            if "pos" not in columns or not columns.keys() & {"species", "z"}:
                raise InputError(f"{path}, line {line.number}: Properties must name species and pos")
            return {"species": columns.get("z", 0)} | columns
    return {"species": 0, "pos": 1}


def _fields(line: str) -> list[str]:
    fields = [field.strip(',"') for field in re.split(r"[\s;]+", line)]
    fields = [field for field in fields if field]
    if len(fields) == 1:  # commas part the fields, so they are no decimal marks
        return [field.strip('"') for field in fields[0].split(",") if field]
    return fields


def _count(line: _Line) -> bool:
    return _COUNT.fullmatch(" ".join(line.fields)) is not None


def _is_atom(fields: list[str]) -> bool:
    return len(fields) >= 4 and all(to_number(field) is not None for field in fields[1:4])


def _atom(fields: list[str], columns: dict[str, int]) -> tuple[str, str]:
    """The element, and the coordinates as text."""
    if len(fields) < max(columns["species"] + 1, columns["pos"] + 3):
        raise InputError(
            f"write an element and three coordinates, like 'H 0 0 0.74', not {' '.join(fields)[:60]!r}"
        )
    name, place = fields[columns["species"]], fields[columns["pos"] : columns["pos"] + 3]
    coordinates = " ".join(repr(_real("coordinate", field)) for field in place)
    # H1 and H2 are hydrogens.
    return element(_SYMBOLS.get(name, name.rstrip("0123456789") or name)).symbol, coordinates


def _sum(path: str | Path, rows: list[_Line], column: int) -> float:
    total = 0.0
    for line in rows:
        with located(f"{path}, line {line.number}"):
            total += _real("value", "".join(line.fields[column : column + 1]))
    return round(total, 2)


def _real(what: str, field: str) -> float:
    value = to_number(field)
    if value is None or value.imag:
        raise InputError(f"the {what} {field[:20]!r} is not a number")
    return value.real
