"""Active-space integrals from an FCIDUMP file (Knowles and Handy 1989), with errors that name the line."""

import re
from pathlib import Path

import numpy as np

from qarena.chemistry.active_space import MAX_ORBITALS, ActiveSpace
from qarena.errors import InputError
from qarena.storage.numbers import to_number
from qarena.storage.text import read_text


def read_fcidump(path: str | Path) -> ActiveSpace:
    text = read_text(path)
    header = re.search(r"[&$]FCI\b(.*?)(?:[&$]END|/)", text, re.IGNORECASE | re.DOTALL)
    if header is None:
        raise InputError(f"{path}: has no header from &FCI to &END")
    orbitals, electrons = _counts(path, header[1].upper())
    one_body, two_body, constant = np.zeros((orbitals,) * 2), np.zeros((orbitals,) * 4), 0.0
    first_line = text.count("\n", 0, header.end()) + 1
    for number, line in enumerate(text[header.end() :].split("\n"), start=first_line):
        fields = line.replace(";", " ").split()
        if not fields:
            continue
        value = to_number(fields[0])
        indices = [int(field) - 1 for field in fields[1:] if re.fullmatch("[0-9]{1,4}", field)]
        if value is None or value.imag or len(fields) != 5 or len(indices) != 4 or max(indices) >= orbitals:
            raise InputError(
                f"{path}, line {number}: write a real value and four orbitals from 0 to {orbitals}"
            )
        p, q, r, s = indices
        if min(indices) >= 0:
            for left in ((p, q), (q, p)):
                for right in ((r, s), (s, r)):
                    two_body[*left, *right] = two_body[*right, *left] = value.real
        elif min(p, q) >= 0 > max(r, s):
            one_body[p, q] = one_body[q, p] = value.real
        elif max(indices) < 0:
            constant = value.real
        elif max(q, r, s) >= 0:  # what is left is an orbital energy, which is not needed
            raise InputError(f"{path}, line {number}: only the last two, three or four orbitals can be 0")
    if not one_body.any():
        raise InputError(f"{path}: has no one-electron integrals; it may be cut short")
    return ActiveSpace(one_body, two_body, constant, electrons, tuple(range(orbitals)))


def _counts(path: str | Path, header: str) -> tuple[int, tuple[int, int]]:
    """The orbitals, and the alpha and beta electrons."""
    values = {key: int(value) for key, value in re.findall(r"(\w+)\s*=\s*([0-9]{1,6})", header)}
    if "NORB" not in values or "NELEC" not in values:
        raise InputError(f"{path}: the header needs NORB and NELEC")
    if values.get("IUHF") or re.search(r"UHF\s*=\s*\.?T", header):
        raise InputError(f"{path}: holds unrestricted integrals; write them from restricted orbitals")
    orbitals, electrons, spin = values["NORB"], values["NELEC"], values.get("MS2", 0)
    if orbitals > MAX_ORBITALS:
        raise InputError(
            f"{path}: NORB={orbitals} takes {2 * orbitals} qubits, and the limit is {2 * MAX_ORBITALS}"
        )
    if (electrons - spin) % 2 or not electrons > 0 or not spin <= electrons <= 2 * orbitals - spin:
        raise InputError(f"{path}: NELEC={electrons} with spin MS2={spin} does not fit NORB={orbitals}")
    return orbitals, ((electrons + spin) // 2, (electrons - spin) // 2)
