"""Noiseless simulation from |0...0>, with adjoint gradients."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from qarena.simulation.bfgs import build_minimiser
from qarena.simulation.compiled import entry_point, inner, kernel
from qarena.simulation.parameters import check, gather, harmonics_of, scatter
from qarena.simulation.rotations import FLIP, PHASE, SIZE, SLOT, restrict, to_rotations
from qarena.simulation.simulator import Circuits, Simulator
from qarena.simulation.turns import apply_sparse, cos_sin, turn, undo, vectors


class Observable(NamedTuple):
    """The error psi.M.psi - sum (p.psi)^2 of a real vector psi: M in compressed rows, and the rows p."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    projectors: np.ndarray


class Program(NamedTuple):
    rotations: np.ndarray
    scales: np.ndarray
    observable: Observable
    cosines: np.ndarray
    sines: np.ndarray
    state: np.ndarray
    adjoint: np.ndarray


class StateVectorSimulator(Simulator):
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

    def minimise_many(self, circuits: Circuits, chosen: np.ndarray, goal: float, seed: int) -> None:
        _optimise(*circuits, chosen, self.qubits, self.library.actions, self._observable, goal, seed)

    def _evaluate(self, gates: np.ndarray, angles: np.ndarray, gradient: np.ndarray) -> float:
        return _evaluate(gates, angles, self.qubits, self.library.actions, self._observable, gradient)


@entry_point
def _evaluate(
    gates: np.ndarray,
    angles: np.ndarray,
    qubits: int,
    table: np.ndarray,
    observable: tuple,
    gradient: np.ndarray,
) -> float:
    program, parameters = _compile(gates, angles, qubits, table, Observable(*observable))
    if len(gradient) == 0:
        return _error(program, parameters)
    slopes = np.empty(len(parameters))
    error = _error_and_gradient(program, parameters, slopes)
    scatter(gates, slopes, gradient, table)
    return error


@entry_point
def _optimise(
    all_gates: np.ndarray,
    all_angles: np.ndarray,
    lengths: np.ndarray,
    errors: np.ndarray,
    chosen: np.ndarray,
    qubits: int,
    table: np.ndarray,
    observable: tuple,
    goal: float,
    seed: int,
) -> None:
    for index in chosen:
        gates, angles = all_gates[index, : lengths[index]], all_angles[index, : lengths[index]]
        program, parameters = _compile(gates, angles, qubits, table, Observable(*observable))
        errors[index] = _minimise(program, parameters, harmonics_of(gates, table, 1), goal, seed)
        scatter(gates, parameters, angles, table)


@kernel
def _compile(
    gates: np.ndarray, angles: np.ndarray, qubits: int, table: np.ndarray, observable: Observable
) -> tuple[Program, np.ndarray]:
    check(gates, qubits, table)
    parameters = gather(gates, angles, table)
    rotations, scales = to_rotations(gates, qubits, len(parameters), table)
    support = restrict(rotations, qubits)
    restricted = _restrict_observable(observable, support)
    turns, work = np.empty((2, len(rotations))), vectors(2, len(support))
    return Program(rotations, scales, restricted, turns[0], turns[1], work[0], work[1]), parameters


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


@inner
def _error(program: Program, parameters: np.ndarray) -> float:
    """Run the circuit, and leave the observable times the state in `adjoint`."""
    rotations, scales, observable, cosines, sines, state, adjoint = program
    for row in range(len(rotations)):
        slot = rotations[row, SLOT]
        sines[row] = scales[row, 1] + (scales[row, 0] * parameters[slot] if slot >= 0 else 0.0)
    for row in range(len(rotations)):
        cosines[row], sines[row] = cos_sin(sines[row])
    for entry in range(len(state)):
        state[entry] = entry == 0
    for row in range(len(rotations)):
        turn(
            state, rotations[row, SIZE], rotations[row, FLIP], rotations[row, PHASE], cosines[row], sines[row]
        )

    starts, columns, values, projectors = observable
    size, error = len(starts) - 1, apply_sparse(starts, columns, values, state, adjoint)
    for projector in range(len(projectors)):
        overlap = 0.0
        for entry in range(size):
            overlap += projectors[projector, entry] * state[entry]
        for entry in range(size):
            adjoint[entry] -= overlap * projectors[projector, entry]
        error -= overlap * overlap
    return error


@inner
def _error_and_gradient(program: Program, parameters: np.ndarray, gradient: np.ndarray) -> float:
    """Undo the circuit on the state and its adjoint together, reading each slope on the way."""
    error = _error(program, parameters)
    rotations, scales, _, cosines, sines, state, adjoint = program
    for slot in range(len(gradient)):
        gradient[slot] = 0.0
    for row in range(len(rotations) - 1, -1, -1):
        size, flip, phase = rotations[row, SIZE], rotations[row, FLIP], rotations[row, PHASE]
        slope = undo(state, adjoint, size, flip, phase, cosines[row], sines[row])
        if rotations[row, SLOT] >= 0:
            gradient[rotations[row, SLOT]] += 2 * scales[row, 0] * slope
    return error


_minimise = build_minimiser(_error, _error_and_gradient)
