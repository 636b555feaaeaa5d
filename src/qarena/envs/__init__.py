"""The Gymnasium environments of circuit search and of chemistry."""

from typing import TYPE_CHECKING

from qarena.lazy import on_first_use

if TYPE_CHECKING:
    from qarena.envs.circuit_search import CircuitSearchEnv
    from qarena.envs.vector import CircuitSearchVectorEnv

__all__ = ["CircuitSearchEnv", "CircuitSearchVectorEnv"]
__getattr__ = on_first_use(__name__)
