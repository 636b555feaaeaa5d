"""From a geometry to its Hamiltonian and its energy."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qarena.chemistry.solver import solve

__all__ = ["solve"]


def __getattr__(name: str) -> Any:
    if name == "solve":  # on first use, because it loads Numba and PySCF
        from qarena.chemistry.solver import solve

        return solve
    raise AttributeError(f"module 'qarena.chemistry' has no attribute {name!r}")
