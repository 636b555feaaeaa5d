"""From a circuit to its standard gates, which are what is counted."""

import numpy as np

from qarena.circuits.library import FACTOR, FIRST, KIND, OFFSET, QUBITS, SECOND, STEPS
from qarena.compiled import entry_point, inner, kernel


@inner
def check(gates: np.ndarray, qubits: int, table: np.ndarray) -> None:
    """Every entry point starts here, since the kernels check no index."""
    for index in range(len(gates)):
        kind = gates[index, 0]
        if not 0 <= kind < len(table) or table[kind, 0, QUBITS] >= gates.shape[1]:
            raise ValueError("a gate has an unknown kind, or too few qubits for its kind")
        used = 0
        for place in range(1, 1 + int(table[kind, 0, QUBITS])):
            qubit = gates[index, place]
            if not 0 <= qubit < qubits or used >> qubit & 1:
                raise ValueError("a gate needs qubits that the task has, each of them once")
            used |= 1 << qubit


@kernel
def expand(gates: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each standard gate's kind, qubit, target and source in `gates`; and its angle's factor and offset."""
    count = 0
    for index in range(len(gates)):
        count += int(table[gates[index, 0], 0, STEPS])
    rows, scales = np.empty((count, 4), np.int64), np.empty((count, 2))
    row = 0
    for index in range(len(gates)):
        kind = gates[index, 0]
        for step in range(1, 1 + int(table[kind, 0, STEPS])):
            rows[row, 0], rows[row, 1], rows[row, 2] = standard_gate(gates, index, table, step)
            rows[row, 3] = index
            scales[row, 0], scales[row, 1] = table[kind, step, FACTOR], table[kind, step, OFFSET]
            row += 1
    return rows, scales


@inner
def standard_gate(gates: np.ndarray, index: int, table: np.ndarray, step: int) -> tuple[int, int, int]:
    """The kind, qubit and target (or -1) of one step of one gate's export."""
    kind = gates[index, 0]
    first, second = int(table[kind, step, FIRST]), int(table[kind, step, SECOND])
    return (
        int(table[kind, step, KIND]),
        gates[index, 1 + first],
        gates[index, 1 + second] if second >= 0 else -1,
    )


@inner
def schedule(moments: np.ndarray, qubit: int, target: int) -> int:
    """Put a standard gate at its earliest moment, and return that.

    `moments` has each qubit's next free one.
    """
    moment = moments[qubit] if target < 0 else max(moments[qubit], moments[target])
    moments[qubit] = moment + 1
    if target >= 0:
        moments[target] = moment + 1
    return moment


@entry_point
def exported(gates: np.ndarray, qubits: int, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`expand`, for Python."""
    check(gates, qubits, table)
    return expand(gates, table)


@entry_point
def size_of(gates: np.ndarray, qubits: int, table: np.ndarray) -> tuple[int, int, int]:
    """The gates, the two-qubit gates and the depth of the export."""
    check(gates, qubits, table)
    return count_size(gates, table, np.empty(qubits, np.int64))


@inner
def count_size(gates: np.ndarray, table: np.ndarray, moments: np.ndarray) -> tuple[int, int, int]:
    """`size_of`, for other kernels. `moments` is scratch, one a qubit."""
    for qubit in range(len(moments)):
        moments[qubit] = 0
    count = pairs = depth = 0
    for index in range(len(gates)):
        for step in range(1, 1 + int(table[gates[index, 0], 0, STEPS])):
            _, qubit, target = standard_gate(gates, index, table, step)
            count, pairs = count + 1, pairs + (target >= 0)
            depth = max(depth, schedule(moments, qubit, target) + 1)
    return count, pairs, depth
