"""A qubit Hamiltonian with its exact minimum, and its Parquet file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from qarena.simulation.operators import PauliSum
from qarena.storage.parquet import read_metadata, read_table, write_table

if TYPE_CHECKING:
    from qiskit.quantum_info import SparsePauliOp


@dataclass(frozen=True)
class Hamiltonian:
    terms: PauliSum
    """For a molecule, the total energy in hartree, constants included."""
    minimum: float
    """The lowest eigenvalue, or the user's bound on it."""
    details: dict[str, Any] = field(default_factory=dict)
    """The `sector` of `Lowest`, if the minimum is exact.

    For a molecule: its active space, Hartree-Fock and penalty.
    """
    observables: dict[str, PauliSum] = field(default_factory=dict)
    """For fermions: `spin_squared` and `electrons`."""

    def to_qiskit(self) -> SparsePauliOp:
        from qiskit.quantum_info import SparsePauliOp

        return SparsePauliOp(self.terms.labels, self.terms.coefficients)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"pauli": self.terms.labels, "coefficient": self.terms.coefficients})

    def save(self, path: str | Path, made_from: Mapping[str, Any] | None = None) -> None:
        """`made_from` is stored with it."""
        metadata = {"minimum": self.minimum, "details": self.details, **(made_from or {})}
        metadata["observables"] = {
            n: [o.labels, o.coefficients.tolist()] for n, o in self.observables.items()
        }
        write_table(self.to_frame(), path, metadata=metadata)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        frame, metadata = read_table(path), read_metadata(path)
        terms = PauliSum(tuple(frame["pauli"]), frame["coefficient"].to_numpy())
        stored = metadata.get("observables", {})
        observables = {
            name: PauliSum(tuple(labels), np.array(values)) for name, (labels, values) in stored.items()
        }
        return cls(terms, metadata["minimum"], metadata["details"], observables)
