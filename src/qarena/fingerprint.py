"""Hashes of settings and of code, which decide what a change makes stale."""

import ast
import functools
import hashlib
import importlib.util
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Settings reach a job as values, which are hashed; wording and file handling change no number.
_WITHOUT_EFFECT = (
    "qarena.config",
    "qarena.errors",
    "qarena.fingerprint",
    "qarena.job_server",
    "qarena.jobs",
    "qarena.provenance",
    "qarena.storage.atomic",
)


def settings_hash(settings: Any) -> str:
    """A short hash of any JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


@functools.cache
def code_hash(*sources: str | Path) -> str:
    """A hash of the syntax trees of `sources` (module names or files) and of the modules they import.

    It follows imports within qarena, the sources' own packages and the current folder, lazy ones included.
    Comments, docstrings and layout do not count. Nothing is imported.
    """
    packages = {"qarena", *(source.partition(".")[0] for source in sources if isinstance(source, str))}
    pending = [source if isinstance(source, Path) else module_file(source) for source in sources]
    trees: dict[Path, str] = {}
    while pending:
        file = pending.pop()
        if file is None or file in trees:
            continue
        trees[file], imports = _parse(file)
        for name in imports:
            if name.startswith("."):
                level = len(name) - len(name.lstrip("."))
                pending.append(_source_at(file.parents[level - 1].joinpath(*name.split("."))))
            elif not name.startswith(_WITHOUT_EFFECT):
                top = name.partition(".")[0]
                pending.append(module_file(name) if top in packages or _is_local(top) else None)
    return settings_hash(sorted(trees.values()))


@functools.cache
def module_file(name: str) -> Path | None:
    """The source file of module `name`, if it has one."""
    top, *rest = name.split(".")
    spec = importlib.util.find_spec(top) if top.isidentifier() else None
    if spec is None:
        return None
    if not rest:
        return Path(spec.origin) if spec.origin and spec.origin.endswith(".py") else None
    files = (_source_at(Path(folder, *rest)) for folder in spec.submodule_search_locations or ())
    return next(filter(None, files), None)


@functools.cache
def _is_local(name: str) -> bool:
    return _source_at(Path(name)) is not None


def _source_at(stem: Path) -> Path | None:
    return next((file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()), None)


@functools.cache
def _parse(file: Path) -> tuple[str, tuple[str, ...]]:
    tree = ast.parse(file.read_bytes(), filename=file)
    imports: list[str] = []
    for node in _statements(tree):
        imports += _imported_names(node)
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    return ast.unparse(tree), tuple(imports)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but it skips expressions, which are most of a tree."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)


def _imported_names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        dots, module = "." * node.level, node.module or ""
        yield dots + module
        yield from (dots + f"{module}.{alias.name}".lstrip(".") for alias in node.names)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
