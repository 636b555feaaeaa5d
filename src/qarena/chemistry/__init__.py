"""From a geometry to its Hamiltonian and its energy."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qarena.chemistry.governance import Bond
    from qarena.chemistry.solver import Solution, solve

__all__ = ["Bond", "Solution", "solve"]


def __getattr__(name: str) -> Any:
    if name in __all__:  # on first use, because it loads Numba and PySCF
        from qarena.chemistry import solver

        return getattr(solver, name)
    raise AttributeError(f"module 'qarena.chemistry' has no attribute {name!r}")
