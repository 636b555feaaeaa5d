"""Bit masks, and Boolean functions of `logic.Bit`s or arrays for the actions that oracles must have."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_, xor
from typing import Any


def ones(mask: int) -> list[int]:
    """The places of the bits that are set."""
    return [place for place in range(mask.bit_length()) if mask >> place & 1]


def all_of(bits: Iterable[Any]) -> Any:
    """Their AND."""
    return reduce(and_, bits, True)


def parity(bits: Iterable[Any]) -> Any:
    """Their XOR, which is also the OR of events that exclude one another."""
    return reduce(xor, bits, False)


def spells(bits: Sequence[Any], value: int) -> Any:
    """Whether the bits, lowest first, are the number `value`."""
    return all_of(bit if value >> place & 1 else ~bit for place, bit in reversed(list(enumerate(bits))))
