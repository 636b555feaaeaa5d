"""Operations as a Qiskit circuit."""

import cmath
import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import groupby
from typing import Any

from qiskit import circuit as qk
from qiskit.circuit import library
from qiskit.circuit.classical import expr

from qarena.qasm import gates
from qarena.qasm.errors import QasmUnsupportedError
from qarena.qasm.ops import Condition, Op, QasmGate, Register, as_angle
from qarena.qasm.symbolic import Symbolic

MAX_REPEATS = 8192
MAX_EAGER_CONTROLS = 16

_CLASSES: dict[str, Any] = {
    name: gate.base_class for name, gate in library.get_standard_gate_name_mapping().items()
}
_CLASSES |= {
    "rc3x": library.RC3XGate,
    "c3x": library.C3XGate,
    "c3sqrtx": library.C3SXGate,
    "c4x": library.C4XGate,
}
_ROTATIONS = ("p", "rx", "ry", "rz")
_METHODS = {math.asin: "arcsin", math.acos: "arccos", math.atan: "arctan"}
_METHODS |= {getattr(math, name): name for name in ("sin", "cos", "tan", "exp", "log")}


def empty_circuit(
    num_qubits: int, qregs: Sequence[Register], num_clbits: int, cregs: Sequence[Register]
) -> qk.QuantumCircuit:
    """A circuit with these registers in their places, and loose wires between them."""
    circuit = qk.QuantumCircuit()
    for count, registers, make_register, make_bit in (
        (num_qubits, qregs, qk.QuantumRegister, qk.Qubit),
        (num_clbits, cregs, qk.ClassicalRegister, qk.Clbit),
    ):
        added = 0
        for name, start, size in registers:
            circuit.add_bits([make_bit() for _ in range(start - added)])
            circuit.add_register(make_register(size, name))
            added = start + size
        circuit.add_bits([make_bit() for _ in range(count - added)])
    return circuit


class _CustomGate(qk.Gate):
    """Defined only when Qiskit asks, and from the current parameters, so that binding them works."""

    def __init__(self, gate: QasmGate, params: Sequence[Any], converter: "Converter") -> None:
        super().__init__(gate.name, gate.num_qubits, list(params))
        self._recipe = _Shared(gate, converter)

    def _define(self) -> None:
        gate, converter = self._recipe.gate, self._recipe.converter
        definition = qk.QuantumCircuit(gate.num_qubits, name=gate.name)
        values = dict(zip(gate.params, self.params, strict=True))
        ops = [op for op in gate.body or () if op.gate is not None or op.name != "barrier"]
        converter.fill(definition, ops, values)
        self._definition = definition


class _Shared:
    """What copies of a gate have in common."""

    def __init__(self, gate: QasmGate, converter: "Converter") -> None:
        self.gate, self.converter = gate, converter

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


class Converter:
    """Appends operations to circuits. The `custom` gates for which `opaque` holds get no definition."""

    def __init__(
        self, inputs: Iterable[str], custom: Sequence[QasmGate], opaque: Callable[[QasmGate], bool] | None
    ) -> None:
        self.inputs = {name: qk.Parameter(name) for name in inputs}
        self.hidden = {gate for gate in custom if gate.body is None or (opaque and opaque(gate))}
        self.undefined = set(self.hidden)  # and the gates that call them
        for gate in custom if self.hidden else ():
            if any(op.gate in self.undefined for op in gate.body or ()):
                self.undefined.add(gate)
        self.operations: dict[Any, Any] = {}

    def fill(
        self, circuit: qk.QuantumCircuit, ops: Iterable[Op], values: dict[str, Any] | None = None
    ) -> None:
        values = self.inputs if values is None else values
        qubits, clbits = circuit.qubits, circuit.clbits
        for conditions, run in groupby(ops, key=lambda op: op.conditions):
            if not conditions:
                self._append(circuit, run, qubits, clbits, values)
                continue
            for op in run:
                inner = [qubits[qubit] for qubit in op.qubits], [clbits[clbit] for clbit in op.clbits]
                body = qk.QuantumCircuit(*inner)
                self._append(body, [op], qubits, clbits, values)
                circuit.if_test(_test(conditions, circuit), body, *inner)

    def _append(
        self, circuit: qk.QuantumCircuit, ops: Iterable[Op], qubits: Any, clbits: Any, values: dict[str, Any]
    ) -> None:
        for op in ops:
            operation, times = self._operation(op, values)
            if not op.qubits:
                circuit.global_phase += operation.params[0]
                continue
            written = [clbits[clbit] for clbit in op.clbits] if op.clbits else ()
            instruction = qk.CircuitInstruction(operation, [qubits[qubit] for qubit in op.qubits], written)
            for _ in range(times):
                circuit._append(instruction)  # documented as the fast way for operands known to be valid

    def _operation(self, op: Op, values: dict[str, Any]) -> tuple[Any, int]:
        """The Qiskit operation, and how many times in a row it is applied."""
        if op.gate is None and op.qubits and not op.controls and op.power == 1:
            if op.name == "barrier":
                return qk.Barrier(len(op.qubits)), 1
            if op.params:
                return _CLASSES[op.name](*[_parameter(param, values) for param in op.params]), 1
        params = tuple(_parameter(param, values) for param in op.params)
        if any(isinstance(param, qk.ParameterExpression) for param in params):
            return self._modified(op, params)
        key = op.name, op.gate, params, op.controls, op.power
        if key not in self.operations:
            self.operations[key] = self._modified(op, params)
        return self.operations[key]

    def _modified(self, op: Op, params: tuple[Any, ...]) -> tuple[Any, int]:
        unbound = any(isinstance(param, qk.ParameterExpression) for param in params)
        if op.name == "gphase":
            angle = (
                params[0] * op.power
                if unbound
                else cmath.phase(gates.matrix(op._replace(params=params))[0, 0])
            )
            return _phase(angle, op.controls), 1
        if op.gate is None:
            operation = _CLASSES[op.name](*params)
        elif op.gate in self.hidden:
            operation = qk.Gate(op.name, op.gate.num_qubits, list(params))
        else:
            operation = _CustomGate(op.gate, params, self)
        # A modifier that Qiskit cannot work out now, or not quickly, is left as an annotation.
        lazily = op.gate in self.undefined or (unbound and not (op.gate is None and op.name in _ROTATIONS))
        times = 1
        if isinstance(op.power, int) and abs(op.power) <= MAX_REPEATS and (op.power > 0 or not lazily):
            operation, times = operation.inverse() if op.power < 0 else operation, abs(op.power)
        elif lazily or unbound or (op.gate is not None and isinstance(op.power, int)):
            operation, lazily = qk.AnnotatedOperation(operation, qk.PowerModifier(op.power)), True
        else:
            operation = library.UnitaryGate(gates.matrix(op._replace(params=params)))
        return _controlled(operation, op.controls, lazily), times


