"""The values that expressions have, and the operators and functions on them."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qarena.qasm.errors import LIMITS, QasmError, past_limit


@dataclass(slots=True)
class Wires:
    """Qubits or classical bits of the circuit. `lone` tells `q[0]` from the slice `q[0:0]`."""

    indices: tuple[int, ...]
    lone: bool = False


class Qubits(Wires):
    __slots__ = ()


class Clbits(Wires):
    __slots__ = ()


@dataclass(slots=True)
class Measurement:
    """A `measure` whose destination is not yet known."""

    qubits: Qubits
    is_returned: bool = False
    """From a subroutine, whose call the standard allows in any expression."""


class Word(int):
    """An integer that knows its width, such as the bit string "0101"."""

    width: int

    def __new__(cls, value: int, width: int) -> "Word":
        word = super().__new__(cls, value % (1 << width))
        word.width = width
        return word

    def bits(self) -> list[int]:
        return [self >> place & 1 for place in range(self.width)]


def bounded(value: Any) -> Any:
    if isinstance(value, int):
        check_width(value.bit_length())
    return value


def check_width(bits: float) -> None:
    if bits > LIMITS["integer bits"]:
        raise past_limit("integer bits", "this number is too large")


def divide(left: Any, right: Any) -> Any:
    return left // right if isinstance(left, int) and isinstance(right, int) else left / right


def multiply(left: Any, right: Any) -> Any:
    return bounded(left * right)


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        check_width(exponent * (base.bit_length() - 1))
    result = base**exponent
    if isinstance(result, complex):
        raise ValueError
    return bounded(result)


def shift_left(value: int, places: int) -> int:
    check_width(places)
    return Word(value << places, value.width) if isinstance(value, Word) else bounded(value << places)


def xor(left: Any, right: Any) -> Any:
    if isinstance(left, float) or isinstance(right, float):
        raise QasmError("'^' is exclusive or in OpenQASM 3; a power is written '**'")
    return left ^ right


def invert(value: int) -> int:
    if isinstance(value, bool):
        return not value
    return Word(~value, value.width) if isinstance(value, Word) else ~value


def convert(value: Any, name: str, width: int | None) -> Any:
    """`value` as the scalar type `name[width]`."""
    if name == "bool":
        return bool(value)
    if name == "angle":
        return float(value) % math.tau
    if name == "bit":
        return Word(int(value), width or 1)
    if name not in ("int", "uint"):
        return float(value)
    if width is None:
        return int(value)
    half = 1 << width - 1
    return Word(int(value), width) if name == "uint" else (int(value) + half) % (2 * half) - half


BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": multiply,
    "/": divide,
    "%": operator.mod,
    "**": power,
    "<<": shift_left,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}
UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "!": operator.not_,
    "~": invert,
}
CONSTANTS = {
    **dict.fromkeys(("pi", "π"), math.pi),
    **dict.fromkeys(("tau", "τ"), math.tau),
    **dict.fromkeys(("euler", "ℇ"), math.e),
    "true": True,
    "false": False,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "exp", "sqrt", "log", "floor")},
    **{f"arc{name}": getattr(math, f"a{name}") for name in ("sin", "cos", "tan")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan", "ceil", "log2")},
    "ln": math.log,
    "ceiling": math.ceil,
    "pow": power,
    "mod": operator.mod,
    "popcount": int.bit_count,
    "abs": abs,
    "min": min,
    "max": max,
}
_IN_BOTH = {"sin", "cos", "tan", "exp", "sqrt"}
STANDARD_FUNCTIONS = {
    2: _IN_BOTH | {"ln"},
    3: _IN_BOTH | {"log", "floor", "ceiling", "arcsin", "arccos", "arctan", "pow", "mod", "popcount"},
}
