"""Hashes of settings and of code, which decide what a change makes stale."""

import functools
import hashlib
import importlib.util
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qarena.storage.libraries import DECISIVE, version_of
from qarena.storage.syntax_tree import ALWAYS, SyntaxTree, syntax_tree

WITHOUT_EFFECT = (
    # Tables of settings, which reach a job as values and are hashed as such.
    "qarena.config.agents.AGENTS",
    "qarena.config.chemistry.BUILT_IN",
    "qarena.config.hardware.NOISE_MODELS",
    "qarena.config.registry.CHEMISTRY_ENVIRONMENTS",
    "qarena.config.registry.SEARCH_ENVIRONMENTS",
    "qarena.config.built_in_tasks.BUILT_IN_TASKS",
    "qarena.config.built_in_tasks.ENVIRONMENT_DEFAULTS",
    "qarena.config.built_in_tasks.TASKS",
    # Refusals.
    "qarena.config.base",
    "qarena.config.memory",
    "qarena.errors",
    "qarena.validation",
    # Where and when a job runs, and how it is followed.
    "qarena.config.torch_device",
    "qarena.workflow.gpus",
    "qarena.workflow.job_server",
    "qarena.workflow.jobs",
    "qarena.runs.checkpointer",
    "qarena.runs.tensorboard",
    "qarena.runs.progress",
    "qarena.storage.tensorboard",
    # How results are stamped and stored.
    "qarena.config.run",
    "qarena.storage.hashes",
    "qarena.storage.syntax_tree",
    "qarena.storage.libraries",
    "qarena.storage.provenance",
    "qarena.storage.reads",
    "qarena.storage.recorder",
    "qarena.qcb.stamps",
    "qarena.storage.stamps",
    "qarena.storage.atomic",
    "qarena.storage.checkpoint",
    "qarena.storage.lock",
    "qarena.storage.parquet",
)
"""The modules and definitions that no hash of code covers."""

NOT_OWN = ("qarena", *DECISIVE)
"""Without these, what is left of a run's code is the user's."""

_PYTHONS = {*sys.stdlib_module_names, "__main__"}
_syntax_tree = functools.cache(syntax_tree)


def settings_hash(settings: Any) -> str:
    """A short hash of any JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def file_hash(file: str | None) -> str | None:
    """A hash of all of a file, which is read once for each time that it is written."""
    if file is None:
        return None
    status = Path(file).stat()
    return _file_hash(file, status.st_ino, status.st_size, status.st_ctime_ns)


@functools.cache
def _file_hash(file: str, *version: int) -> str:
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


@functools.cache
def code_hash(*sources: str | Path, without: tuple[str, ...] = ()) -> str:
    """A hash of the code that `sources` can reach, as `reached_code` finds it."""
    return settings_hash(sorted(reached_code(*sources, without=without).values()))


def reached_code(*sources: str | Path, without: tuple[str, ...] = ()) -> dict[str, str]:
    """The normalised syntax tree of each definition that `sources` can reach, by its full name.

    A source is a file, a module's name or a definition's. Names are followed into qarena and the user's own
    modules, but not into what `without` names. A user's module counts as a whole, and a library that
    decides numbers by its version.
    """
    left_out = tuple(f"{name}." for name in (*WITHOUT_EFFECT, *without))
    pending, seen = list(sources), set()
    texts: dict[str, str] = {}
    while pending:
        target = pending.pop()
        if target not in seen and not f"{target}.".startswith(left_out):
            seen.add(target)
            found, used = _contents(target)
            texts |= found
            pending += used
    return texts


def own_modules(source: str) -> set[str]:
    """The user's modules to which import statements lead from `source`."""
    return {name.rpartition(".")[0] for name in reached_code(source, without=NOT_OWN)}


def is_installed(path: str | Path) -> bool:
    """Whether the path lies among the installed libraries."""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)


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
def _contents(target: str | Path) -> tuple[dict[str, str], list[str]]:
    """The definitions that `target` names, and the full names that they use."""
    if isinstance(target, str) and (library := DECISIVE.get(_top(target))):
        return {name: f"{name} {version_of(name)}" for name in library}, []
    file, module, name = (target, "", "") if isinstance(target, Path) else _located(target)
    if file is None:
        return {}, []
    tree, is_ours = _syntax_tree(file), _top(module) == "qarena"
    if is_ours and name and (name in tree.definitions or name in tree.imports):
        names, uses = {ALWAYS, name} & tree.definitions.keys(), {name}
    else:
        names, uses = set(tree.definitions), set(tree.imports)
    definitions = {name: tree.definitions[name] for name in names}
    texts = {f"{module or file}.{name}": definition.text for name, definition in definitions.items()}
    uses = uses.union(*(definition.uses for definition in definitions.values()))
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    used = [full for use in uses for full in _full_names(use, tree, module, package)]
    if is_ours:
        return texts, [full for full in used if _top(full) in NOT_OWN]
    return texts, [
        full for full in (*used, package) if _top(full) in (*NOT_OWN, _top(module)) or _is_users(_top(full))
    ]


def _located(target: str) -> tuple[Path | None, str, str]:
    """The file and name of the module in `target`, and the name that follows it, if any."""
    module, name = target, ""
    while module and module_file(module) is None:
        module, _, name = module.rpartition(".")
    return module_file(module), module, name


def _full_names(use: str, tree: SyntaxTree, module: str, package: str) -> Iterator[str]:
    first, dot, rest = use.partition(".")
    if module and first in tree.definitions:
        yield f"{module}.{first}"
    for target in tree.imports.get(first, ()):
        if package or not target.startswith("."):
            yield importlib.util.resolve_name(target, package) + dot + rest


def _top(name: str) -> str:
    return name.partition(".")[0]


@functools.cache
def _is_users(top: str) -> bool:
    """Whether a module or package is neither Python's nor an installed library."""
    spec = importlib.util.find_spec(top) if top.isidentifier() and top not in _PYTHONS else None
    places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
    return not all(map(is_installed, places))


def _source_at(stem: Path) -> Path | None:
    return next((file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()), None)
