"""Exact simulation of mixed states and noise in the real Pauli basis, with adjoint gradients."""

import math
from typing import NamedTuple

import numpy as np

from qarena.circuits.export import check, expand, exported
from qarena.circuits.library import HAS_ANGLE
from qarena.compiled import entry_point, inner, kernel
from qarena.simulation import meter
from qarena.simulation.bfgs import build_minimiser
from qarena.simulation.channels import READOUT, Channels, Noise, build_channels
from qarena.simulation.local_maps import apply_pair, apply_single, sandwich
from qarena.simulation.parameters import gather, harmonics_of, scatter
from qarena.simulation.simulator import Circuits, Simulator
from qarena.simulation.spsa import build_spsa


class PauliCost(NamedTuple):
    """The error constant + linear.u + weight |features.u - labels|^2; u is the final vector at `support`."""

    start: np.ndarray
    """A state's Pauli vector, or an observable's if `backwards`."""
    support: np.ndarray
    constant: float
    linear: np.ndarray
    features: np.ndarray
    labels: np.ndarray
    weight: float = 0.0
    backwards: bool = False
    """Take an observable back through the circuit: one pass then serves any number of input states.

    Such a cost has no linear part.
    """


class Program(NamedTuple):
    steps: list[tuple[int, int, int, int, float, float]]
    """Kind, qubit, target (or -1), and the angle's index (or -1), factor and offset, in the order applied."""
    channels: Channels
    cost: PauliCost
    vector: np.ndarray
    matrix: np.ndarray
    history: np.ndarray
    """The vector before each free rotation.

    Noise cannot be undone, so the adjoint pass reads it from here.
    """


