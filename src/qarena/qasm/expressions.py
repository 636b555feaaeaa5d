"""The grammar of expressions and types."""

from typing import NamedTuple

from qarena.qasm.errors import LIMITS, past_limit
from qarena.qasm.tokens import Node, Source, Tokens

TYPES = frozenset({"bit", "bool", "int", "uint", "float", "angle", "duration", "stretch", "array"})
_NANOSECONDS = {"ns": 1.0, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}
_LEVELS = ("++", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {mark: level for level, marks in enumerate(_LEVELS) for mark in marks.split()}
_UNARY = len(_LEVELS)


class Type(NamedTuple):
    name: str
    width: Node | None = None
    shape: tuple[Node, ...] = ()
    """The lengths of an array whose elements have this type."""


class ExpressionParser(Tokens):
    def __init__(self, source: Source, version: int) -> None:
        super().__init__(source)
        self.version = version
        self.keywords_as_names: set[str] = set()

    def expression(self, lowest: int = 0) -> Node:
        self.descend()
        at = self.at
        first = self._factor()
        rest = []  # flat, so that a long sum is no deep tree
        while (level := _PRECEDENCE.get(self.token, -1)) >= lowest:
            rest.append((self.take(), self.expression(level + 1)))
        self.depth -= 1
        return self.node("chain", at, first, rest) if rest else first

    def operand(self) -> Node:
        """A name, with any indices."""
        at = self.at
        return self._indexed(self.node("lookup", at, self.name()))

    def selection(self) -> Node:
        """What stands between square brackets: an index, a range or a set."""
        at = self.at
        if self.token == "{":
            return self.expression()
        bounds = [None if self.token == ":" else self.expression()]
        while len(bounds) < 3 and self.accept(":"):
            left_out = len(bounds) == 1 and self.token in (":", "]")
            bounds.append(None if left_out else self.expression())
        if len(bounds) == 1 and bounds[0] is not None:
            return bounds[0]
        return self.node("bounds", at, bounds[0], bounds[1] if len(bounds) == 3 else None, bounds[-1])

    def type(self) -> Type:
        if self.token == "complex":
            raise self.unsupported("'complex'")
        if self.token not in TYPES and self.token != "qubit":
            raise self.expected("a type")
        name = self.take()
        if name != "array":
            return Type(name, self.width())
        self.expect("[")
        with self.nested():
            element = self.type()
        self.expect(",")
        if self.token == "#" and self.peek() == "dim":
            raise self.unsupported("an array of unknown length")
        return element._replace(shape=tuple(self.listed(self.expression, "]")))

    def width(self) -> Node | None:
        if not self.accept("["):
            return None
        width = self.expression()
        self.expect("]")
        return width

    def _factor(self) -> Node:
        at = self.at
        if self.token in ("-", "+", "!", "~"):
            return self.node("unary", at, self.take(), self.expression(_UNARY))
        base = self._indexed(self._atom())
        if self.accept("**") or (self.version == 2 and self.accept("^")):
            return self.node("chain", at, base, [("**", self.expression(_UNARY))])
        return base

    def _indexed(self, base: Node) -> Node:
        selections = []
        while self.accept("["):
            if self.token == "]":
                raise self.expected("an index")
            selections += self.listed(self.selection, "]")
        return self.node("index", base.at, base, selections) if selections else base

    def _atom(self) -> Node:
        at = self.at
        if self.kind == "number":
            return self.node("literal", at, self._number())
        if self.kind == "string" and self.token[1:-1].strip("_") and not self.token[1:-1].strip("01_"):
            return self.node("bit_string", at, self.take()[1:-1].replace("_", ""))
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept("{"):
            return self.node("array", at, self.listed(self.expression, "}"))
        if self.accept("measure"):
            return self.node("measurement", at, self.operand())
        if self.kind != "name":
            raise self.expected("a value")
        if self.token in ("durationof", "complex") and self.peek() in ("(", "["):
            raise self.unsupported(repr(self.token))
        if self.token in TYPES and self.token not in self.keywords_as_names and self.peek() in ("(", "["):
            target = self.type()
            self.expect("(")
            value = self.expression()
            self.expect(")")
            return self.node("cast", at, target, value)
        name = self.take()
        if self.accept("("):
            return self.node("function", at, name, self.listed(self.expression, ")"))
        return self.node("lookup", at, name)

    def _number(self) -> int | float:
        at = self.at
        text = self.take().replace("_", "")
        if self.token == "im":
            raise self.unsupported("an imaginary number")
        unit = self.take() if self.token in (*_NANOSECONDS, "dt") else None
        if len(text) > LIMITS["integer bits"]:
            raise self.place(past_limit("integer bits", "this number is too long"), at)
        try:
            if text[:2].lower() in ("0x", "0b", "0o"):
                return int(text, 0)
            if unit in _NANOSECONDS:
                return float(text) * _NANOSECONDS[unit]
            return int(text) if text.isdigit() else float(text)
        except ValueError:
            raise self.error(f"{text!r} is no number", at) from None
