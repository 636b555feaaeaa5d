"""Public names that load on first use, since PyTorch, Qiskit and Numba take seconds to import."""

import importlib
import importlib.util
from collections.abc import Callable, Mapping
from typing import Any


def on_first_use(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`. It gives each name from its module in `homes`, and else a submodule."""

    def find(name: str) -> Any:
        if name in homes:
            return getattr(importlib.import_module(homes[name], package), name)
        if not name.startswith("_") and importlib.util.find_spec(f".{name}", package):
            return importlib.import_module(f".{name}", package)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
