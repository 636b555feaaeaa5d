"""The versions of the libraries that decide numbers."""

import functools
import importlib.metadata
import re
from pathlib import Path

DECISIVE = {
    "gymnasium": ("gymnasium",),
    "matplotlib": ("matplotlib",),
    "networkx": ("networkx",),
    "nlopt": ("nlopt",),
    "numba": ("numba", "llvmlite"),
    "numpy": ("numpy",),
    "pyscf": ("pyscf", "scipy"),
    "qiskit": ("qiskit",),
    "qiskit_aer": ("qiskit-aer",),
    "qiskit_nature": ("qiskit-nature", "pyscf"),
    "sacrebleu": ("sacrebleu",),
    "sb3_contrib": ("sb3-contrib", "stable-baselines3", "torch"),
    "scipy": ("scipy",),
    "stable_baselines3": ("stable-baselines3", "torch"),
    "torch": ("torch",),
}
"""For each name that code imports, the distributions that then do its arithmetic or draw its figures."""

_pins: dict[str, str] = {}


def use_pins(environment: Path) -> None:
    """Answer for the jobs that run in this conda environment, which need not exist yet."""
    text = environment.read_text(encoding="utf-8")
    _pins.update((_normal(name), pin) for name, pin in re.findall(r"- ([\w.-]+)==([\w.!+]+)", text))


def version_of(distribution: str) -> str | None:
    """The version that jobs use, less any build tag such as +cpu. None if it is not known."""
    version = _pins.get(_normal(distribution)) if _pins else _installed(distribution)
    return version and version.partition("+")[0]


@functools.cache
def _installed(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
