"""A module's source, reduced to what can change a number. Nothing is imported.

Comments, docstrings, layout, the types of arguments and the wording of errors and log lines are left out.
"""

import ast
import hashlib
import importlib.util
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from qarena.errors import QarenaError
from qarena.storage.atomic import write_text

ALWAYS = ""
"""The name of the statements that take effect on import, whichever definition is asked for."""

_PACKAGE = Path(__file__).parents[1]
_THIS_CODE = Path(__file__).read_bytes()
_TYPES = {(ast.arg, "annotation"), (ast.FunctionDef, "returns")}
_SILENT_FIELDS = ("ctx", "kind", "msg", "type_comment", "type_params")
_LOGS = re.compile(r"print|warnings\.warn|(_?logger|logging)\.(debug|info|warning|error|exception)")
_MESSAGES = re.compile(r"located|Failure|[\w.]+Error")
_REGISTERS = re.compile(r"register|overload")


class Definition(NamedTuple):
    text: str
    uses: list[str]
    """The names in it, with their attributes, such as `np.linalg.norm`."""


class SyntaxTree(NamedTuple):
    imports: dict[str, list[str]]
    """What each imported name stands for, in lazy imports too. A relative one keeps its dots."""
    definitions: dict[str, Definition]
    """The top-level statements, by the name that they define."""


def syntax_tree(file: Path) -> SyntaxTree:
    """The file's tree. qarena's own are kept beside their bytecode, since every job needs them."""
    source = file.read_bytes()
    if not file.is_relative_to(_PACKAGE):
        return _parsed(source, file)
    cache = Path(importlib.util.cache_from_source(file)).with_suffix(".tree")
    key = hashlib.sha256(_THIS_CODE + source).hexdigest()
    with suppress(OSError, ValueError, KeyError):  # missing, damaged or stale
        imports, definitions = json.loads(cache.read_bytes())[key]
        return SyntaxTree(imports, {name: Definition(*fields) for name, fields in definitions.items()})
    tree = _parsed(source, file)
    with suppress(QarenaError):  # an install may be read-only
        write_text(cache, json.dumps({key: tree}))
    return tree


def _parsed(source: bytes, file: Path) -> SyntaxTree:
    module = ast.parse(source, filename=file)
    imports: dict[str, list[str]] = {}
    for node in _statements(module):
        for name, target in _bindings(node):
            imports[name] = sorted({*imports.get(name, ()), target})
    statements: dict[str, list[ast.stmt]] = {ALWAYS: []}
    for statement in module.body:
        for name in _defined_names(statement):
            statements.setdefault(name, []).append(statement)
    return SyntaxTree(imports, {name: _definition(body, imports) for name, body in statements.items()})


def _definition(statements: list[ast.stmt], imports: dict[str, list[str]]) -> Definition:
    uses: set[str] = set()
    shape = _shape(statements, uses)
    imported = {use.partition(".")[0] for use in uses} & imports.keys()
    meanings = sorted((use, target) for use in imported for target in imports[use])
    return Definition(repr([shape, meanings]), sorted(uses))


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