def _controlled(operation: Any, controls: tuple[int, ...], lazily: bool) -> Any:
    if not controls:
        return operation
    lazily = lazily or (len(controls) > MAX_EAGER_CONTROLS and operation.name != "x")
    return operation.control(len(controls), ctrl_state="".join(map(str, controls[::-1])), annotated=lazily)


def _phase(angle: Any, controls: tuple[int, ...]) -> Any:
    """A controlled global phase is a phase gate on the last control."""
    if not controls:
        return library.GlobalPhaseGate(angle)
    if controls[-1]:
        return _controlled(library.PhaseGate(angle), controls[:-1], lazily=False)
    on_zero = qk.QuantumCircuit(1, name="phase_on_zero", global_phase=angle)
    on_zero.p(-angle, 0)
    return _controlled(on_zero.to_gate(), controls[:-1], lazily=False)


def _parameter(param: Any, values: dict[Any, Any]) -> Any:
    return param.fold(lambda symbol: values[symbol.name], _apply) if isinstance(param, Symbolic) else param


def _apply(function: Callable[..., Any], *arguments: Any) -> Any:
    if any(isinstance(argument, qk.ParameterExpression) for argument in arguments):
        # Qiskit's expressions take no integer past 64 bits.
        arguments = tuple(as_angle(part) if isinstance(part, int) else part for part in arguments)
    first = arguments[0]
    if isinstance(first, qk.ParameterExpression):
        if function in _METHODS and len(arguments) == 1:
            return getattr(first, _METHODS[function])()
        if function is math.sqrt and len(arguments) == 1:
            return first**0.5
    try:
        return function(*arguments)
    except (ArithmeticError, TypeError, ValueError):
        raise QasmUnsupportedError(f"Qiskit cannot apply {function.__name__!r} to {arguments}") from None


def _test(conditions: tuple[Condition, ...], circuit: qk.QuantumCircuit) -> Any:
    first = conditions[0]
    if len(conditions) == 1 and len(first.values) == 1:
        (value,) = first.values
        bits = [circuit.clbits[clbit] for clbit in first.clbits]
        if len(bits) == 1:
            return bits[0], bool(value) != first.negated
        for register in circuit.cregs:
            if list(register) == bits and not first.negated:
                return register, value
    return reduce(expr.logic_and, [_expression(condition, circuit) for condition in conditions])


def _expression(condition: Condition, circuit: qk.QuantumCircuit) -> Any:
    bits = [expr.lift(circuit.clbits[clbit]) for clbit in condition.clbits]

    def equals(value: int) -> Any:
        terms = [bit if value >> place & 1 else expr.logic_not(bit) for place, bit in enumerate(bits)]
        return _balanced(expr.logic_and, terms)

    never = expr.logic_and(bits[0], expr.logic_not(bits[0]))
    test = _balanced(expr.logic_or, [equals(value) for value in sorted(condition.values)] or [never])
    return expr.logic_not(test) if condition.negated else test


def _balanced(join: Callable[[Any, Any], Any], terms: list[Any]) -> Any:
    half = len(terms) // 2
    return join(_balanced(join, terms[:half]), _balanced(join, terms[half:])) if half else terms[0]
