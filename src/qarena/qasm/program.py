"""A program as a flat list of operations on numbered qubits, with loops and subroutines unrolled."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from qarena.qasm.errors import LIMITS, QasmError, past_limit
from qarena.qasm.symbolic import Symbolic

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

NOT_GATES = frozenset({"measure", "reset", "barrier"})


class Condition(NamedTuple):
    """True when the number in `clbits` (the first is the lowest bit) is among `values`, or, if
    `negated`, when it is not."""

    clbits: tuple[int, ...]
    values: frozenset[int]
    negated: bool = False

    def holds(self, memory: int) -> bool:
        """Bit k of `memory` is classical bit k."""
        value = sum((memory >> clbit & 1) << place for place, clbit in enumerate(self.clbits))
        return (value in self.values) != self.negated


class Op(NamedTuple):
    """One gate, or "measure", "reset" or "barrier".

    `negctrl @ inv @ rx(0.5) q[2], q[0];` is `Op("rx", (2, 0), (0.5,), controls=(0,), power=-1)`.
    """

    name: str
    """A key of `names.STANDARD` or one of `NOT_GATES` if `gate` is None; else the custom gate's name."""
    qubits: tuple[int, ...]
    """The modifiers' control qubits, then the gate's own. "gphase" has none of its own."""
    params: tuple[Any, ...] = ()
    """Floats, or `Symbolic` where they depend on an unbound input or an enclosing gate's parameter."""
    gate: "QasmGate | None" = None
    """The definition, for a call of a custom gate. Test this, not the name: a program may define `h`."""
    controls: tuple[int, ...] = ()
    """For each leading qubit, the state that it must be in: 1 from `ctrl @`, 0 from `negctrl @`."""
    power: float = 1
    """From `pow(k) @` and `inv @`. An int whenever it is whole."""
    clbits: tuple[int, ...] = ()
    """The bit that a measurement writes, if its result is kept."""
    conditions: tuple[Condition, ...] = ()
    """The operation runs only if all of these hold when it is reached."""

    @property
    def drops_result(self) -> bool:
        """Whether this is a measurement into no bit, as in `measure q;`."""
        return self.name == "measure" and not self.clbits

    def calls(self, name: str) -> bool:
        """Whether this applies the gate `name` of an include, and not a program's own of that name."""
        return self.name == name and self.gate is not None and self.gate.source is not None


@dataclass(frozen=True, eq=False, repr=False)
class QasmGate:
    """A `gate` definition. Gates compare and hash by identity, and a cached include shares its gates."""

    name: str
    params: tuple[str, ...]
    num_qubits: int
    body: tuple[Op, ...] | None
    """Operations on qubits 0 to num_qubits - 1. None for an `opaque` gate."""
    source: str | None = None
    """The include that defines it, or None for the program itself."""
    size: int = 1
    """How many operations a call unrolls to."""
    depth: int = 1
    """How deep definitions nest in it, itself included."""

    def __repr__(self) -> str:
        return f"<gate {self.name} on {self.num_qubits}>"

    def bound(self, params: Sequence[Any]) -> Sequence[Op]:
        """The body, with `params` put in."""
        if self.body is None:
            raise QasmError(f"gate {self.name!r} is opaque, so what it does is unknown")
        return _bind(self.body, dict(zip(self.params, params, strict=True))) if params else self.body


class Register(NamedTuple):
    name: str
    start: int
    size: int


class Remark(NamedTuple):
    line: int
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


