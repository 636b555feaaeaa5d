"""Reversible logic from X, CX and Toffoli gates, for the references."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from qarena.qasm.program import Op
from qarena.qcb.algorithms.hard.drawing import op
from qarena.qcb.checks.rules import count_on

Test = Callable[[int], list[Op]]
"""Gates that XOR a condition into the given qubit, and leave every other as it was."""


def decision_tree(table: np.ndarray) -> list[Op]:
    """XOR `table[x]` into the qubit after x. An inner node costs two Toffolis, and a level an ancilla."""
    bits = len(table).bit_length() - 1

    def branch(table: np.ndarray, variables: list[int], control: int | None, ancilla: int) -> list[Op]:
        controls = [] if control is None else [control]
        if not table.any():
            return []
        if table.all():
            return [_flip(controls, bits)]
        halves = [(table.take(0, axis), table.take(1, axis)) for axis in range(table.ndim)]
        axis = max(
            range(table.ndim), key=lambda axis: abs(int(halves[axis][0].sum() - halves[axis][1].sum()))
        )
        (low, high), variable = halves[axis], variables[axis]
        rest, negate = [each for each in variables if each != variable], op("x", variable)
        if np.array_equal(low, ~high) and (low.all() or high.all()):
            return [_flip([*controls, variable], bits), *[_flip(controls, bits)] * bool(low.all())]
        if control is None:
            return [
                *branch(high, rest, variable, ancilla),
                negate,
                *branch(low, rest, variable, ancilla),
                negate,
            ]
        both, other = op("ccx", control, variable, ancilla), op("cx", control, ancilla)
        taken, skipped = (branch(half, rest, ancilla, ancilla + 1) for half in (high, low))
        return [both, *taken, *([other, *skipped, other] if skipped else []), both]

    return branch(table.reshape((2,) * bits), list(reversed(range(bits))), None, bits + 1)


def conjunction(tests: Sequence[Test], target: int, ancillas: Sequence[int]) -> list[Op]:
    """XOR the AND of the tests into `target`, in groups of the size that needs the fewest Toffolis."""

    def at_once(tests: Sequence[Test], target: int, free: Sequence[int]) -> list[Op]:
        if len(tests) == 1:
            return tests[0](target)
        flags = free[: len(tests)]
        raised = [gate for test, flag in zip(tests, flags, strict=True) for gate in test(flag)]
        return [*raised, *_many_controls(flags, target, free[len(tests) :]), *reversed(raised)]

    def grouped(size: int) -> list[Op]:
        groups = [tests[start : start + size] for start in range(0, len(tests), size)]
        inner = ancillas[len(groups) :]
        return at_once([partial(at_once, group, free=inner) for group in groups], target, ancillas)

    def needs(size: int) -> int:
        return -(-len(tests) // size) + size * (size > 1)

    options = [grouped(size) for size in range(1, len(tests)) if needs(size) <= len(ancillas)]
    return min(options, key=lambda gates: count_on(3, gates))


def width_of(gates: Sequence[Op]) -> int:
    """The qubits up to the highest that is used."""
    return 1 + max(qubit for gate in gates for qubit in gate.qubits)


def _flip(controls: Sequence[int], target: int) -> Op:
    return op("c" * len(controls) + "x", *controls, target)


def _many_controls(controls: Sequence[int], target: int, clean: Sequence[int]) -> list[Op]:
    """On clean ancillas if there are enough; else on the lowest qubits, borrowed (Barenco et al., 1995)."""
    if len(controls) <= 2:
        return [_flip(controls, target)]
    is_clean = len(clean) >= len(controls) - 2
    work = clean if is_clean else range(len(controls) - 2)
    first = op("ccx", controls[0], controls[1], work[0])
    ladder = [op("ccx", controls[k + 1], work[k - 1], work[k]) for k in range(1, len(controls) - 2)]
    last = op("ccx", controls[-1], work[len(controls) - 3], target)
    if is_clean:
        return [first, *ladder, last, *reversed(ladder), first]
    return [last, *reversed(ladder), first, *ladder] * 2
