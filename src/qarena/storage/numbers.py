"""Numbers as people type them."""

import re
from collections.abc import Iterable

from qarena.errors import InputError

MAX_MAGNITUDE = 1e30
"""Sums of such numbers still fit the single precision that learners see."""
_GROUP_SPACES = re.compile(r"(?<=\d)[ '\u00a0\u202f\u2009\u2019](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_REAL = r"(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
_NUMBER = re.compile(rf"[+-]?{_REAL}(j|[+-]{_REAL}j)?", re.ASCII)


def to_number(text: str) -> complex | None:
    """A finite real or complex number, with either decimal mark. None for anything else.

    >>> [to_number(text) for text in ("- 0,5", "1.5D-3", "(1+2i)", "nan")]
    [(-0.5+0j), (0.0015+0j), (1+2j), None]
    """
    text = re.sub(r"\s*([+-])\s*", r"\1", text.strip().replace("\N{MINUS SIGN}", "-").lower())
    if re.fullmatch(r"\([\d.,]+\)", text):
        return None  # a spreadsheet may mean a negative number
    text = text.removeprefix("(").removesuffix(")").translate(str.maketrans(",di", ".ej"))
    return value if _NUMBER.fullmatch(text) and abs(value := complex(text)) < float("inf") else None


def check_magnitude(what: str, largest: float) -> None:
    """Refuse a number on which the arithmetic would overflow."""
    if largest > MAX_MAGNITUDE:
        raise InputError(f"{what} is as large as {largest:g}, and the limit is {MAX_MAGNITUDE:g}; rescale it")


def check_marks(path: object, numbers: list[tuple[int, str]]) -> None:
    """Refuse 1,234 among numbers with decimal points, and 1.234 among commas. Each comes with its line."""
    telling = "".join(text for _, text in numbers if not _EITHER_WAY.fullmatch(text))
    other = {mark for mark in ".," if mark not in telling} if re.search("[.,]", telling) else set()
    for line, text in numbers:
        if _EITHER_WAY.fullmatch(text) and not other.isdisjoint(text):
            raise InputError(f"{path}, line {line}: {_in_doubt(text)}")


def _in_doubt(cell: str) -> str:
    return f"{cell!r} could hold a decimal mark or a thousands mark; write it without doubt"


class NumberStyle:
    """The decimal mark of a table, which says whether 1,234 is about one or about a thousand."""

    def __init__(self, cells: Iterable[str], *, delimiter: str) -> None:
        telling = [c for c in cells if not _EITHER_WAY.fullmatch(c) and to_number(c) is not None]
        marks = {mark for mark in ".," if any(mark in cell for cell in telling)}
        self._decimal = marks.pop() if len(marks) == 1 else "," if delimiter == ";" and not marks else None

    def real(self, cell: str) -> float:
        text = _GROUP_SPACES.sub("", cell.removeprefix("'"))
        if _EITHER_WAY.fullmatch(text):
            if "," in text and self._decimal == ".":
                text = text.replace(",", "")
            elif ("," in text) != (self._decimal == ","):
                raise InputError(_in_doubt(cell))
        elif grouped := re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", text):
            text = text.replace(grouped[1], "")
        value = to_number(text)
        if value is None or value.imag:
            raise InputError(f"{cell!r} is not a finite number" if cell else "the value is missing")
        return value.real
