"""A submitted circuit with one hidden case plugged in. It stays in the verifier's process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qarena.qasm import parse
from qarena.qasm.ops import NOT_GATES, Op, QasmGate
from qarena.qasm.program import Program
from qarena.qcb.scores import PASS_FIDELITY, Failure
from qarena.qcb.simulate.budget import Budget
from qarena.qcb.simulate.outcomes import Outcomes, measure
from qarena.qcb.simulate.steps import UnitaryCircuit, lower

Angles = Mapping[str, float]


class Shortcut(NamedTuple):
    """A definition of `Oracle` that is easier to simulate, and the same while its `operands` are all 0."""

    include: str
    operands: Sequence[int]


@dataclass(frozen=True, eq=False)
class Case:
    include: str = ""
    """The definitions of the hidden gates."""
    expected: Any = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """What run_and_analyze is given besides the circuit and the backend."""
    shortcut: Shortcut | None = None

    @cached_property
    def gates(self) -> dict[str, QasmGate]:
        return _gates(self.include)

    def definition(self, call: Op, earlier: Sequence[Op]) -> QasmGate:
        """That of the hidden gate which `call` applies after the operations `earlier`."""
        if self.shortcut and not call.controls and call.power == 1:
            used = {qubit for op in earlier if op.name not in NOT_GATES for qubit in op.qubits}
            if used.isdisjoint(call.qubits[operand] for operand in self.shortcut.operands):
                return _gates(self.shortcut.include)[call.name]
        return self.gates[call.name]


def _gates(include: str) -> dict[str, QasmGate]:
    program = parse('include "stdgates.inc"; include "oracle.inc";', includes={"oracle.inc": include})
    return {gate.name: gate for gate in program.gates}


class Submission:
    def __init__(
        self, program: Program, hidden: Sequence[str], case: Case, budget: Budget, rng: np.random.Generator
    ) -> None:
        """`program` has been expanded down to standard gates and those of the item's include."""
        self.case, self.budget, self.rng = case, budget, rng
        self.num_qubits, self.inputs = program.num_qubits, program.inputs
        ops: list[Op] = []
        for op in program.ops:
            ops.append(op._replace(gate=case.definition(op, ops)) if any(map(op.calls, hidden)) else op)
        self.unbound_ops = ops
        self._program = replace(program, ops=ops)
        self._outcomes: dict[tuple[int | None, ...], Outcomes] = {}
        self._circuit: UnitaryCircuit | None = None
        self._angles: Angles = {}

    def bind(self, angles: Angles) -> None:
        if angles != self._angles:
            self._angles, self._circuit, self._outcomes = angles, None, {}

    @property
    def ops(self) -> Sequence[Op]:
        if unbound := [name for name in self.inputs if name not in self._angles]:
            raise Failure("wrong_circuit", f"the input {unbound[0]} never gets a value; make it a constant")
        return self._program.bind(self._angles).ops if self._angles else self._program.ops

    @property
    def circuit(self) -> UnitaryCircuit:
        if self._circuit is None:
            self._circuit = UnitaryCircuit(self.num_qubits, self.ops, self.budget)
        return self._circuit

    def outcomes(self, wires: Sequence[int | None]) -> Outcomes:
        if (key := tuple(wires)) not in self._outcomes:
            self._outcomes = {key: measure(self.circuit.steps, wires, self.budget)}
        return self._outcomes[key]

    def readout(self) -> list[int]:
        """The wires that the circuit measures, by classical bit; or all qubits if it measures none."""
        bits = self.circuit.bits
        return list(dict.fromkeys(bits[bit] for bit in sorted(bits))) or self.circuit.wires

    def only_call(self, name: str) -> int:
        """The place in `ops` of the one plain call of the given gate `name`."""
        calls = [(place, op) for place, op in enumerate(self.ops) if op.calls(name)]
        if len(calls) != 1 or calls[0][1] != Op(name, calls[0][1].qubits, gate=calls[0][1].gate):
            raise Failure("wrong_circuit", f'apply {name} from "oracle.inc" exactly once, with no modifier')
        return calls[0][0]

    def require_state(self, qubits: Sequence[int], preparation: Sequence[Op], name: str) -> None:
        """Before any final measurement, `qubits` must hold what `preparation` makes of zeros."""
        undo = lower([op._replace(power=-op.power) for op in reversed(preparation)], self.budget)
        wires = [self.circuit.wires[qubit] for qubit in qubits]
        steps = self.circuit.steps + [step.moved(wires) for step in undo]
        fidelity = measure(steps, wires, self.budget).probabilities(self.rng).get(0, 0.0)
        if fidelity < PASS_FIDELITY:
            message = f"the returned qubits do not hold {name}: the fidelity is {fidelity:.3f}"
            raise Failure("wrong_circuit", message)

    def with_ops(self, ops: Sequence[Op]) -> "Submission":
        return Submission(replace(self._program, ops=ops, inputs=()), (), self.case, self.budget, self.rng)
