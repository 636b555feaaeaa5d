"""Why a program was refused, and the limits on what is read."""

from qarena.errors import InputError

LIMITS = {
    "size": 8_000_000,
    "nesting": 50,
    "qubits": 4_096,
    "bits": 65_536,
    "unrolled gates": 10_000_000,
    "operations": 1_000_000,
    "unrolling steps": 150_000,
    "expression size": 200,
    "integer bits": 1_024,
}


class QasmError(InputError):
    """A program that cannot be read.

    `line` and `column` count from 1, and are 0 if the fault has no place in the text. `source` names the
    include that holds the fault, and is None for the program itself.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.source: str | None = None
        self.line = 0
        self.column = 0

    def locate(self, text: str, offset: int, source: str | None) -> "QasmError":
        """Record where the fault lies, unless a more exact place is known already."""
        if not self.line:
            self.source = source
            self.line = text.count("\n", 0, offset) + 1
            self.column = offset - text.rfind("\n", 0, offset)
        return self

    def __str__(self) -> str:
        if not self.line:
            return self.reason
        file = f"{self.source}, " if self.source else ""
        return f"{file}line {self.line}, column {self.column}: {self.reason}"


class QasmLimitError(QasmError):
    """A program past a limit, which may well be valid. `limit` is the limit's name, such as "qubits"."""

    limit = ""


class QasmUnsupportedError(QasmError):
    """Valid OpenQASM that is no fixed list of operations, such as a `while` on a measured bit."""


def past_limit(limit: str, detail: str) -> QasmLimitError:
    error = QasmLimitError(f"past the limit on {limit} ({LIMITS[limit]:,}): {detail}")
    error.limit = limit
    return error