class PauliSimulator(Simulator):
    def __init__(self, cost: PauliCost, noise: Noise) -> None:
        self.qubits = len(noise.readout)
        self._cost, self._shots = cost, noise.shots or 0
        self._problem = (tuple(build_channels(noise)), tuple(cost))

    def final_vector(self, gates: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """u: the final Pauli coefficients at the cost's support."""
        vector = _evaluate(gates, angles, self.library.exports, *self._problem, np.empty(0))[1]
        meter.count(1)
        return vector[self._cost.support]

    def sampled_error(self, gates: np.ndarray, angles: np.ndarray, draws: np.random.Generator) -> float:
        """The error, with each expectation value in it estimated from the noise's shots, its own."""
        error = self._error_of(self._measured(gates, angles, draws))
        meter.count(1, 0, lambda: [(gates, angles)])
        return error

    def sampled_gradient(
        self, gates: np.ndarray, angles: np.ndarray, draws: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """`sampled_error`, and its gradient by the parameter-shift rule: two more estimates a rotation."""
        rows, scales = exported(gates, self.qubits, self.library.exports)
        standard, turns = rows[:, :3].copy(), scales[:, 1] + scales[:, 0] * angles[rows[:, 3]]
        cost, centre, gradient = self._cost, self._measured(gates, angles, draws), np.zeros(len(gates))
        slopes = 2 * cost.weight * ((centre if cost.backwards else cost.features @ centre) - cost.labels)
        slopes = slopes if cost.backwards else cost.linear + slopes @ cost.features
        for row in (free := np.flatnonzero(scales[:, 0])):
            shift = np.pi / 2 * (np.arange(len(rows)) == row)
            above, below = (self._measured(standard, turns + sign * shift, draws) for sign in (1, -1))
            gradient[rows[row, 3]] += scales[row, 0] * slopes @ (above - below) / 2
        meter.count(1 + 2 * len(free), 0, lambda: [(gates, angles)])
        return self._error_of(centre), gradient

    def _measured(self, gates: np.ndarray, angles: np.ndarray, draws: np.random.Generator) -> np.ndarray:
        """What a device measures: the Pauli strings of the support, or `backwards`, each input's output."""
        cost, vector = (
            self._cost,
            _evaluate(gates, angles, self.library.exports, *self._problem, np.empty(0))[1],
        )
        values = cost.features @ vector[cost.support] if cost.backwards else vector[cost.support]
        return 2 * draws.binomial(self._shots, np.clip((1 + values) / 2, 0, 1)) / self._shots - 1

    def _error_of(self, measured: np.ndarray) -> float:
        cost = self._cost
        linear, outputs = (
            (0, measured) if cost.backwards else (cost.linear @ measured, cost.features @ measured)
        )
        return float(cost.constant + linear + cost.weight * np.sum((outputs - cost.labels) ** 2))

    def _minimise_many(self, circuits: Circuits, chosen: np.ndarray, goal: float, seed: int) -> np.ndarray:
        return _optimise(*circuits, chosen, self.library.exports, *self._problem, goal, seed)

    def _spsa(
        self, gates: np.ndarray, angles: np.ndarray, evaluations: int, seed: int, draws: np.random.Generator
    ) -> int:
        return _spsa(
            gates, angles, self.library.exports, *self._problem, evaluations, seed, self._shots, draws
        )

    def _evaluate(self, gates: np.ndarray, angles: np.ndarray, gradient: np.ndarray) -> float:
        return _evaluate(gates, angles, self.library.exports, *self._problem, gradient)[0]


@entry_point
def _evaluate(
    gates: np.ndarray,
    angles: np.ndarray,
    table: np.ndarray,
    channels: tuple,
    cost: tuple,
    gradient: np.ndarray,
) -> tuple[float, np.ndarray]:
    program, parameters = _compile(
        gates, angles, table, Channels(*channels), PauliCost(*cost), len(gradient) > 0
    )
    error = _error(program, parameters)
    if len(gradient):
        derivatives = np.empty(len(parameters))
        _differentiate(program, parameters, derivatives)
        scatter(gates, derivatives, gradient, table)
    return error, program.vector


@entry_point
def _optimise(
    all_gates: np.ndarray,
    all_angles: np.ndarray,
    lengths: np.ndarray,
    errors: np.ndarray,
    chosen: np.ndarray,
    table: np.ndarray,
    channels: tuple,
    cost: tuple,
    goal: float,
    seed: int,
) -> np.ndarray:
    simulations = np.empty(len(chosen), np.int64)
    for place, index in enumerate(chosen):
        gates, angles = all_gates[index, : lengths[index]], all_angles[index, : lengths[index]]
        program, parameters = _compile(gates, angles, table, Channels(*channels), PauliCost(*cost), True)
        harmonics = harmonics_of(gates, table, 2 if program.cost.weight else 1)
        errors[index], simulations[place] = _minimise(program, parameters, harmonics, goal, seed)
        scatter(gates, parameters, angles, table)
    return simulations


@entry_point
def _spsa(
    gates: np.ndarray,
    angles: np.ndarray,
    table: np.ndarray,
    channels: tuple,
    cost: tuple,
    evaluations: int,
    seed: int,
    shots: int,
    draws: np.random.Generator,
) -> int:
    program, parameters = _compile(gates, angles, table, Channels(*channels), PauliCost(*cost), False)
    simulations = _perturb((program, shots, draws), parameters, evaluations, seed)
    scatter(gates, parameters, angles, table)
    return simulations


@kernel
def _compile(
    gates: np.ndarray,
    angles: np.ndarray,
    table: np.ndarray,
    channels: Channels,
    cost: PauliCost,
    with_gradient: bool,
) -> tuple[Program, np.ndarray]:
    """Noise follows each standard gate of the export, as it would on a device."""
    qubits = channels.needed.shape[1]
    check(gates, qubits, table)
    rows, scales = expand(gates, table)
    steps = [(0, 0, 0, 0, 0.0, 0.0) for _ in range(0)]
    slot, source, free = -1, -1, 0
    for row in range(len(rows)):
        kind, qubit, target = rows[row, 0], rows[row, 1], rows[row, 2]
        if rows[row, 3] != source:
            source = rows[row, 3]
            slot += int(table[gates[source, 0], 0, HAS_ANGLE])
        steps.append((kind, qubit, target, slot if scales[row, 0] else -1, scales[row, 0], scales[row, 1]))
        free += scales[row, 0] != 0
        if target >= 0:
            for damped, other in ((qubit, target), (target, qubit)):
                if channels.needed[READOUT + 1 + other, damped]:
                    steps.append((READOUT + 1 + other, damped, -1, -1, 0.0, 0.0))
    for qubit in range(qubits):
        if channels.needed[READOUT, qubit]:
            steps.append((READOUT, qubit, -1, -1, 0.0, 0.0))
    if cost.backwards:
        steps.reverse()
    size = len(cost.start)
    history = np.empty((free if with_gradient else 0, size))
    return Program(steps, channels, cost, np.empty(size), np.empty((4, 4)), history), gather(
        gates, angles, table
    )


@kernel
def _error(program: Program, parameters: np.ndarray) -> float:
    _run(program, parameters)
    return _score(program.cost, program.vector)[0]


@kernel
def _estimate(device: tuple[Program, int, np.random.Generator], parameters: np.ndarray) -> float:
    """As `sampled_error`, and with no shots the error itself."""
    program, shots, draws = device
    error, cost, vector = _error(program, parameters), program.cost, program.vector
    if shots == 0:
        return error
    if not cost.backwards:
        for index in cost.support:
            vector[index] = _draw(vector[index], shots, draws)
        return _score(cost, vector)[0]
    error = cost.constant
    for row in range(len(cost.labels)):
        output = 0.0
        for column, index in enumerate(cost.support):
            output += cost.features[row, column] * vector[index]
        error += cost.weight * (_draw(output, shots, draws) - cost.labels[row]) ** 2
    return error


@kernel
def _draw(expectation: float, shots: int, draws: np.random.Generator) -> float:
    return 2 * draws.binomial(shots, min(max((1 + expectation) / 2, 0.0), 1.0)) / shots - 1


@kernel
def _differentiate(program: Program, parameters: np.ndarray, gradient: np.ndarray) -> None:
    """After `_error`, which leaves the final vector and its history."""
    steps, channels, cost, vector, matrix, history = program
    derivatives = _score(cost, vector)[1]
    for index in range(len(vector)):
        vector[index] = 0.0
    for index in range(len(derivatives)):
        vector[cost.support[index]] = derivatives[index]
    for slot in range(len(gradient)):
        gradient[slot] = 0.0
    pending = len(history)
    for position in range(len(steps) - 1, -1, -1):
        if pending == 0:
            break
        kind, qubit, target, slot, factor, offset = steps[position]
        if target >= 0:
            apply_pair(vector, channels.partners[kind], channels.weights[kind, qubit, target], qubit, target)
            continue
        cos, sin = _cos_sin(parameters, slot, factor, offset)
        if slot >= 0:
            _combine(channels.single[kind, qubit], 0.0, -sin, cos, cost.backwards, matrix)
            pending -= 1
            gradient[slot] += factor * sandwich(vector, matrix, history[pending], qubit)
        _combine(channels.single[kind, qubit], 1.0, cos, sin, not cost.backwards, matrix)
        apply_single(vector, matrix, qubit)


@kernel
def _run(program: Program, parameters: np.ndarray) -> None:
    steps, channels, cost, vector, matrix, history = program
    _copy(cost.start, vector)
    free = 0
    for kind, qubit, target, slot, factor, offset in steps:
        if target >= 0:
            apply_pair(vector, channels.partners[kind], channels.weights[kind, qubit, target], qubit, target)
            continue
        if len(history) and slot >= 0:
            _copy(vector, history[free])
            free += 1
        cos, sin = _cos_sin(parameters, slot, factor, offset)
        _combine(channels.single[kind, qubit], 1.0, cos, sin, cost.backwards, matrix)
        apply_single(vector, matrix, qubit)


@kernel
def _score(cost: PauliCost, vector: np.ndarray) -> tuple[float, np.ndarray]:
    """The error, and its gradient along each coefficient of the support."""
    values, derivatives = np.empty(len(cost.support)), np.empty(len(cost.support))
    error = cost.constant
    for index in range(len(values)):
        values[index], derivatives[index] = vector[cost.support[index]], cost.linear[index]
        error += cost.linear[index] * values[index]
    for row in range(len(cost.labels)):
        residual = -cost.labels[row]
        for index in range(len(values)):
            residual += cost.features[row, index] * values[index]
        error += cost.weight * residual * residual
        for index in range(len(values)):
            derivatives[index] += 2 * cost.weight * residual * cost.features[row, index]
    return error, derivatives


@inner
def _cos_sin(parameters: np.ndarray, slot: int, factor: float, offset: float) -> tuple[float, float]:
    angle = factor * parameters[slot] if slot >= 0 else offset
    return math.cos(angle), math.sin(angle)


@inner
def _combine(terms: np.ndarray, a: float, b: float, c: float, transpose: bool, out: np.ndarray) -> None:
    for row in range(4):
        for column in range(4):
            i, j = (column, row) if transpose else (row, column)
            out[row, column] = a * terms[0, i, j] + b * terms[1, i, j] + c * terms[2, i, j]


@inner
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] = source[index]


_minimise = build_minimiser(_error, _differentiate)
_perturb = build_spsa(_estimate)