@dataclass(frozen=True)
class Program:
    """Qubits and bits are numbered in the order of their declaration."""

    num_qubits: int
    ops: Sequence[Op]
    num_clbits: int = 0
    qregs: tuple[Register, ...] = ()
    """Declared arrays of qubits. As in Qiskit, a lone `qubit a;` or `bit b;` is in no register."""
    cregs: tuple[Register, ...] = ()
    inputs: tuple[str, ...] = ()
    """The unbound `input` parameters, in the order of their declaration."""
    gates: tuple[QasmGate, ...] = ()
    """Every custom gate that was defined or included, called or not."""
    includes: tuple[str, ...] = ()
    liberties: tuple[Remark, ...] = ()
    """Where more was accepted than the standard allows."""
    warnings: tuple[Remark, ...] = ()
    """Valid code that seldom means what its author thinks, such as the angle `1/3`, which is 0."""

    @property
    def strict(self) -> bool:
        """Whether the program keeps to the standard of its version."""
        return not self.liberties

    @property
    def size(self) -> int:
        """An upper bound on how many operations `expand` yields, found without expanding."""
        return sum(map(unrolled_size, self.ops))

    def bind(self, values: Mapping[str, float]) -> "Program":
        """The program with some or all of its inputs set."""
        for name in values:
            if name not in self.inputs:
                raise QasmError(f"the program has no input {name!r}")
        inputs = tuple(name for name in self.inputs if name not in values)
        numbers = {name: as_angle(value) for name, value in values.items()}
        return replace(self, ops=_bind(self.ops, numbers), inputs=inputs)

    def recorded(self) -> "Program":
        """The program with a new bit, after the others, for each measurement whose result is dropped."""
        ops, count = list(self.ops), self.num_clbits
        for place, op in enumerate(ops):
            if op.drops_result:
                ops[place], count = op._replace(clbits=(count,)), count + 1
        if count > LIMITS["bits"]:
            raise past_limit("bits", "the program has too many measurements that are not stored")
        return replace(self, ops=ops, num_clbits=count)

    def expand(self, keep: Callable[[QasmGate], bool] | None = None) -> Iterator[Op]:
        """See `expand`."""
        return expand(self.ops, keep)

    def to_qiskit(self, opaque: Callable[[QasmGate], bool] | None = None) -> "QuantumCircuit":
        """The circuit. A custom gate keeps its name, and has its definition unless `opaque(gate)`."""
        from qarena.qasm.to_qiskit import convert

        return convert(self.recorded(), opaque)


def expand(ops: Iterable[Op], keep: Callable[[QasmGate], bool] | None = None) -> Iterator[Op]:
    """Replace calls of custom gates by their bodies, handing down modifiers and conditions.

    A call stays a call if `keep(gate)`, so with `lambda gate: gate.source == "oracle.inc"` each
    oracle query shows, `abs(op.power)` times, however deep it was wrapped. A fractional power of a
    custom gate stays too; `gates.matrix` gives its matrix.
    """
    for op in ops:
        gate = op.gate
        if gate is None or not isinstance(op.power, int) or (keep is not None and keep(gate)):
            yield op
            continue
        body = gate.bound(op.params)
        sign = -1 if op.power < 0 else 1
        controls, own = op.qubits[: len(op.controls)], op.qubits[len(op.controls) :]
        placed = [
            Op(
                inner.name,
                controls + tuple([own[qubit] for qubit in inner.qubits]),
                inner.params,
                inner.gate,
                op.controls + inner.controls,
                sign * inner.power,
                (),
                op.conditions,
            )
            for inner in body[::sign]
        ]
        for _ in range(abs(op.power)):
            yield from expand(placed, keep)


def unrolled_size(op: Op) -> int:
    return 1 if op.gate is None else op.gate.size * max(1, math.ceil(abs(op.power)))


def as_angle(value: Any) -> Any:
    """`value` as a gate's parameter: a finite float, or `Symbolic`."""
    if isinstance(value, Symbolic):
        return value
    try:
        if not isinstance(value, str) and math.isfinite(value):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise QasmError(f"a gate's parameter must be a finite real number, not {value!r:.40}")


def _bind(ops: Iterable[Op], values: Mapping[str, Any]) -> list[Op]:
    def bound(param: Any) -> Any:
        return as_angle(param.evaluate(values)) if isinstance(param, Symbolic) else param

    return [Op(op.name, op.qubits, tuple(map(bound, op.params)), *op[3:]) if op.params else op for op in ops]


Gate = QasmGate  # its name in version 1
