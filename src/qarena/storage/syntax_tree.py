"""A module's source, reduced to what can change a number. Nothing is imported.

Comments, docstrings, layout, the types of arguments and the wording of errors and log lines are left out.
"""

import ast
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ALWAYS = ""
"""The name of the statements that take effect on import, whichever definition is asked for."""

_TYPES = {(ast.arg, "annotation"), (ast.FunctionDef, "returns")}
_SILENT_FIELDS = ("ctx", "kind", "msg", "type_comment", "type_params")
_LOGS = re.compile(r"print|warnings\.warn|(_?logger|logging)\.(debug|info|warning|error|exception)")
_MESSAGES = re.compile(r"located|Failure|[\w.]+Error")
_REGISTERS = re.compile(r"register|overload")


class Definition(NamedTuple):
    text: str
    uses: frozenset[str]
    """The names in it, with their attributes, such as `np.linalg.norm`."""


class SyntaxTree:
    def __init__(self, file: Path) -> None:
        tree = ast.parse(file.read_bytes(), filename=file)
        self.imports: dict[str, set[str]] = defaultdict(set)
        """What each imported name stands for, in lazy imports too. A relative one keeps its dots."""
        for node in _statements(tree):
            for name, target in _bindings(node):
                self.imports[name].add(target)
        self.statements: dict[str, list[ast.stmt]] = {ALWAYS: []}
        """The top-level statements, by the name that they define."""
        for statement in tree.body:
            for name in _defined_names(statement):
                self.statements.setdefault(name, []).append(statement)
        self.definition = functools.cache(self._definition)

    def _definition(self, name: str) -> Definition:
        uses: set[str] = set()
        shape = _shape(self.statements[name], uses)
        imported = {use.partition(".")[0] for use in uses} & self.imports.keys()
        meanings = sorted((use, target) for use in imported for target in self.imports[use])
        return Definition(repr([shape, meanings]), frozenset(uses))


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but it skips expressions, which are most of a tree."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)


def _bindings(node: ast.AST) -> Iterator[tuple[str, str]]:
    match node:
        case ast.Import(names):
            yield from ((alias.asname or alias.name, alias.name) for alias in names)
            tops = (alias.name.partition(".")[0] for alias in names if not alias.asname)
            yield from ((top, top) for top in tops)
        case ast.ImportFrom(module, names, level):
            prefix = "." * level + (f"{module}." if module else "")
            yield from ((alias.asname or alias.name, prefix + alias.name) for alias in names)


def _defined_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            registers = any(_REGISTERS.search(ast.unparse(node)) for node in statement.decorator_list)
            return [statement.name, ALWAYS] if registers else [statement.name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) | ast.AugAssign(ast.Name(name)):
            return [name]
        case ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return []
    return [ALWAYS]


def _shape(node: Any, uses: set[str]) -> Any:
    """`node` as nested lists. The names in it are added to `uses`."""
    if isinstance(node, list):
        return [shape for item in node if (shape := _shape(item, uses)) != []]
    if not isinstance(node, ast.AST):
        return node
    if name := _dotted(node):
        uses.add(name)
        return name
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
            return []
        case ast.Expr(ast.Call(function) as call) if _LOGS.fullmatch(_dotted(function)):
            # A call among the arguments may have an effect, such as drawing a random number.
            return _shape([inner for inner in ast.walk(call) if isinstance(inner, ast.Call)][1:], uses)
        case ast.Raise(ast.Call() as call):
            return ["Raise", _without_wording(call, uses)]
        case ast.Call(function) if _MESSAGES.fullmatch(_dotted(function)):
            return _without_wording(node, uses)
    kind = type(node)
    fields = (field for field in node._fields if field not in _SILENT_FIELDS and (kind, field) not in _TYPES)
    return [kind.__name__, *(_shape(getattr(node, field), uses) for field in fields)]


def _without_wording(call: ast.Call, uses: set[str]) -> Any:
    """A word such as "no_qasm" stays, since it may be a kind of failure that is counted."""
    return _shape([call.func, *(part for part in (*call.args, *call.keywords) if not _has_prose(part))], uses)


def _has_prose(node: ast.AST) -> bool:
    values = (inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant))
    return any(isinstance(value, str) and " " in value for value in values)


def _dotted(node: ast.AST) -> str:
    """`a.b.c` for such an expression, and else the empty string."""
    if isinstance(node, ast.Attribute):
        return (owner := _dotted(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
