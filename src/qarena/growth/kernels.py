"""Circuits of rotations and CX gates in one sector, and the gradients of the gates that could be added.

`images` has a row for each qubit and a last one for the imaginary bit: the coordinates of its X, with what
lies outside the subspace from bit `OUTSIDE` up; the Z mask of its Z; and the task's qubits that it flips.
"""

import numpy as np

from qarena.circuits.circuit import CX, RX, RY, RZ
from qarena.compiled import entry_point, inner, kernel
from qarena.simulation.bfgs import build_descent
from qarena.simulation.rotation_loops import gradient_of, undo
from qarena.simulation.rotations import SIZE, SLOT, X_MASK, Z_MASK
from qarena.simulation.statevector import Observable, Program, differentiate, error_of, program_of

OUTSIDE = 24
# An insertion is a rotation of KIND on QUBIT before gate POSITION, between two CX gates unless CONTROL is -1.
POSITION, KIND, QUBIT, CONTROL, TARGET, MOVED = range(6)

descend = build_descent(error_of, differentiate)


@entry_point
def optimise(
    gates: np.ndarray,
    parameters: np.ndarray,
    inverse_hessian: np.ndarray,
    images: np.ndarray,
    size: int,
    observable: tuple,
    relative_gain: float,
    iterations: int,
) -> tuple[float, int]:
    """Improve the rotations' angles in place, and return the error and the simulations.

    The error is infinite if a rotation would leave the sector.
    """
    program, inside = compile_in(gates, len(parameters), images, size, Observable(*observable))
    if not inside:
        return np.inf, 0
    return descend(program, parameters, inverse_hessian, 0.0, relative_gain, iterations)


