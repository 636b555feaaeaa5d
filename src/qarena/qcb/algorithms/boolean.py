"""Boolean functions of `logic.Bit`s or of arrays, for the actions that oracles are checked against."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_, xor
from typing import Any


def all_of(bits: Iterable[Any]) -> Any:
    """Their AND."""
    return reduce(and_, bits, True)


def parity(bits: Iterable[Any]) -> Any:
    """Their XOR, which is also the OR of events that exclude one another."""
    return reduce(xor, bits, False)


def spells(bits: Sequence[Any], value: int) -> Any:
    """Whether the bits, lowest first, are the number `value`."""
    return all_of(bit if value >> place & 1 else ~bit for place, bit in reversed(list(enumerate(bits))))
