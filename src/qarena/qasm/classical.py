"""Variables, control flow and subroutines, all of which are resolved as the program is read."""

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from qarena.qasm.builder import Builder
from qarena.qasm.errors import LIMITS, QasmError, QasmUnsupportedError, past_limit
from qarena.qasm.evaluator import Variable, as_number, describe, elements, inclusive
from qarena.qasm.expressions import Type
from qarena.qasm.ops import Condition, Op, Register
from qarena.qasm.symbolic import Symbol, Symbolic
from qarena.qasm.tokens import Node
from qarena.qasm.values import Clbits, Measurement, Qubits, Wires, Word


class Jump(NamedTuple):
    """What a statement returns to leave its block: break, continue, return or end."""

    word: str
    value: Any = None


class Subroutine(NamedTuple):
    arguments: list[tuple[Type, str]]
    returns: Type | None
    body: Node


class ClassicalBuilder(Builder):
    def __init__(self, version: int) -> None:
        super().__init__(version)
        self.inputs: list[str] = []
        self.subroutines: dict[str, Subroutine] = {}
        self.assignments = 0
        self.call_depth = 0

    def declare(self, name: str, declared: Type | None, initial: Node | None, constant: bool) -> None:
        if declared is None:
            assert initial is not None
            self.define(name, Variable(self._storable(self.number(initial))))
            return
        if declared.name == "bit" and not (constant or declared.shape):
            self._declare_bits(name, declared, initial)
            return
        scalar = self.scalar_type(declared)
        shape = self._shape(declared)
        value = _nested(itertools.repeat(0), shape) if initial is None else self.run(initial)
        _check_shape(value, shape)
        value = self._storable(self.converted(value, *scalar))
        self.define(name, Variable(value, constant, scalar, self.conditions))

    def _declare_bits(self, name: str, declared: Type, initial: Node | None) -> None:
        """Bits that start with a value other than 0 are data, and take no place in the circuit."""
        width = 1 if declared.width is None else self.length(declared.width)
        first_op, first_clbit = len(self.ops), self.num_clbits
        value = 0 if initial is None else self.run(initial)
        if isinstance(value, Word) and value.width != width:
            raise QasmError(f"{name!r} has {width} bits, but its value has {value.width}")
        if isinstance(value, int) and value:
            scalar = self.scalar_type(declared)
            self.define(name, Variable(self.converted(value, *scalar), False, scalar, self.conditions))
            return
        fresh = tuple(range(first_clbit, self.num_clbits))
        if isinstance(value, Clbits) and value.indices == fresh and len(fresh) == width:
            bits = Clbits(fresh, declared.width is None)  # a subroutine's result
        else:
            bits = self.new_clbits(width, declared.width is None)
            if not isinstance(value, int):
                self._store_bits(bits, value, first_op, self.num_clbits)
        self.define(name, Variable(bits))
        if len(self.scopes) == 1 and not bits.lone:
            self.cregs.append(Register(name, bits.indices[0], width))

    def declare_input(self, name: str, declared: Type) -> None:
        if declared.name not in ("float", "angle"):
            raise QasmUnsupportedError(f"an input must be a float or an angle, not {declared.name!r}")
        shape = self._shape(declared)
        places = itertools.product(*map(range, shape))
        symbols = [name + "".join(f"[{index}]" for index in place) for place in places]
        self.define(name, Variable(_nested(map(Symbol, symbols), shape)))
        self.inputs += symbols

    def _shape(self, declared: Type) -> list[int]:
        if len(declared.shape) > 7:
            raise QasmError("an array has at most 7 dimensions")
        shape = [self.length(node) for node in declared.shape]
        self.spend(math.prod(shape) * len(shape))
        return shape

    def _storable(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._storable(element) for element in value]
        if isinstance(value, Symbolic):
            self.spend(value.size)
            if not all(isinstance(name, str) for name in value.symbols()):
                raise QasmUnsupportedError("a measured value cannot be stored in a variable; test its bits")
        return value

    def alias(self, name: str, target: Node) -> None:
        value = self.run(target)
        if not isinstance(value, Wires):
            self.liberty("'let' for a value that is no register")
            value = self._storable(as_number(value))
        self.define(name, Variable(value))

    def assign(self, target: Node, mark: str, source: Node) -> None:
        first_op, first_clbit = len(self.ops), self.num_clbits
        old, value = self.run(target), self.run(source)
        if mark != "=":
            value = self.combine(old, mark[:-1], value)
        if isinstance(old, Clbits):
            self._store_bits(old, value, first_op, first_clbit)
            return
        base, selections = target.parts if target.kind == "index" else (target, [])
        variable = self.variable(base.parts[0])
        if isinstance(value, Measurement) and not isinstance(old, Word):
            raise QasmError(f"a measurement is stored in bits, not in {describe(old)}")
        if variable.by_reference:
            raise QasmUnsupportedError("a subroutine cannot change an array that it is given")
        if variable.constant or variable.type is None:
            raise QasmError(f"{base.parts[0]!r} cannot be assigned to")
        if isinstance(value, Measurement):
            raise QasmUnsupportedError(
                "bits that hold data cannot be measured into; declare them with no value"
            )
        if variable.conditions != self.conditions:
            raise QasmUnsupportedError("a variable cannot be changed under a condition on measured bits")
        self.assignments += 1
        value = self._replaced(variable.value, selections, value, base)
        variable.value = self._storable(self.converted(value, *variable.type))

    def _replaced(self, old: Any, selections: list[Node], value: Any, base: Node) -> Any:
        if not selections:
            if isinstance(old, list) != isinstance(value, list):
                raise QasmError(f"{describe(value)} cannot be assigned to {describe(old)}")
            return value
        items = list(elements(old))
        self.spend(len(items))
        position = self.positions(self.run(selections[0]), len(items), base)
        if not isinstance(position, int):
            raise QasmUnsupportedError("a variable's elements must be assigned one at a time")
        if isinstance(old, list):
            items[position] = self._replaced(items[position], selections[1:], value, base)
            return items
        return old & ~(1 << position) | (self.whole(value) & 1) << position

    def _store_bits(self, target: Clbits, value: Any, first_op: int, first_clbit: int) -> None:
        """`value` is a measurement, or the bits from `first_clbit` on, which a subroutine has just filled."""
        if isinstance(value, Measurement):
            self.measure(value, target)
            return
        recent = self.ops[first_op:]
        used = {bit for op in recent for test in op.conditions for bit in test.clbits}
        used.update(bit for op in recent for bit in op.clbits)
        fresh = tuple(range(first_clbit, self.num_clbits))
        if not isinstance(value, Clbits) or value.indices != fresh or used & set(target.indices):
            raise QasmUnsupportedError("a classical bit of the circuit can only be assigned a measurement")
        if len(fresh) != len(target.indices):
            raise QasmError(f"{len(fresh)} bits cannot be assigned to {len(target.indices)}")
        self.spend(len(recent))
        moved = dict(zip(fresh, target.indices, strict=True))

        def move(holder: Any) -> Any:
            return holder._replace(clbits=tuple(moved.get(bit, bit) for bit in holder.clbits))

        self.ops[first_op:] = [move(op)._replace(conditions=tuple(map(move, op.conditions))) for op in recent]
        self.num_clbits = first_clbit

    def discard(self, node: Node) -> None:
        self._drop(self.run(node))

    def _drop(self, value: Any) -> None:
        if isinstance(value, Measurement):
            if self.routine == "gate":
                raise QasmError("a gate's body cannot hold bits or measurements; use 'def'")
            self.spend(len(value.qubits.indices))
            self.emit([Op("measure", (qubit,), conditions=self.conditions) for qubit in value.qubits.indices])

    def block(self, statements: list[Node], scope: dict[str, Variable] | None = None) -> Jump | None:
        self.scopes.append({} if scope is None else scope)
        jump = None
        for self.statement in statements:
            if (jump := self.run(self.statement)) is not None:
                break
        self.scopes.pop()
        return jump

    def jump(self, word: str, value: Node | None) -> Jump:
        return Jump(word, None if value is None else self.run(value))

    def branch(self, test: Node, then: Node, otherwise: Node | None) -> Jump | None:
        value = self.number(test)
        if not isinstance(value, Symbolic):
            chosen = then if value else otherwise
            return None if chosen is None else self.run(chosen)
        condition, first_op = self.condition(value), len(self.ops)
        self._under(condition, then)
        if otherwise is not None:
            self._under(condition._replace(negated=not condition.negated), otherwise)
        self.spend((len(self.ops) - first_op + len(condition.clbits)) // 16)
        written = {bit for op in self.ops[first_op:-1] for bit in op.clbits}
        if not written.isdisjoint(condition.clbits):
            raise QasmUnsupportedError("an 'if' can measure into a bit that it tests only as its last step")
        return None

    def _under(self, condition: Condition, body: Node) -> None:
        outer = self.conditions
        self.conditions = (*outer, condition)
        if (jump := self.run(body)) is not None:
            raise QasmUnsupportedError(f"{jump.word!r} cannot depend on a measurement")
        self.conditions = outer

    def for_loop(self, declared: Type | None, name: str, over: Node, body: Node, jumps: bool) -> Jump | None:
        values, count = self._loop_values(self.run(over))
        scalar = None if declared is None else self.scalar_type(declared)
        for done, value in enumerate(values, start=1):
            self.spend(2)
            if scalar is not None and not isinstance(value, Wires):
                value = self.converted(value, *scalar)
            variable = Variable(value, False, scalar or ("int", None), self.conditions)
            first_op, effects = len(self.ops), (self.assignments, self.num_clbits)
            jump = self.block(body.parts[0], {name: variable})
            if jump is not None and jump.word != "continue":
                return None if jump.word == "break" else jump
            if not variable.read and effects == (self.assignments, self.num_clbits):
                # Every later pass would do just the same.
                self.spend((len(self.ops) - first_op) // 8)
                self.emit(self.ops[first_op:], count - done)
                break
            if not jumps and 2 * (count - done) > self.steps_left:
                self.spend(2 * count)  # the passes that are left cannot fit, so refuse now
        return None

    def _loop_values(self, over: Any) -> tuple[Iterable[Any], int]:
        if isinstance(over, slice):
            if over.start is None or over.stop is None:
                raise QasmError("a loop's range needs both ends: [first:last]")
            return inclusive(over.start, over.stop, over.step), (over.stop - over.start) // over.step + 1
        if not isinstance(over, Wires | list | Word):
            raise QasmError(f"a loop runs over [first:last], a set or a register, not {describe(over)}")
        items = elements(over)
        if isinstance(over, Qubits):
            self.liberty("a loop over qubits")
        if isinstance(over, Wires):
            return (type(over)((index,), lone=True) for index in items), len(items)
        return items, len(items)

    def while_loop(self, test: Node, body: Node) -> Jump | None:
        while value := self.number(test):
            if isinstance(value, Symbolic):
                raise QasmUnsupportedError("a 'while' cannot depend on a measurement or a parameter")
            jump = self.run(body)
            if jump is not None and jump.word != "continue":
                return None if jump.word == "break" else jump
        return None

    def define_subroutine(
        self, name: str, arguments: list[tuple[Type, str]], returns: Type | None, body: Node
    ) -> None:
        if name in self.subroutines or name in self.gates:
            raise QasmError(f"{name!r} is already defined")
        if name in self.library_gates:
            self.liberty(f"a new definition of the standard gate {name!r}")
        self.signatures.pop(name, None)
        self.subroutines[name] = Subroutine(arguments, returns, body)

    def call(
        self, name: str, params: list[Node], operands: list[Node], modifiers: list[tuple[str, Node | None]]
    ) -> None:
        if name not in self.subroutines:
            return super().call(name, params, operands, modifiers)
        if modifiers:
            raise QasmError(f"{name!r} is a 'def', which takes no modifiers; define it with 'gate'")
        if operands:
            self.liberty("a subroutine called like a gate")
        return self._drop(self.function(name, params + operands))

    def function(self, name: str, arguments: list[Node]) -> Any:
        if name not in self.subroutines:
            return super().function(name, arguments)
        declared, returns, body = self.subroutines[name]
        if len(arguments) != len(declared):
            raise QasmError(f"{name!r} takes {len(declared)} arguments, not {len(arguments)}")
        if self.call_depth >= LIMITS["nesting"]:
            raise past_limit("nesting", f"calls of {name!r} lie too deep")
        self.spend(4)
        given = [self.run(argument) for argument in arguments]
        outer = self.scopes, self.routine, self.statement
        self.scopes, self.routine = [self.scopes[0], {}], self.routine or "def"
        for (kind, parameter), value in zip(declared, given, strict=True):
            self.define(parameter, self._argument(parameter, kind, value))
        self.call_depth += 1
        jump = self.run(body) or Jump("return")
        self.call_depth -= 1
        self.scopes, self.routine, self.statement = outer
        if jump.word != "return":
            raise QasmError(f"{jump.word!r} cannot leave the subroutine {name!r}")
        if isinstance(jump.value, Measurement):
            return Measurement(jump.value.qubits, is_returned=True)
        if returns is None or jump.value is None or isinstance(jump.value, Clbits):
            return jump.value
        return self.converted(jump.value, *self.scalar_type(returns))

    def _argument(self, name: str, declared: Type, value: Any) -> Variable:
        if declared.name != "qubit" and not (declared.name == "bit" and isinstance(value, Clbits)):
            scalar = self.scalar_type(declared)
            # The standard passes arrays by reference. Ours is a copy, so it is read-only.
            copy, is_array = self._storable(self.converted(value, *scalar)), bool(declared.shape)
            return Variable(copy, is_array, scalar, self.conditions, by_reference=is_array)
        width = 1 if declared.width is None else self.length(declared.width)
        if not isinstance(value, Qubits if declared.name == "qubit" else Clbits):
            raise QasmError(f"argument {name!r} takes qubits, not {describe(value)}")
        if len(value.indices) != width:
            raise QasmError(f"argument {name!r} has size {width}, but is given {len(value.indices)}")
        return Variable(type(value)(value.indices, declared.width is None))


def _nested(items: Iterable[Any], shape: list[int]) -> Any:
    source = iter(items)
    return [_nested(source, shape[1:]) for _ in range(shape[0])] if shape else next(source)


def _check_shape(value: Any, shape: list[int]) -> None:
    if not shape:
        as_number(value)
        return
    if not isinstance(value, list) or len(value) != shape[0]:
        raise QasmError(f"expected an array of {shape[0]} elements")
    for element in value:
        _check_shape(element, shape[1:])
