"""Public names that load on first use, since PyTorch, Qiskit and Numba take seconds to import."""

import ast
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from typing import Any


def on_first_use(package: str) -> Callable[[str], Any]:
    """A package's `__getattr__`: a name that it imports under `TYPE_CHECKING`, or else a submodule."""

    def find(name: str) -> Any:
        module = sys.modules[package]
        if name in module.__all__:
            for node in ast.walk(ast.parse(inspect.getsource(module))):
                if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
                    setattr(module, name, getattr(importlib.import_module(str(node.module)), name))
            return vars(module)[name]
        if name.isidentifier() and not name.startswith("_") and importlib.util.find_spec(f".{name}", package):
            return importlib.import_module(f".{name}", package)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
