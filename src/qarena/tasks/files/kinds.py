"""What kind of problem a file holds."""

import re
from pathlib import Path

from qarena.config.tasks import FILE_KINDS, FileKind
from qarena.errors import InputError
from qarena.storage.arrays import array_names
from qarena.storage.text import read_text
from qarena.tasks.files.arrays import read_array
from qarena.tasks.files.pauli_text import looks_like_a_term


def kind_of_file(path: Path) -> FileKind:
    suffix = path.suffix.lower()
    if suffix == ".xyz":
        return "molecule"
    if suffix == ".parquet":
        return "classifier"
    if suffix in (".npy", ".npz"):
        return "operator" if "hamiltonian" in array_names(path) else _state_or_matrix(path)

    text = read_text(path)[:20_000]
    lines = [line for line in text.split("\n")[:100] if line.strip(" \t,;") and not line.startswith("#")]
    if not lines:
        raise InputError(f"{path}: is empty")
    if re.search(r"[&$]FCI\b", text, re.IGNORECASE) or "fcidump" in path.name.lower():
        return "fcidump"
    if any(map(looks_like_a_term, lines)):
        return "operator"
    if any(re.fullmatch(r"(\W*\b(re|real|im|imag|imaginary)\b){2}\W*", line.lower()) for line in lines):
        return "state"
    is_sheet = suffix in (".csv", ".tsv")
    if not is_sheet and re.fullmatch(r"\s*[A-Za-z]{1,2}(\s+[-+.,\deE]+){3}\s*", lines[-1]):
        return "molecule"
    try:
        return _state_or_matrix(path, strictly=is_sheet)
    except InputError as error:
        if is_sheet:
            return "classifier"
        raise InputError(f"{error}; if it holds no state, give its kind ({', '.join(FILE_KINDS)})") from None


def _state_or_matrix(path: Path, *, strictly: bool = False) -> FileKind:
    array = read_array(path)
    size = abs(array) @ abs(array) if array.ndim == 1 else array.trace()
    if strictly and abs(size - 1) > 0.01 and (array.ndim == 2 or set(array.imag) != {0}):
        raise InputError("neither a state nor a density matrix")
    return "state" if array.ndim == 1 else "density-matrix"
