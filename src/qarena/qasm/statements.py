"""The grammar of statements. One is parsed at a time, so that a fault stops the reading early."""

from collections.abc import Callable

from qarena.qasm.expressions import TYPES, ExpressionParser, Type
from qarena.qasm.tokens import Node, Source

_MODIFIERS = frozenset({"ctrl", "negctrl", "inv", "pow"})
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "**=", "&=", "|=", "^=", "<<=", ">>="})
_UNSUPPORTED = frozenset({"extern", "cal", "defcal", "defcalgrammar", "complex"})
_GLOBAL = frozenset({"OPENQASM", "include", "gate", "opaque", "def", "qubit", "qreg", "input", "output"})
_VERSION_2 = frozenset(
    {"OPENQASM", "include", "gate", "opaque", "qreg", "creg", "measure", "reset", "barrier", "if"}
)
_KEYWORDS = (
    TYPES
    | _MODIFIERS
    | _UNSUPPORTED
    | (_GLOBAL | _VERSION_2) - {"opaque"}
    | {"const", "let", "for", "in", "while", "else", "switch", "case", "default", "box", "delay", "gphase"}
    | {"break", "continue", "end", "return"}
)


class Parser(ExpressionParser):
    """`liberty(message, source, at)` is told of each departure from the standard."""

    def __init__(self, source: Source, version: int, liberty: Callable[[str, Source, int], None]) -> None:
        super().__init__(source, version)
        self._report = liberty
        self._in_gate = False
        self._jumps = 0

    def statement(self) -> Node:
        # An annotation runs to the end of its line.
        while self.token == "@" and self.source.text[self.end : self.end + 1].isidentifier():
            line_end = self.source.text.find("\n", self.at)
            self.seek(line_end if line_end >= 0 else len(self.source.text))
        at, word = self.at, self.token
        if word == "{":
            return self._body()
        if self.accept(";"):
            self._liberty("a stray semicolon", at)
            return self.node("block", at, [])
        if self.kind != "name":
            raise self.expected("a statement")
        if word in _UNSUPPORTED:
            raise self.unsupported(repr(word))
        parse = _STATEMENTS.get(word)
        if parse is None or (word in ("input", "output") and self.peek() in ("=", "[")):
            return self._call_or_assignment(at)
        if word in _GLOBAL and (self.depth or self._in_gate):
            raise self.error(f"{word!r} is allowed only at the top level; is a '}}' missing before it?")
        if word not in _VERSION_2:
            self._needs_version_3(repr(word), at)
        return parse(self, at)

    def close_gate(self) -> None:
        self.expect("}")
        self._in_gate = False

    def _liberty(self, message: str, at: int) -> None:
        self._report(message, self.source, at)

    def _needs_version_3(self, what: str, at: int) -> None:
        if self.version == 2:
            self._liberty(f"{what} in OpenQASM 2", at)

    def _new_name(self) -> str:
        if self.token in (_KEYWORDS if self.version == 3 else _VERSION_2):
            self._liberty(f"the keyword {self.token!r} as a name", self.at)
        if self.token.startswith("$"):
            raise self.expected("a name")
        if self.token in TYPES:
            self.keywords_as_names.add(self.token)
        return self.name()

    def _ended(self, kind: str, at: int, *parts: object) -> Node:
        self.expect(";")
        return self.node(kind, at, *parts)

    def _body(self) -> Node:
        at = self.at
        statements = []
        with self.nested():
            if not self.accept("{"):
                return self.node("block", at, [self.statement()])
            while not self.accept("}"):
                if not self.token:
                    raise self.error("this '{' is never closed", at)
                statements.append(self.statement())
        return self.node("block", at, statements)

    def _bracketed(self) -> Node:
        self.expect("(")
        value = self.expression()
        self.expect(")")
        return value

    def _header(self, at: int) -> Node:
        if self.count:
            self._liberty("a version line that is not the first", at)
        self.take()
        if self.token.partition(".")[0] not in ("2", "3"):
            raise self.expected("version 2.0 or 3.0")
        self.version = int(self.take()[0])
        return self._ended("header", at, self.version)

    def _include(self, at: int) -> Node:
        self.take()
        if self.kind != "string":
            raise self.expected("a file name in quotes")
        name = self.take()[1:-1]
        if not self.accept(";"):
            self._liberty("an include with no semicolon", at)
        return self.node("include", at, name)

    def _gate(self, at: int) -> Node:
        """The head alone. The interpreter reads the body, which may be megabytes long, as it goes."""
        opaque = self.take() == "opaque"
        if opaque and self.version == 3:
            self._liberty("'opaque' in OpenQASM 3", at)
        name = self._new_name()
        params = self.listed(self._new_name, ")") if self.accept("(") else []
        if self.kind != "name":
            raise self.expected("the names of the gate's qubits")
        qubits = self.listed(self._new_name, ";" if opaque else "{")
        self._in_gate = not opaque
        return self.node("define_gate", at, name, params, qubits, None if opaque else self)

    def _def(self, at: int) -> Node:
        self.take()
        name = self._new_name()
        self.expect("(")
        arguments = self.listed(self._argument, ")")
        returns = self.type() if self.accept("->") else None
        if self.token != "{":
            raise self.expected("'{'")
        return self.node("define_subroutine", at, name, arguments, returns, self._body())

    def _argument(self) -> tuple[Type, str]:
        if self.token in ("readonly", "mutable"):
            self.take()
        return self._typed_name()

    def _typed_name(self) -> tuple[Type, str]:
        if self.token in ("qreg", "creg"):
            kind = "qubit" if self.take() == "qreg" else "bit"
            name = self._new_name()
            return Type(kind, self.width()), name
        declared = self.type()
        name = self._new_name()
        if self.token != "[":
            return declared, name
        self._liberty("a length after the name, as in 'qubit q[2]'", self.at)
        length = self.width()
        assert length is not None
        if declared.name in ("qubit", "bit") and declared.width is None:
            return declared._replace(width=length), name
        return declared._replace(shape=(length,)), name

    def _declaration(self, at: int) -> Node:
        role = self.take() if self.token in ("const", "input", "output") else ""
        if role == "const" and self.peek() == "=":
            self._liberty("a constant with no type", at)
            declared, name = None, self._new_name()
        else:
            declared, name = self._typed_name()
        if declared is not None and declared.name == "qubit":
            if role or declared.shape:
                raise self.error("qubits are declared as 'qubit[n] name;'", at)
            return self._ended("declare_qubits", at, name, declared.width)
        if role == "input":
            return self._ended("declare_input", at, name, declared)
        if role == "const" and self.token != "=":
            raise self.expected("'=' and the constant's value")
        value = self.expression() if self.accept("=") else None
        return self._ended("declare", at, name, declared, value, role == "const")

    def _let(self, at: int) -> Node:
        self.take()
        name = self._new_name()
        self.expect("=")
        return self._ended("alias", at, name, self.expression())

    def _measure(self, at: int) -> Node:
        self.take()
        measurement = self.node("measurement", at, self.operand())
        if self.accept("->"):
            return self._ended("assign", at, self.operand(), "=", measurement)
        return self._ended("discard", at, measurement)

    def _on_qubits(self, at: int) -> Node:
        kind = self.take()
        if kind == "delay":
            self.width()
        if kind == "reset" and self.token == ";":
            raise self.expected("the qubits to reset")
        return self.node(kind, at, self.listed(self.operand, ";"))

    def _box(self, at: int) -> Node:
        self.take()
        self.width()
        return self._body()

    def _if(self, at: int) -> Node:
        self.take()
        test, then = self._bracketed(), self._body()
        return self.node("branch", at, test, then, self._body() if self.accept("else") else None)

    def _switch(self, at: int) -> Node:
        self.take()
        value = self._bracketed()
        self.expect("{")
        cases = []
        with self.nested():
            while self.accept("case"):
                self.descend()  # the cases become a chain of if and else
                tests = [self._equals(value, self.expression())]
                while self.accept(",") and self.token != "{":
                    tests.append(self._equals(value, self.expression()))
                test = self.node("chain", at, tests[0], [("||", other) for other in tests[1:]])
                cases.append((test, self._body()))
            self.depth -= len(cases)
        chain = self._body() if self.accept("default") else self.node("block", at, [])
        self.expect("}")
        for test, body in reversed(cases):
            chain = self.node("branch", at, test, body, chain)
        return chain

    def _equals(self, left: Node, right: Node) -> Node:
        return self.node("chain", right.at, left, [("==", right)])

    def _for(self, at: int) -> Node:
        self.take()
        if self.token == "(":
            raise self.error("a loop is written 'for int i in [first:last] { ... }'")
        if self.peek() == "in":
            self._liberty("a loop variable with no type", self.at)
            declared = None
        else:
            declared = self.type()
        name = self._new_name()
        self.expect("in")
        if self.accept("["):
            values = self.selection()
            if values.kind != "bounds":
                raise self.expected("':', as in [first:last]; a list of values is written {1, 2}")
            self.expect("]")
        else:
            values = self.expression()
        jumps, body = self._jumps, self._body()
        return self.node("for_loop", at, declared, name, values, body, self._jumps > jumps)

    def _while(self, at: int) -> Node:
        self.take()
        return self.node("while_loop", at, self._bracketed(), self._body())

    def _jump(self, at: int) -> Node:
        word = self.take()
        self._jumps += word != "continue"
        return self._ended(
            "jump", at, word, self.expression() if word == "return" and self.token != ";" else None
        )

    def _call_or_assignment(self, at: int) -> Node:
        if self.peek() == "[" or self.peek() in _ASSIGNMENTS:
            target = self.operand()
            if self.token not in _ASSIGNMENTS:
                raise self.expected("'='")
            self._needs_version_3("an assignment", at)
            return self._ended("assign", at, target, self.take(), self.expression())
        modifiers = []
        while self.token in _MODIFIERS and self.peek() in ("(", "@"):
            self._needs_version_3("a gate modifier", at)
            word = self.take()
            takes_value = word == "pow" or (word != "inv" and self.token == "(")
            modifiers.append((word, self._bracketed() if takes_value else None))
            self.expect("@")
        name = self.name()
        params = self.listed(self.expression, ")") if self.accept("(") else []
        return self.node("call", at, name, params, self.listed(self.operand, ";"), modifiers)


_STATEMENTS: dict[str, Callable[[Parser, int], Node]] = {
    **dict.fromkeys((*TYPES, "qubit", "qreg", "creg", "const", "input", "output"), Parser._declaration),
    **dict.fromkeys(("reset", "barrier", "delay"), Parser._on_qubits),
    **dict.fromkeys(("break", "continue", "return", "end"), Parser._jump),
    **dict.fromkeys(("gate", "opaque"), Parser._gate),
    "OPENQASM": Parser._header,
    "include": Parser._include,
    "def": Parser._def,
    "let": Parser._let,
    "measure": Parser._measure,
    "box": Parser._box,
    "if": Parser._if,
    "switch": Parser._switch,
    "for": Parser._for,
    "while": Parser._while,
}
