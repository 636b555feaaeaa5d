"""Gates, circuits, their sizes, and the objectives that say which is shorter."""

from typing import TYPE_CHECKING

from qarena.lazy import on_first_use

if TYPE_CHECKING:
    from qarena.circuits.circuit import Circuit, Gate
    from qarena.circuits.objectives import Size

__all__ = ["Circuit", "Gate", "Size"]
__getattr__ = on_first_use(__name__)
