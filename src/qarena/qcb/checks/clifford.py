"""Does a Clifford circuit act like a model circuit, at any width, up to a global phase?"""

from collections.abc import Sequence
from dataclasses import dataclass

from qarena.qasm.ops import Op
from qarena.qcb.checks.unitary import refuse_measurements, require_width
from qarena.qcb.scores import Failure, Verdict
from qarena.qcb.simulate import stabilizer
from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import lower


@dataclass(frozen=True, eq=False)
class Clifford:
    width: int
    free: int
    """So many of the first qubits may start in any state. The others start as 0."""
    model: Sequence[Op]
    label: str
    """The same for items with the same action."""
    empty_passes: bool = False

    def identity(self) -> bytes:
        return self.label.encode()

    def verdict(self, num_qubits: int, ops: Sequence[Op], budget: Budget) -> Verdict:
        """The circuit, with the model undone after it, must keep each Z and each free qubit's X.

        A factor Z on a qubit that starts as 0 changes nothing.
        """
        require_width(num_qubits, self.width)
        refuse_measurements(ops)
        steps = lower([*ops, *(op._replace(power=-op.power) for op in reversed(self.model))], budget)
        budget.spend(3_000 * len(steps))
        z = [1 << wire for wire in range(self.width)]
        x = [bit << self.width for bit in z[: self.free]] + [0] * (self.width - self.free)
        found = stabilizer.conjugated(steps, x, z)
        if found is None:
            raise Failure("forbidden_gate", "use only Clifford gates")
        if found.x != x or found.z[: self.free] != z[: self.free]:
            raise Failure("wrong_circuit", "it does not give the stated Pauli operators")
        if found.signs:
            raise Failure("wrong_circuit", "it gives the stated Pauli operators, but one with the wrong sign")
        return Verdict(1.0, None)
