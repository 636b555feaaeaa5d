"""Noiseless simulation from |0...0>, with adjoint gradients."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from qarena.simulation.bfgs import build_minimiser
from qarena.simulation.compiled import entry_point, kernel
from qarena.simulation.parameters import gather, scatter
from qarena.simulation.rotations import FLIP, PHASE, SIGN, SIZE, SLOT, restrict, to_rotations


class Observable(NamedTuple):
    """The error psi.M.psi - sum (p.psi)^2 of a real vector psi: M in compressed rows, and the rows p."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    projectors: np.ndarray


class Program(NamedTuple):
    rotations: np.ndarray
    fixed_angles: np.ndarray
    observable: Observable
    parities: np.ndarray
    cosines: np.ndarray
    sines: np.ndarray
    state: np.ndarray
    adjoint: np.ndarray


class StateVectorSimulator:
    """The error <psi|matrix|psi> - |<target|psi>|^2 of the state psi that a circuit makes."""

    def __init__(self, matrix: sparse.sparray, target: np.ndarray | None = None) -> None:
        self.qubits = matrix.shape[0].bit_length() - 1
        real_form = sparse.csr_array(
            sparse.kron(matrix.real, np.eye(2), "csr") + sparse.kron(matrix.imag, [[0, -1], [1, 0]], "csr")
        )
        real_form.eliminate_zeros()
        targets = [] if target is None else [target + 0j, target * 1j]
        self._observable = (
            real_form.indptr.astype(np.uint32),
            real_form.indices.astype(np.uint32),
            real_form.data.astype(float),
            np.array(targets, dtype=complex).reshape(len(targets), matrix.shape[0]).view(float),
        )

    def error(self, gates: np.ndarray, angles: np.ndarray) -> float:
        return _evaluate(gates, angles, self.qubits, self._observable, np.empty(0))

    def gradient(self, gates: np.ndarray, angles: np.ndarray) -> np.ndarray:
        gradient = np.zeros(len(gates))
        _evaluate(gates, angles, self.qubits, self._observable, gradient)
        return gradient

    def minimise(self, gates: np.ndarray, angles: np.ndarray, goal: float, seed: int) -> float:
        return _optimise(gates, angles, self.qubits, self._observable, goal, seed)


@entry_point
def _evaluate(
    gates: np.ndarray, angles: np.ndarray, qubits: int, observable: tuple, gradient: np.ndarray
) -> float:
    parameters = gather(gates, angles, qubits)
    program = _compile(gates, qubits, len(parameters), Observable(*observable))
    if len(gradient) == 0:
        return _error(program, parameters)
    slopes = np.empty(len(parameters))
    error = _error_and_gradient(program, parameters, slopes)
    scatter(gates, slopes, gradient)
    return error


@entry_point
def _optimise(
    gates: np.ndarray, angles: np.ndarray, qubits: int, observable: tuple, goal: float, seed: int
) -> float:
    parameters = gather(gates, angles, qubits)
    program = _compile(gates, qubits, len(parameters), Observable(*observable))
    error = _minimise(program, parameters, 1, goal, seed)
    scatter(gates, parameters, angles)
    return error


@kernel
def _compile(gates: np.ndarray, qubits: int, parameters: int, observable: Observable) -> Program:
    rotations, fixed_angles = to_rotations(gates, qubits, parameters)
    support = restrict(rotations, qubits)
    size, count = len(support), len(rotations)
    parities = np.empty(size)
    parities[0] = 1.0
    for index in range(1, size):
        parities[index] = -parities[index & (index - 1)]
    restricted = _restrict_observable(observable, support)
    return Program(
        rotations,
        fixed_angles,
        restricted,
        parities,
        np.empty(count),
        np.empty(count),
        np.empty(size),
        np.empty(size),
    )


