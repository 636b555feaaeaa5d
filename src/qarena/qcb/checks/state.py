"""Does a circuit prepare the listed state?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qarena.qasm.ops import Op, expand
from qarena.qcb.checks.unitary import require_width
from qarena.qcb.scores import PASS_FIDELITY, Failure, Verdict
from qarena.qcb.simulate import dense
from qarena.qcb.simulate.budget import Budget


@dataclass(frozen=True, eq=False)
class State:
    amplitudes: np.ndarray
    allowed: tuple[str, ...] | None = None
    """The only gates that may be used, if the task limits them."""

    @property
    def width(self) -> int:
        return len(self.amplitudes).bit_length() - 1

    @property
    def empty_passes(self) -> bool:
        return bool(abs(self.amplitudes[0]) ** 2 >= PASS_FIDELITY)

    def identity(self) -> bytes:
        lead = self.amplitudes[np.argmax(np.abs(self.amplitudes) > 1e-6)]
        return np.rint((self.amplitudes * (1e7 * abs(lead) / lead)).view(float)).astype(np.int32).tobytes()

    def verdict(self, num_qubits: int, ops: Sequence[Op], budget: Budget) -> Verdict:
        require_width(num_qubits, self.width)
        gates = preparation(ops)
        if self.allowed is not None:
            self._refuse_other_gates(gates, self.allowed)
        state = dense.prepared(gates, num_qubits, budget)
        fidelity = round(float(abs(np.vdot(self.amplitudes, state)) ** 2), 10)
        if fidelity >= PASS_FIDELITY:
            return Verdict(fidelity, None)
        message = (
            f"the fidelity with the target is {fidelity:.4f}, below {PASS_FIDELITY}; {self._hint(state)}"
        )
        return Verdict(fidelity, Failure("wrong_circuit", message))

    @staticmethod
    def _refuse_other_gates(gates: Sequence[Op], allowed: Sequence[str]) -> None:
        for op in dict.fromkeys(expand(gates)):
            repeated = isinstance(op.power, int) and (op.power >= 0 or op.name in ("h", "cx"))
            name = "c" * len(op.controls) + op.name if all(op.controls) else f"negctrl @ {op.name}"
            name = name if repeated else f"pow({op.power:g}) @ {name}"
            if name not in (*allowed, "barrier"):
                raise Failure("forbidden_gate", f"`{name}` is not allowed; use only {', '.join(allowed)}")

    def _hint(self, state: np.ndarray) -> str:
        mirrored = state.reshape((2,) * self.width).transpose().ravel()
        if abs(np.vdot(self.amplitudes, mirrored)) ** 2 >= PASS_FIDELITY:
            return "the qubits are in reverse order: the rightmost character of a label is qubit 0"
        gaps = np.abs(np.abs(state) - np.abs(self.amplitudes))
        worst = int(gaps.argmax())
        if gaps[worst] < 1e-3:
            return "the magnitudes are right, but not the relative phases"
        return (
            f"the amplitude of |{worst:0{self.width}b}> has magnitude {abs(state[worst]):.4f}, "
            f"not {abs(self.amplitudes[worst]):.4f}"
        )


def preparation(ops: Sequence[Op]) -> list[Op]:
    """The gates of a circuit that may also reset its qubits first and measure them last."""
    gates: list[Op] = []
    measured: set[int] = set()
    used: set[int] = set()
    for op in ops:
        name = op.name if op.gate is None else None
        if name == "barrier":
            continue
        if op.conditions or (name == "reset" and op.qubits[0] in used) or (
            measured and name != "measure" and not measured.isdisjoint(op.qubits)
        ):  # fmt: skip
            raise Failure(
                "forbidden_gate", "this task takes gates only: no measure, reset or `if` among them"
            )
        if name == "measure":
            measured.update(op.qubits)
        elif name != "reset":
            used.update(op.qubits)
            gates.append(op)
    return gates
