"""Does one circuit find a solution for each of several hidden oracles?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qarena.qasm.ops import Op
from qarena.qcb.checks.state import preparation
from qarena.qcb.scores import Failure, Verdict
from qarena.qcb.simulate import dense
from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.steps import Step, X, lower


class Marking(NamedTuple):
    solutions: Sequence[int]
    decoys: Sequence[int]
    """What the oracle marks too, but the prompt rules out."""


@dataclass(frozen=True, eq=False)
class Amplification:
    """`Oracle` flips its last operand if the `bits` before it are marked."""

    bits: int
    markings: Sequence[Marking]
    probability: float
    empty_passes: bool = False

    def identity(self) -> bytes:
        return repr((self.markings, self.probability)).encode()

    def verdict(self, num_qubits: int, ops: Sequence[Op], budget: Budget) -> Verdict:
        if num_qubits < self.bits:
            raise Failure("wrong_circuit", f"the circuit has {num_qubits} qubits; x alone has {self.bits}")
        parts = [op if op.calls("Oracle") else lower([op], budget) for op in preparation(ops)]
        found = [self._success(parts, marking, num_qubits, budget) for marking in self.markings]
        share = float(np.mean([each >= self.probability for each in found]))
        if share == 1:
            return Verdict(share, None)
        count = len(self.markings[int(np.argmin(found))].solutions)
        message = f"where the number of solutions is {count}, it finds one with probability {min(found):.4f}"
        return Verdict(share, Failure("wrong_circuit", f"{message}, below {self.probability}"))

    def _success(
        self, parts: Sequence[Op | list[Step]], marking: Marking, width: int, budget: Budget
    ) -> float:
        marked = [*marking.solutions, *marking.decoys]
        budget.spend(3_000 * self.bits * len(marked) * sum(isinstance(part, Op) for part in parts))
        steps = [step for part in parts for step in (_query(part, marked) if isinstance(part, Op) else part)]
        weights = np.abs(dense.evolve(steps, width, budget).reshape(-1, 1 << self.bits)) ** 2
        return round(float(weights[:, list(marking.solutions)].sum()), 10)


def _query(call: Op, marked: Sequence[int]) -> list[Step]:
    if not isinstance(call.power, int):
        raise Failure("forbidden_gate", "a black box has no fractional powers")
    controls = tuple(zip(call.qubits, call.controls, strict=False))
    *wires, target = call.qubits[len(controls) :]
    return [
        Step(X, target, (*controls, *((wire, value >> place & 1) for place, wire in enumerate(wires))))
        for value in (marked if call.power % 2 else ())
    ]
