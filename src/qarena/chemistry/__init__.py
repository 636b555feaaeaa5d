"""From a geometry to its Hamiltonian and its energy."""

from typing import TYPE_CHECKING

from qarena.lazy import on_first_use

if TYPE_CHECKING:
    from qarena.chemistry.governance import Bond
    from qarena.chemistry.solver import Solution, solve

__all__ = ["Bond", "Solution", "solve"]
__getattr__ = on_first_use(__name__)
