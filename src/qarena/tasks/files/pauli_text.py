"""A Pauli sum as text: one term a line, such as `-0.5 XZIY`, `XZIY, -0.5` or `-0.5 [X3 Z2 Y0] +`."""

import re
from pathlib import Path

from qarena.errors import InputError
from qarena.storage.numbers import to_number
from qarena.storage.text import read_text

MAX_QUBIT_INDEX = 999
_LABEL = re.compile(r"\[[^\]]*\]|(?<![\w.])([XYZI]\d+(\s*\*?\s*[XYZI]\d+)*|[IXYZ]+)(?![\w.])", re.IGNORECASE)
_SEPARATORS = " \t\u00a0,;:*|\"'"


def read_pauli_text(path: str | Path) -> list[tuple[str, complex]]:
    """Labels in Qiskit's order, in which the last letter is qubit 0."""
    terms: list[tuple[int, str, complex]] = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        line = line.partition("#")[0].strip(_SEPARATORS)
        if term := _term(line):
            terms.append((number, *term))
        elif line and (terms or not _is_title(line)):
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} is not a term; write a finite coefficient "
                "and a string of I, X, Y and Z, like '-0.5 XZIY', and start a remark with #"
            )
    if not terms:
        raise InputError(f"{path}: holds no term; write one a line, like '-0.5 XZIY'")
    if not all(label.isalpha() for _, label, _ in terms):
        return _spelled_out(path, terms)
    for number, label, _ in terms:
        if len(label) != len(terms[0][1]):
            raise InputError(
                f"{path}, line {number}: the Pauli string {label} has length {len(label)}, but that on line "
                f"{terms[0][0]} has length {len(terms[0][1])}; pad with I to one length"
            )
    return [(label, coefficient) for _, label, coefficient in terms]


def looks_like_a_term(line: str) -> bool:
    return _term(line.strip(_SEPARATORS)) is not None and bool(re.search("[XYZ]", line, re.IGNORECASE))


def _term(line: str) -> tuple[str, complex] | None:
    match = _LABEL.search(line)
    if match is None or re.search(r"[^XYZI\d\s*\[\]]", match[0].upper()):
        return None
    if re.search(r"(^|[,;\t])\([\d.,]+\)([,;\t]|$)", line):
        return None  # a spreadsheet may mean a negative number
    rest = (
        f"{line[: match.start()]} {line[match.end() :]}".strip(_SEPARATORS)
        .removesuffix("+")
        .strip(_SEPARATORS)
    )
    if rest.startswith("(") and not rest.endswith("j)"):  # a Python pair: ('XX', 0.5)
        rest = rest.strip(f"(){_SEPARATORS}")
    coefficient = to_number(re.sub(r"^\+\s*(?=[-(])", "", rest))
    return None if coefficient is None else (match[0].upper(), coefficient)


def _is_title(line: str) -> bool:
    """A line above the terms may be a title or a header, unless it could be a mistyped term."""
    fields = re.split(f"[{_SEPARATORS}]+", line)
    starts_with_number = re.match(r"[-+(]*\s*[.\d]", line) is not None
    holds_number = any(to_number(field) is not None for field in fields)
    ends_like_a_term = re.search(r"[,;:=\t]\s*\d+[.,]\d+$|(?<!\w)[-+]\d+[.,]\d|\b[IXYZ]{2,}$", line)
    starts_like_a_term = starts_with_number or re.match(r"[IXYZ]{2,}\b", line)
    is_short = len(fields) <= 2
    return not (
        starts_like_a_term or ends_like_a_term or (is_short and (holds_number or _LABEL.search(line)))
    )


def _spelled_out(path: str | Path, terms: list[tuple[int, str, complex]]) -> list[tuple[str, complex]]:
    """Full labels for terms that name their qubits, as OpenFermion's do."""
    placed = []
    for number, label, coefficient in terms:
        factors = re.findall(r"([XYZI])(\d+)", label)
        letters = {int(qubit): letter for letter, qubit in factors}
        unplaced = re.search(r"[XYZ](?!\d)", label)
        if unplaced or len(letters) < len(factors) or max(letters, default=0) > MAX_QUBIT_INDEX:
            raise InputError(
                f"{path}, line {number}: each letter of {label} needs a qubit of its own, like X0 Z2"
            )
        placed.append((letters, coefficient))
    qubits = 1 + max(max(letters, default=0) for letters, _ in placed)
    return [
        ("".join(letters.get(q, "I") for q in reversed(range(qubits))), value) for letters, value in placed
    ]
