"""What kind of problem a file holds."""

import re
from pathlib import Path

from qarena.chemistry.elements import ELEMENTS
from qarena.config.tasks import FILE_KINDS, FileKind
from qarena.errors import InputError
from qarena.storage.arrays import array_names
from qarena.storage.sheets import read_rows
from qarena.storage.text import read_text
from qarena.tasks.files.arrays import read_array
from qarena.tasks.files.pauli_literals import is_a_literal
from qarena.tasks.files.pauli_tables import table_terms
from qarena.tasks.files.pauli_text import looks_like_a_term, mentions_an_operator

_ATOM = re.compile(rf"\s*({'|'.join(ELEMENTS)})\d*(\s+[-+.,\d][-+.,\deEdD]*){{3}}(\s.*)?", re.IGNORECASE)
_PAULI_STRING = re.compile("(?=.*[XYZ])[IXYZ]{2,}|II+")
_PARTS = re.compile(r"(\W*\b(re|real|im|imag|imaginary)\b){2}\W*", re.IGNORECASE)


def kind_of_file(path: Path) -> FileKind:
    """By its suffix, or else by its first lines."""
    suffix = path.suffix.lower()
    if suffix in (".xyz", ".extxyz"):
        return "molecule"
    if suffix == ".parquet":
        return "operator" if _is_table_of_terms(path) else "classifier"
    if suffix in (".npy", ".npz"):
        return "operator" if "hamiltonian" in array_names(path) else _state_or_matrix(path)

    text = read_text(path)[:20_000]
    lines = [line for line in text.split("\n")[:100] if line.strip(" \t,;") and not line.startswith("#")]
    if not lines:
        raise InputError(f"{path}: is empty")
    if re.search(r"[&$]FCI\b", text, re.IGNORECASE) or "fcidump" in path.name.lower():
        return "fcidump"
    is_sheet = suffix in (".csv", ".tsv")
    if not is_sheet and any(map(_ATOM.fullmatch, lines)):
        return "molecule"
    if is_a_literal("\n".join(lines)) or any(map(looks_like_a_term, lines)) or _is_table_of_terms(path):
        return "operator"
    if any(map(_PARTS.fullmatch, lines)):
        return "state"
    try:
        return _state_or_matrix(path, strictly=is_sheet)
    except InputError as error:
        is_table = is_sheet and len(lines) >= 4 and any(sum(map(bool, c)) > 1 for _, c in read_rows(path)[0])
        if is_table:
            return "classifier"
        if any(map(mentions_an_operator, lines)):
            return "operator"
        raise InputError(f"{error}; if it holds no state, give its kind ({', '.join(FILE_KINDS)})") from None


def _is_table_of_terms(path: Path) -> bool:
    """Two labels that come again and again are a classifier's classes, though they be X and Y."""
    if table := table_terms(path):
        return len(table.terms) < 4 or len({term.factors for term in table.terms}) > 2
    # A damaged table of terms should get the message of its own reader.
    return (
        len({cell for _, cells in read_rows(path)[0] for cell in cells if _PAULI_STRING.fullmatch(cell)}) > 2
    )


def _state_or_matrix(path: Path, *, strictly: bool = False) -> FileKind:
    array = read_array(path)
    size = abs(array) @ abs(array) if array.ndim == 1 else array.trace()
    if strictly and abs(size - 1) > 0.01 and (array.ndim == 2 or set(array.imag) != {0}):
        raise InputError(f"{path}: has the norm or trace {size.real:g}, not 1")
    return "state" if array.ndim == 1 else "density-matrix"
