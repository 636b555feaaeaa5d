"""Reversible logic from X, CX and Toffoli gates, for the references."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from qarena.qasm.ops import Op
from qarena.qcb.algorithms.hard.drawing import op
from qarena.qcb.checks.rules import count_on

Test = Callable[[int], list[Op]]
"""Gates that XOR a condition into the given qubit, and leave every other as it was."""


def decision_tree(solutions: Sequence[int], bits: int) -> list[Op]:
    """Flip the qubit after x if x is a solution. A node costs two Toffolis, and a level an ancilla."""

    def branch(solutions: Sequence[int], variables: list[int], control: int, ancilla: int) -> list[Op]:
        if len(solutions) in (0, 1 << len(variables)):
            return [op("cx", control, bits)] * bool(solutions)
        variable, rest, low, high = _split(solutions, variables)
        both, other = op("ccx", control, variable, ancilla), op("cx", control, ancilla)
        taken, skipped = (branch(half, rest, ancilla, ancilla + 1) for half in (high, low))
        return [both, *taken, *([other, *skipped, other] if skipped else []), both]

    variable, rest, low, high = _split(solutions, list(range(bits)))
    taken, skipped = (branch(half, rest, variable, bits + 1) for half in (high, low))
    return [*taken, op("x", variable), *skipped, op("x", variable)]


def coefficients(table: np.ndarray) -> list[list[int]]:
    """The function as a polynomial over GF(2): for each monomial of the upper bits, those of the lower half.

    >>> coefficients(np.array([0, 1, 1, 1]))  # x0 OR x1 = x0 ^ x1 (1 ^ x0)
    [[1], [0, 1]]
    """
    bits = len(table).bit_length() - 1
    cube = table.reshape((2,) * bits)
    for axis in range(bits):
        cube = np.bitwise_xor.accumulate(cube, axis)
    return [np.flatnonzero(row).tolist() for row in cube.reshape(1 << bits // 2, -1)]


def polynomial(rows: Sequence[Sequence[int]], bits: int) -> list[Op]:
    """XOR such a polynomial into the qubit after x, with about 5 sqrt(2^bits) Toffolis.

    Every monomial of either half gets a qubit, after which a row costs one Toffoli.
    """
    target, total, lower = bits, bits + 1, (bits + 1) // 2
    wires = {1 << place: place for place in range(bits)}
    products = []
    for mask in [*range(1, 1 << lower), *(row << lower for row in range(1, len(rows)))]:
        if mask not in wires:
            wires[mask] = len(wires) + 2
            products.append(op("ccx", wires[mask & -mask], wires[mask & mask - 1], wires[mask]))

    def added(row: Sequence[int], qubit: int) -> list[Op]:
        return [op("cx", wires[mask], qubit) if mask else op("x", qubit) for mask in row]

    gates = added(rows[0], target)
    for upper, row in enumerate(rows):
        if upper and row:
            gates += [*added(row, total), op("ccx", wires[upper << lower], total, target), *added(row, total)]
    return [*products, *gates, *reversed(products)]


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


def _split(solutions: Sequence[int], variables: list[int]) -> tuple[int, list[int], list[int], list[int]]:
    """The variable that parts the solutions least evenly, the others, and where it is 0 and where 1."""
    variable = max(variables, key=lambda each: abs(sum(2 * (x >> each & 1) - 1 for x in solutions)))
    low, high = ([x for x in solutions if x >> variable & 1 == value] for value in (0, 1))
    return variable, [each for each in variables if each != variable], low, high


def _many_controls(controls: Sequence[int], target: int, clean: Sequence[int]) -> list[Op]:
    """On clean ancillas if there are enough; else on the lowest qubits, borrowed (Barenco et al., 1995)."""
    if len(controls) <= 2:
        return [op("c" * len(controls) + "x", *controls, target)]
    is_clean = len(clean) >= len(controls) - 2
    work = clean if is_clean else range(len(controls) - 2)
    first = op("ccx", controls[0], controls[1], work[0])
    ladder = [op("ccx", controls[k + 1], work[k - 1], work[k]) for k in range(1, len(controls) - 2)]
    last = op("ccx", controls[-1], work[len(controls) - 3], target)
    if is_clean:
        return [first, *ladder, last, *reversed(ladder), first]
    return [last, *reversed(ladder), first, *ladder] * 2
