"""What the two simulators offer. Each compiles a kernel that scores a circuit and one that optimises many."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from qarena.circuits.library import BUILT_IN


class Circuits(NamedTuple):
    """Many circuits in shared arrays. Circuit i is the first `lengths[i]` entries of row i."""

    gates: np.ndarray
    angles: np.ndarray
    lengths: np.ndarray
    errors: np.ndarray


class Simulator(ABC):
    qubits: int
    library = BUILT_IN
    """Where the gates' kinds point."""

    def error(self, gates: np.ndarray, angles: np.ndarray) -> float:
        """The error with these angles."""
        return self._evaluate(gates, _one_each(gates, angles), np.empty(0))

    def gradient(self, gates: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """The error's gradient in each gate's angle."""
        gradient = np.zeros(len(gates))
        self._evaluate(gates, _one_each(gates, angles), gradient)
        return gradient

    def minimise(self, gates: np.ndarray, angles: np.ndarray, goal: float, seed: int) -> float:
        """Optimise `angles` in place, and return the error."""
        circuits = Circuits(gates[None], _one_each(gates, angles)[None], np.array([len(gates)]), np.empty(1))
        self.minimise_many(circuits, np.zeros(1, dtype=np.int64), goal, seed)
        return circuits.errors.item()

    @abstractmethod
    def minimise_many(self, circuits: Circuits, chosen: np.ndarray, goal: float, seed: int) -> None:
        """Optimise the angles of the `chosen` circuits and set their errors, in one compiled call."""

    @abstractmethod
    def _evaluate(self, gates: np.ndarray, angles: np.ndarray, gradient: np.ndarray) -> float: ...


def _one_each(gates: np.ndarray, angles: np.ndarray) -> np.ndarray:
    if len(angles) != len(gates):
        raise ValueError("a circuit needs one angle for each gate (0 for a gate without one)")
    return angles
