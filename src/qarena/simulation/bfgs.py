"""The `bfgs` optimiser: quasi-Newton descent on a circuit's angles, inside one compiled call."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from qarena.compiled import inner, kernel
from qarena.simulation.lanes import LANES, load, spread, store
from qarena.simulation.rotation_loops import dot, vectors

MAX_ITERATIONS = 300
MAX_STEP = 1.5  # radians; a longer step would only wrap round
JITTER = 0.2  # radians; a new rotation often leaves the others on a saddle
# The descent ends after two iterations that each gain less than this. The relative part applies only
# above the goal: a circuit that will be reported is converged tightly, one on the way is not.
ABSOLUTE_GAIN = 1e-11
RELATIVE_GAIN = 1e-5


def build_descent(
    error: Callable[..., float], differentiate: Callable[..., None], *, keeps_matrix: bool = True
) -> Callable[..., tuple[float, int]]:
    """Compile the quasi-Newton loop around one simulator's two kernels.

    They are `error(program, angles)` and `differentiate(program, angles, gradient)`, which starts from what
    `error` left in the program. A rejected trial needs no gradient, nor does the last unless `keeps_matrix`.
    """

    @kernel
    def descend(
        program: Any,
        angles: np.ndarray,
        inverse_hessian: np.ndarray,
        goal: float,
        relative_gain: float,
        iterations: int,
    ) -> tuple[float, int]:
        """Improve `angles` and `inverse_hessian` in place, and return the error and the simulations.

        The matrix may have columns of zeros that fill its rows to whole blocks, which is faster.
        """
        work = vectors(6, _whole_blocks(len(angles)))
        return iterate(program, angles, inverse_hessian, goal, relative_gain, iterations, work)

    @inner  # so that no count of references is kept in the loop
    def iterate(
        program: Any,
        angles: np.ndarray,
        inverse_hessian: np.ndarray,
        goal: float,
        relative_gain: float,
        iterations: int,
        work: np.ndarray,
    ) -> tuple[float, int]:
        count = len(angles)
        gradient, new_gradient, step, moved, change = work[0], work[1], work[2], work[3], work[4]
        trial = work[5, :count]
        value = error(program, angles)
        differentiate(program, angles, gradient[:count])
        _multiply(inverse_hessian, gradient, step)
        small_gains, simulations = 0, 1
        for _ in range(iterations):
            slope = -dot(gradient, step)
            if slope > -1e-18:
                break
            length = min(1.0, MAX_STEP / _largest(step))
            while True:
                for i in range(count):
                    trial[i] = angles[i] - length * step[i]
                new_value = error(program, trial)
                simulations += 1
                if new_value <= value + 1e-4 * length * slope:
                    break
                # The minimum of the parabola through both values and the gradient.
                length *= max(0.1, -0.5 * length * slope / (new_value - value - length * slope))
                if not length * slope < -1e-16:
                    return value, simulations
            enough = ABSOLUTE_GAIN + (relative_gain * new_value if new_value > goal else 0.0)
            small_gains = small_gains + 1 if value - new_value < enough else 0
            value = new_value
            for i in range(count):
                moved[i], angles[i] = trial[i] - angles[i], trial[i]
            if small_gains < 2 or keeps_matrix:
                differentiate(program, angles, new_gradient[:count])
                for i in range(count):
                    change[i], gradient[i] = new_gradient[i] - gradient[i], new_gradient[i]
                _update(inverse_hessian, moved, change, gradient, step)
            if small_gains == 2:
                break
        return value, simulations

    return descend


def build_minimiser(
    error: Callable[..., float], differentiate: Callable[..., None]
) -> Callable[..., tuple[float, int]]:
    """Compile the optimiser around the two kernels that `build_descent` takes."""

    @kernel
    def place(program: Any, angles: np.ndarray, index: int, harmonics: int) -> int:
        """Move one angle to its global minimum, and return the simulations.

        In one angle the error is a short Fourier series.
        """
        if harmonics == 0:  # several generators make a long series, of twice the period: take a coarse grid
            best, lowest = 0.0, math.inf
            for point in (0, 1, -1, 2, -2, 3, -3, 4):
                angles[index] = point * math.pi / 2
                value = error(program, angles)
                if value < lowest - ABSOLUTE_GAIN:
                    best, lowest = angles[index], value
            angles[index] = best
            return 8
        samples = np.empty(2 * harmonics + 1)
        for sample in range(len(samples)):
            angles[index] = 2 * math.pi * sample / len(samples)
            samples[sample] = error(program, angles)
        angles[index] = _fourier_minimum(samples)
        return len(samples)

    descend = build_descent(error, differentiate, keeps_matrix=False)

    @kernel
    def minimise(
        program: Any, angles: np.ndarray, harmonics: np.ndarray, goal: float, seed: int
    ) -> tuple[float, int]:
        """Optimise `angles` in place, and return the error and the simulations.

        An angle of exactly 0 is a new gate's.
        """
        simulations = 1
        for index in range(len(angles)):
            if angles[index] == 0.0:
                simulations += place(program, angles, index, harmonics[index])
        start = error(program, angles)
        if len(angles) == 0:
            return start, simulations
        trial = _jittered(angles, seed)
        inverse_hessian = vectors(len(angles), _whole_blocks(len(angles)))
        for index in range(len(angles)):
            inverse_hessian[index, index] = 2.0  # right for a level splitting of one
        value, descent = descend(program, trial, inverse_hessian, goal, RELATIVE_GAIN, MAX_ITERATIONS)
        if not value < start:
            return start, simulations + descent
        for index in range(len(angles)):
            angles[index] = trial[index]
        return value, simulations + descent

    return minimise


@inner
def _update(
    inverse_hessian: np.ndarray, moved: np.ndarray, change: np.ndarray, gradient: np.ndarray, step: np.ndarray
) -> None:
    """The BFGS update for a move over which the gradient changed by `change`, which is used up.

    `step` is the matrix times the gradient, before and after. That spares a second product.
    """
    curvature, count = dot(moved, change), len(inverse_hessian)
    if curvature <= 0.0:
        # On the way down from a saddle the update would lose definiteness; take longer steps instead.
        for i in range(count):
            for j in range(count):
                inverse_hessian[i, j] *= 3.0
        _multiply(inverse_hessian, gradient, step)
        return
    image, stretch = change, 0.0  # the matrix times the change, and that times the change again
    for i in range(count):
        before, step[i] = step[i], dot(inverse_hessian[i], gradient)
        stretch += change[i] * (step[i] - before)
        image[i] = step[i] - before
    weight = (1.0 + stretch / curvature) / curvature
    of_moved, of_image = dot(moved, gradient), dot(image, gradient)
    for i in range(count):
        along_moved, along_image = weight * moved[i] - image[i] / curvature, -moved[i] / curvature
        _add_both(inverse_hessian[i], along_moved, moved, along_image, image)
        step[i] += along_moved * of_moved + along_image * of_image


@inner
def _fourier_minimum(samples: np.ndarray) -> float:
    """Where the series through evenly spaced `samples` is lowest: exact for three, on a grid for five."""
    cos1 = sin1 = cos2 = sin2 = 0.0
    for index in range(len(samples)):
        angle = 2 * math.pi * index / len(samples)
        cos1 += samples[index] * math.cos(angle)
        sin1 += samples[index] * math.sin(angle)
        cos2 += samples[index] * math.cos(2 * angle)
        sin2 += samples[index] * math.sin(2 * angle)
    if len(samples) == 3:
        return math.atan2(-sin1, -cos1)
    best, lowest = 0.0, math.inf
    for point in range(64):
        angle = math.pi * (point - 31.5) / 32
        cos, sin = math.cos(angle), math.sin(angle)
        value = cos1 * cos + sin1 * sin + cos2 * (2 * cos * cos - 1) + sin2 * 2 * sin * cos
        if value < lowest:
            best, lowest = angle, value
    return best


@kernel
def _jittered(angles: np.ndarray, seed: int) -> np.ndarray:
    """`angles`, each moved a little. The draws are SplitMix64's, so that a call has no side effect."""
    moved = np.empty(len(angles))
    state = np.uint64(seed)
    for index in range(len(angles)):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        moved[index] = angles[index] + JITTER * (bits / 2.0**63 - 1.0)
    return moved


@inner
def _whole_blocks(count: int) -> int:
    return (count + LANES - 1) & -LANES


@inner
def _add_both(row: np.ndarray, a: float, first: np.ndarray, b: float, second: np.ndarray) -> None:
    """Add `a * first + b * second` to the row."""
    for block in range(len(row) >> 3):
        store(row, block, load(row, block) + spread(a) * load(first, block) + spread(b) * load(second, block))
    for index in range(len(row) & 7):
        column = len(row) - 1 - index
        row[column] += a * first[column] + b * second[column]


@inner
def _multiply(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(matrix)):
        out[row] = dot(matrix[row], vector)


@inner
def _largest(vector: np.ndarray) -> float:
    largest = 0.0
    for value in vector:
        largest = max(largest, abs(value))
    return largest