@entry_point
def pool_gradients(
    gates: np.ndarray,
    parameters: np.ndarray,
    images: np.ndarray,
    size: int,
    observable: tuple,
    pairs: np.ndarray,
    last_pairs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In one backward pass: the gradients of the X masks at the front, and the insertions with theirs.

    A rotation is tried wherever its qubit has just been acted on. Row p of `pairs` lists the CX gates to try
    around one before gate p + 1, and `last_pairs` takes its place at the circuit's end.
    """
    program, _ = compile_in(gates, len(parameters), images, size, Observable(*observable))
    error_of(program, parameters)
    insertions, gradients = survey(program, gates, images, size, pairs, last_pairs)
    return program.adjoint[:size].copy(), insertions, gradients


@kernel
def survey(
    program: Program,
    gates: np.ndarray,
    images: np.ndarray,
    size: int,
    pairs: np.ndarray,
    last_pairs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Undo a program that has run, and list the insertions on the way with their gradients."""
    rotations, state, adjoint = program.rotations, program.state, program.adjoint
    capacity = 3 * (len(images) + 2 * len(gates) + pairs.size + last_pairs.size)
    insertions, gradients = np.empty((capacity, 6), np.int64), np.empty(capacity)
    frame, row, count = images.copy(), len(rotations), 0
    for position in range(len(gates), 0, -1):
        kind, first, second = gates[position - 1, 0], gates[position - 1, 1], gates[position - 1, 2]
        for qubit in range(len(images) - 1):
            # Just after a rotation, one more about its axis would add nothing.
            if position == len(gates) or qubit in (first, second):
                skipped = kind if qubit == first else -1
                count = _try(
                    state, adjoint, frame, (position, skipped, qubit, -1, -1), insertions, gradients, count
                )
        tried = last_pairs if position == len(gates) and len(last_pairs) else pairs[position - 1]
        for pair in range(len(tried)):
            control, target = tried[pair, 0], tried[pair, 1]
            _pass_cx(frame, control, target)
            for qubit in (control, target):
                count = _try(
                    state,
                    adjoint,
                    frame,
                    (position, -1, qubit, control, target),
                    insertions,
                    gradients,
                    count,
                )
            _pass_cx(frame, control, target)
        if kind == CX:
            _pass_cx(frame, first, second)
        else:
            row -= 1
            undo(
                state,
                adjoint,
                size,
                rotations[row, X_MASK],
                rotations[row, Z_MASK],
                program.cosines[row],
                program.sines[row],
            )
    return insertions[:count], gradients[:count]


@entry_point
def to_front(gates: np.ndarray, x_masks: np.ndarray) -> np.ndarray:
    """The qubits that must be flipped before the circuit's CX gates to give each of `x_masks` after them."""
    moved = x_masks.copy()
    for index in range(len(gates) - 1, -1, -1):
        if gates[index, 0] == CX:
            for x_mask in range(len(moved)):
                moved[x_mask] ^= (moved[x_mask] >> gates[index, 1] & 1) << gates[index, 2]
    return moved


@entry_point
def in_subspace(gates: np.ndarray, images: np.ndarray) -> tuple[int, np.ndarray]:
    """How many qubits can be flipped before the gates without leaving the subspace, and `images` there."""
    frame, count = images.copy(), 0
    for index in range(len(gates) - 1, -1, -1):
        if gates[index, 0] == CX:
            _pass_cx(frame, gates[index, 1], gates[index, 2])
    for qubit in range(len(frame) - 1):
        count += frame[qubit, 0] >> OUTSIDE == 0
    return count, frame


@entry_point
def x_masks_of(gates: np.ndarray, images: np.ndarray) -> np.ndarray:
    """Each rotation's, in the subspace's coordinates."""
    frame, x_masks, count = images.copy(), np.empty(len(gates), np.int64), 0
    for index in range(len(gates) - 1, -1, -1):
        if gates[index, 0] == CX:
            _pass_cx(frame, gates[index, 1], gates[index, 2])
        else:
            count += 1
            x_masks[-count] = _generator(frame, gates[index, 0], gates[index, 1])[0]
    return x_masks[len(gates) - count :]


@entry_point
def absorb(gates: np.ndarray, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gates without each CX that commutes to the end, and the encoding that has taken those in."""
    frame, kept, controls, targets = images.copy(), np.ones(len(gates), np.bool_), 0, 0
    for index in range(len(gates) - 1, -1, -1):
        kind, first, second = gates[index, 0], gates[index, 1], gates[index, 2]
        if kind != CX:
            controls, targets = controls | 1 << first, targets | 1 << first
        elif targets >> first & 1 or controls >> second & 1:
            controls, targets = controls | 1 << first, targets | 1 << second
        else:
            kept[index] = False
            _pass_cx(frame, first, second)
            frame[first, 2] ^= frame[second, 2]
    return gates[kept], frame


@entry_point
def noise_cost(gates: np.ndarray, images: np.ndarray, rates: np.ndarray, rises: np.ndarray) -> float:
    """What errors add to the energy, to first order. `rises` has the cost of flipping the task's qubits.

    Row q of `rates` has the depolarizing rates of qubit q with each other and alone, and last its read-out's.
    """
    flips, cost = images[:-1, 2].copy(), 0.0
    for qubit in range(len(flips)):
        cost += rates[qubit, -1] * rises[flips[qubit]]
    for index in range(len(gates) - 1, -1, -1):
        first, second = gates[index, 1], gates[index, 2]
        if gates[index, 0] != CX:
            cost += rates[first, first] / 2 * rises[flips[first]]
            continue
        both = flips[first] ^ flips[second]
        cost += rates[first, second] / 4 * (rises[flips[first]] + rises[flips[second]] + rises[both])
        flips[first] = both
    return cost


@kernel
def compile_in(
    gates: np.ndarray, parameters: int, images: np.ndarray, size: int, observable: Observable
) -> tuple[Program, bool]:
    rotations, scales = np.empty((parameters, 4), np.int64), np.zeros((parameters, 2))
    frame, row, inside = images.copy(), parameters, True
    for index in range(len(gates) - 1, -1, -1):
        kind, qubit = gates[index, 0], gates[index, 1]
        if kind == CX:
            _pass_cx(frame, qubit, gates[index, 2])
            continue
        row -= 1
        rotations[row, X_MASK], rotations[row, Z_MASK] = _generator(frame, kind, qubit)
        rotations[row, SIZE], rotations[row, SLOT], scales[row, 0] = size, row, 0.5 if kind == RY else -0.5
        inside &= rotations[row, X_MASK] >> OUTSIDE == 0
    return program_of(rotations, scales, observable, size), inside


@inner
def _try(
    state: np.ndarray,
    adjoint: np.ndarray,
    frame: np.ndarray,
    place: tuple[int, int, int, int, int],
    insertions: np.ndarray,
    gradients: np.ndarray,
    count: int,
) -> int:
    position, skipped, qubit, control, target = place
    for kind in (RX, RY, RZ):
        x_mask, z_mask = _generator(frame, kind, qubit)
        if kind != skipped and x_mask >> OUTSIDE == 0:
            row = insertions[count]
            row[POSITION], row[KIND], row[QUBIT], row[CONTROL], row[TARGET] = (
                position,
                kind,
                qubit,
                control,
                target,
            )
            row[MOVED], gradients[count] = x_mask, gradient_of(state, adjoint, x_mask, z_mask)
            count += 1
    return count


@inner
def _generator(frame: np.ndarray, kind: int, qubit: int) -> tuple[int, int]:
    if kind == RY:
        return frame[qubit, 0], frame[qubit, 1]
    if kind == RX:
        return frame[qubit, 0] ^ frame[-1, 0], frame[-1, 1]
    return frame[-1, 0], frame[qubit, 1] ^ frame[-1, 1]


@inner
def _pass_cx(frame: np.ndarray, control: int, target: int) -> None:
    frame[control, 0] ^= frame[target, 0]
    frame[target, 1] ^= frame[control, 1]
