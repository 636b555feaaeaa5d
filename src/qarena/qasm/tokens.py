"""A cursor over the tokens of one file, and the nodes that the parser makes of them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from qarena.qasm.errors import LIMITS, QasmError, QasmUnsupportedError, past_limit

T = TypeVar("T")

TRIVIA = r"(?:\s++|//[^\n]*+|/\*(?s:.*?)\*/|\#?pragma\b[^\n]*+)*+"
_TOKEN = re.compile(
    TRIVIA
    + r"""(?:
      (?P<name>[^\W\d]\w*|\$[0-9]+)
    | (?P<number>0[xX][0-9a-fA-F_]+|0[bB][01_]+|0o[0-7_]+
        |(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)(?:[eE][+-]?[0-9]+)?)
    | (?P<string>"[^"\n]*"|'[^'\n]*')
    | (?P<mark>/\*|->|\+\+|&&|\|\||(?:\*\*|<<|>>|[-+*/%&|^=!<>])=?|.)
    | (?P<end>\Z))""",
    re.VERBOSE,
)


class Source(NamedTuple):
    name: str | None
    text: str


class Node(NamedTuple):
    """A statement or expression. The interpreter's method `kind` takes `parts` as its arguments."""

    kind: str
    parts: tuple[Any, ...]
    source: Source
    at: int


class Tokens:
    """`token` is the next token's text, `kind` its class and `at` its offset."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.count = 0
        self.depth = 0
        self.seek(0)

    def seek(self, offset: int) -> None:
        match = _TOKEN.match(self.source.text, offset)
        assert match is not None and match.lastgroup is not None  # noqa: PT018
        self.kind = match.lastgroup
        self.token = match[self.kind]
        self.at, self.end = match.span(self.kind)
        self.previous_end = offset
        if self.token == "/*":
            raise self.error("this comment is never closed with '*/'")

    def take(self) -> str:
        token = self.token
        self.count += 1
        self.seek(self.end)
        return token

    def peek(self) -> str:
        """The token after the next."""
        match = _TOKEN.match(self.source.text, self.end)
        return match[match.lastindex] if match and match.lastindex else ""

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.take()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            # A missing semicolon belongs at the end of its own line, not at the start of the next.
            raise self.expected(repr(token), self.previous_end if token == ";" else self.at)

    def name(self) -> str:
        if self.kind != "name":
            raise self.expected("a name")
        return self.take()

    def listed(self, item: Callable[[], T], closing: str) -> list[T]:
        """Items between commas, up to and including `closing`."""
        items = []
        while self.token != closing:
            items.append(item())
            if not self.accept(","):
                break
        self.expect(closing)
        return items

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.descend()
        yield
        self.depth -= 1

    def descend(self) -> None:
        self.depth += 1
        if self.depth > LIMITS["nesting"]:
            raise self.place(past_limit("nesting", "brackets or blocks lie too deep"), self.at)

    def node(self, kind: str, at: int, *parts: Any) -> Node:
        return Node(kind, parts, self.source, at)

    def expected(self, what: str, at: int | None = None) -> QasmError:
        found = f"{self.token[:40]!r}" if self.token else "the end of the file"
        hint = "; comments start with //" if self.token == "#" else ""
        return self.error(f"expected {what}, found {found}{hint}", at)

    def error(self, reason: str, at: int | None = None) -> QasmError:
        return self.place(QasmError(reason), self.at if at is None else at)

    def unsupported(self, what: str) -> QasmError:
        return self.place(QasmUnsupportedError(f"{what} is not supported"), self.at)

    def place(self, error: QasmError, at: int) -> QasmError:
        return error.locate(self.source.text, at, self.source.name)
