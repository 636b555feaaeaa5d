"""Values that are known only later: angles that depend on parameters, and tests of measured bits."""

from collections.abc import Callable, Mapping
from typing import Any

from qarena.qasm.errors import LIMITS, QasmError, past_limit


class Symbolic:
    """A named unknown (`Symbol`), or a function of some (`Formula`)."""

    __slots__ = ("size",)
    size: int

    def evaluate(self, values: Mapping[Any, Any]) -> Any:
        """Put in `values`, by symbol name. The result is a number unless a symbol is left."""
        return self.fold(lambda symbol: values.get(symbol.name, symbol), Formula.of)

    def symbols(self) -> set[Any]:
        """The names of the unknowns."""
        return self.fold(
            lambda symbol: {symbol.name},
            lambda _, *parts: set().union(*(part for part in parts if isinstance(part, set))),
        )

    def fold(self, leaf: Callable[["Symbol"], Any], apply: Callable[..., Any]) -> Any:
        """Reduce the tree from its leaves: `leaf(symbol)`, then `apply(function, *arguments)`."""
        if isinstance(self, Symbol):
            return leaf(self)
        assert isinstance(self, Formula)
        parts = [part.fold(leaf, apply) if isinstance(part, Symbolic) else part for part in self.arguments]
        return apply(self.function, *parts)


class Symbol(Symbolic):
    """An `input` or a gate's parameter, named by a string, or measured bits, named by their indices."""

    __slots__ = ("name",)

    def __init__(self, name: str | tuple[int, ...]) -> None:
        self.name = name
        self.size = 1

    def __repr__(self) -> str:
        return str(self.name)


class Formula(Symbolic):
    __slots__ = ("arguments", "function")

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function = function
        self.arguments = arguments
        self.size = 1 + sum(part.size for part in arguments if isinstance(part, Symbolic))
        if self.size > LIMITS["expression size"]:
            raise past_limit("expression size", "an expression of unknowns has too many terms")

    def __repr__(self) -> str:
        return f"{self.function.__name__}({', '.join(map(repr, self.arguments))})"

    @staticmethod
    def of(function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(*arguments)` now if the arguments are known, and otherwise a formula for it."""
        for argument in arguments:
            if isinstance(argument, Symbolic):
                return Formula(function, arguments)
        try:
            return function(*arguments)
        except QasmError:
            raise
        except ZeroDivisionError:
            raise QasmError("division by zero") from None
        except (ArithmeticError, TypeError, ValueError):
            shown = ", ".join(f"{argument!r:.40}" for argument in arguments)
            raise QasmError(f"{function.__name__.strip('_')}({shown}) has no value") from None