@kernel
def _restrict_observable(observable: Observable, support: np.ndarray) -> Observable:
    """The rows and columns of the observable that lie in `support`."""
    full_starts, full_columns, full_values, full_projectors = observable
    place = np.zeros(len(full_starts), np.uint32)  # one more than the place in `support`, or 0
    capacity = 0
    for entry, row in enumerate(support):
        place[row] = entry + 1
        capacity += full_starts[row + 1] - full_starts[row]
    starts = np.zeros(len(support) + 1, np.uint32)
    columns = np.empty(capacity, np.uint32)
    values = np.empty(capacity)
    projectors = np.empty((len(full_projectors), len(support)))
    count = 0
    for entry, row in enumerate(support):
        for element in range(full_starts[row], full_starts[row + 1]):
            if place[full_columns[element]]:
                columns[count], values[count] = place[full_columns[element]] - 1, full_values[element]
                count += 1
        starts[entry + 1] = count
        for projector in range(len(projectors)):
            projectors[projector, entry] = full_projectors[projector, row]
    return Observable(starts, columns, values, projectors)


@kernel
def _error(program: Program, parameters: np.ndarray) -> float:
    """Run the circuit, and leave the observable times the state in `adjoint`."""
    rotations, fixed_angles, observable, parities, cosines, sines, state, adjoint = program
    for entry in range(len(state)):
        state[entry] = entry == 0
    for row in range(len(rotations)):
        slot = rotations[row, SLOT]
        half_angle = 0.5 * (parameters[slot] if slot >= 0 else fixed_angles[row])
        cos, sin = math.cos(half_angle), math.sin(half_angle) * rotations[row, SIGN]
        cosines[row], sines[row] = cos, sin
        flip, phase = np.uint64(rotations[row, FLIP]), np.uint64(rotations[row, PHASE])
        above = flip | -flip  # the bits from the lowest flipped one up
        for pair in range(np.uint64(rotations[row, SIZE] >> 1)):
            first = pair + (pair & above)
            second = first ^ flip
            turn = sin * parities[first & phase]
            a, b = state[first], state[second]
            state[first], state[second] = cos * a - turn * b, cos * b + turn * a

    starts, columns, values, projectors = observable
    error = 0.0
    for entry in range(len(state)):
        total = 0.0
        for element in range(starts[entry], starts[entry + 1]):
            total += values[element] * state[columns[element]]
        adjoint[entry] = total
        error += total * state[entry]
    for projector in range(len(projectors)):
        overlap = 0.0
        for entry in range(len(state)):
            overlap += projectors[projector, entry] * state[entry]
        for entry in range(len(state)):
            adjoint[entry] -= overlap * projectors[projector, entry]
        error -= overlap * overlap
    return error


@kernel
def _error_and_gradient(program: Program, parameters: np.ndarray, gradient: np.ndarray) -> float:
    """Undo the circuit on the state and its adjoint together, reading each slope on the way."""
    error = _error(program, parameters)
    rotations, _, _, parities, cosines, sines, state, adjoint = program
    for row in range(len(rotations) - 1, -1, -1):
        cos, sin, slope = cosines[row], sines[row], 0.0
        flip, phase = np.uint64(rotations[row, FLIP]), np.uint64(rotations[row, PHASE])
        above = flip | -flip
        for pair in range(np.uint64(rotations[row, SIZE] >> 1)):
            first = pair + (pair & above)
            second = first ^ flip
            sense = parities[first & phase]
            turn = sin * sense
            a, b, c, d = state[first], state[second], adjoint[first], adjoint[second]
            slope += sense * (a * d - b * c)
            state[first], state[second] = cos * a + turn * b, cos * b - turn * a
            adjoint[first], adjoint[second] = cos * c + turn * d, cos * d - turn * c
        if rotations[row, SLOT] >= 0:
            gradient[rotations[row, SLOT]] = slope * rotations[row, SIGN]
    return error


_minimise = build_minimiser(_error, _error_and_gradient)
