"""One- and two-qubit maps, applied in place to a vector of Pauli coefficients.

Indices are unsigned, which spares Numba its test for negative ones and lets the inner loops vectorise.
"""

import numpy as np
from numpy import uint64

from qarena.compiled import inner


@inner
def apply_single(vector: np.ndarray, matrix: np.ndarray, qubit: int) -> None:
    """Apply a 4 x 4 map to one qubit."""
    stride = uint64(1 << 2 * qubit)
    rows = _rows(matrix)
    if qubit < 2:  # runs too short to vectorise
        for group in range(uint64(len(vector) >> 2)):
            _mix(vector, rows, _spread(group, stride), stride)
        return
    for block in range(uint64(len(vector) >> 2 * qubit + 2)):
        for offset in range(stride):
            _mix(vector, rows, block * stride * uint64(4) + offset, stride)


@inner
def sandwich(left: np.ndarray, matrix: np.ndarray, right: np.ndarray, qubit: int) -> float:
    """left . (matrix on `qubit`) . right"""
    stride = uint64(1 << 2 * qubit)
    rows = _rows(matrix)
    total = 0.0
    if qubit < 2:
        for group in range(uint64(len(left) >> 2)):
            total += _bracket(left, rows, right, _spread(group, stride), stride)
        return total
    for block in range(uint64(len(left) >> 2 * qubit + 2)):
        for offset in range(stride):
            total += _bracket(left, rows, right, block * stride * uint64(4) + offset, stride)
    return total


@inner
def apply_pair(
    vector: np.ndarray, partners: np.ndarray, weights: np.ndarray, control: int, target: int
) -> None:
    """Exchange and scale the coefficients of two qubits. The map is its own transpose."""
    low, high = uint64(1 << 2 * min(control, target)), uint64(1 << 2 * max(control, target))
    groups = uint64(len(vector) >> 4)
    for pauli in range(1, 16):
        partner, weight = int(partners[pauli]), weights[pauli]
        if partner < pauli:
            continue
        here = uint64((pauli & 3) << 2 * control | (pauli >> 2) << 2 * target)
        there = uint64((partner & 3) << 2 * control | (partner >> 2) << 2 * target)
        if low < 16:
            for group in range(groups):
                base = _spread(_spread(group, low), high)
                _exchange(vector, base + here, base + there, weight)
            continue
        for block in range(groups // low):
            base = _spread(_spread(block * low, low), high)
            if partner == pauli:
                for offset in range(low):
                    vector[base + here + offset] *= weight
            else:
                for offset in range(low):
                    _exchange(vector, base + here + offset, base + there + offset, weight)


@inner
def _spread(index: uint64 | int, stride: uint64) -> uint64:
    """`index` with a zero digit put in at `stride`."""
    return index + uint64(3) * (index & -stride)


@inner
def _exchange(vector: np.ndarray, here: uint64, there: uint64, weight: float) -> None:
    vector[here], vector[there] = weight * vector[there], weight * vector[here]


@inner
def _rows(matrix: np.ndarray) -> tuple:
    """The matrix as values, which stay in registers."""
    return _four(matrix[0], 0, 1), _four(matrix[1], 0, 1), _four(matrix[2], 0, 1), _four(matrix[3], 0, 1)


@inner
def _four(vector: np.ndarray, start: int | uint64, stride: int | uint64) -> tuple:
    second = start + stride
    return vector[start], vector[second], vector[second + stride], vector[second + stride + stride]


@inner
def _dot(row: tuple, values: tuple) -> float:
    return row[0] * values[0] + row[1] * values[1] + row[2] * values[2] + row[3] * values[3]


@inner
def _mix(vector: np.ndarray, rows: tuple, start: uint64, stride: uint64) -> None:
    values, second = _four(vector, start, stride), start + stride
    vector[start], vector[second] = _dot(rows[0], values), _dot(rows[1], values)
    vector[second + stride], vector[second + stride + stride] = _dot(rows[2], values), _dot(rows[3], values)


@inner
def _bracket(left: np.ndarray, rows: tuple, right: np.ndarray, start: uint64, stride: uint64) -> float:
    values = _four(right, start, stride)
    images = _dot(rows[0], values), _dot(rows[1], values), _dot(rows[2], values), _dot(rows[3], values)
    return _dot(_four(left, start, stride), images)
