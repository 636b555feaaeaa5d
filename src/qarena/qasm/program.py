"""A program as a flat list of operations on numbered qubits, with loops and subroutines unrolled."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from qarena.qasm.errors import LIMITS, QasmError, past_limit
from qarena.qasm.ops import Op, QasmGate, Register, as_angle, bind, expand, unrolled_size

if TYPE_CHECKING:
    from qiskit import QuantumCircuit


class Remark(NamedTuple):
    """A note on a line of the program."""

    line: int
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


@dataclass(frozen=True)
class Program:
    """What `parse` returns. Qubits and bits are numbered in the order of their declaration."""

    num_qubits: int
    ops: Sequence[Op]
    """In the order in which they run. A call of a custom gate is one operation."""
    num_clbits: int = 0
    qregs: tuple[Register, ...] = ()
    """Declared arrays of qubits. As in Qiskit, a lone `qubit a;` or `bit b;` is in no register."""
    cregs: tuple[Register, ...] = ()
    inputs: tuple[str, ...] = ()
    """The unbound `input` parameters, in the order of their declaration."""
    gates: tuple[QasmGate, ...] = ()
    """Every custom gate that was defined or included, called or not."""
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
        return replace(self, ops=bind(self.ops, numbers), inputs=inputs)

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
        """The operations with custom gates unrolled, except fractional powers and where `keep(gate)`."""
        return expand(self.ops, keep)

    def to_qiskit(self, opaque: Callable[[QasmGate], bool] | None = None) -> "QuantumCircuit":
        """The circuit. A custom gate keeps its name, and has its definition unless `opaque(gate)`."""
        from qarena.qasm.to_qiskit import Converter, empty_circuit

        program = self.recorded()
        circuit = empty_circuit(self.num_qubits, self.qregs, program.num_clbits, self.cregs)
        Converter(self.inputs, self.gates, opaque).fill(circuit, program.ops)
        return circuit
