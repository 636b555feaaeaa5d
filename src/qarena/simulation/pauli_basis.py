"""Exact simulation of mixed states and noise in the real Pauli basis, with adjoint gradients."""

import math
from typing import NamedTuple

import numpy as np

from qarena.simulation.bfgs import build_minimiser
from qarena.simulation.channels import READOUT, Channels, Noise, build_channels
from qarena.simulation.compiled import entry_point, kernel
from qarena.simulation.gates import CZ, RZ
from qarena.simulation.local_maps import apply_pair, apply_single, sandwich
from qarena.simulation.parameters import gather, scatter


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
    """Take an observable back through the circuit: one pass then serves any number of input states."""


class Program(NamedTuple):
    steps: list[tuple[int, int, int, int]]
    """Kind, qubit, target and the index of the angle (or -1), in the order of application."""
    channels: Channels
    cost: PauliCost
    vector: np.ndarray
    matrix: np.ndarray
    history: np.ndarray
    """The vector before each rotation. Noise cannot be undone, so the adjoint pass reads it from here."""


class PauliSimulator:
    def __init__(self, cost: PauliCost, noise: Noise) -> None:
        self.qubits = len(noise.readout)
        self._cost = cost
        self._problem = (tuple(build_channels(noise)), tuple(cost))

    def error(self, gates: np.ndarray, angles: np.ndarray) -> float:
        return _evaluate(gates, angles, *self._problem, np.empty(0))[0]

    def gradient(self, gates: np.ndarray, angles: np.ndarray) -> np.ndarray:
        gradient = np.zeros(len(gates))
        _evaluate(gates, angles, *self._problem, gradient)
        return gradient

    def minimise(self, gates: np.ndarray, angles: np.ndarray, goal: float, seed: int) -> float:
        return _optimise(gates, angles, *self._problem, goal, seed)

    def final_vector(self, gates: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """u: the final Pauli coefficients at the cost's support."""
        return _evaluate(gates, angles, *self._problem, np.empty(0))[1][self._cost.support]

    def sampled_error(
        self, gates: np.ndarray, angles: np.ndarray, shots: int, rng: np.random.Generator
    ) -> float:
        """The error, with each expectation value in it estimated from `shots` measurements of its own."""

        def measure(expectations: np.ndarray) -> np.ndarray:
            return 2 * rng.binomial(shots, np.clip((1 + expectations) / 2, 0, 1)) / shots - 1

        cost, values = self._cost, self.final_vector(gates, angles)
        if cost.backwards:
            outputs = measure(cost.features @ values)
        else:
            values = measure(values)
            outputs = cost.features @ values
        return float(
            cost.constant + cost.linear @ values + cost.weight * np.sum((outputs - cost.labels) ** 2)
        )


@entry_point
def _evaluate(
    gates: np.ndarray, angles: np.ndarray, channels: tuple, cost: tuple, gradient: np.ndarray
) -> tuple[float, np.ndarray]:
    parameters = gather(gates, angles, channels[0].shape[1])
    history = len(parameters) if len(gradient) else 0
    program = _compile(gates, Channels(*channels), PauliCost(*cost), history)
    if len(gradient) == 0:
        return _error(program, parameters), program.vector
    slopes = np.empty(len(parameters))
    error = _error_and_gradient(program, parameters, slopes)
    scatter(gates, slopes, gradient)
    return error, program.vector


@entry_point
def _optimise(
    gates: np.ndarray, angles: np.ndarray, channels: tuple, cost: tuple, goal: float, seed: int
) -> float:
    parameters = gather(gates, angles, channels[0].shape[1])
    program = _compile(gates, Channels(*channels), PauliCost(*cost), len(parameters))
    error = _minimise(program, parameters, 2 if program.cost.weight else 1, goal, seed)
    scatter(gates, parameters, angles)
    return error


@kernel
def _compile(gates: np.ndarray, channels: Channels, cost: PauliCost, history: int) -> Program:
    steps = [(0, 0, 0, 0) for _ in range(0)]
    slot = 0
    for index in range(len(gates)):
        kind, qubit, target = gates[index, 0], gates[index, 1], gates[index, 2]
        rotates = CZ < kind <= RZ
        steps.append((kind, qubit, target, slot if rotates else -1))
        slot += rotates
        if kind <= CZ:
            for damped, other in ((qubit, target), (target, qubit)):
                if channels.needed[READOUT + 1 + other, damped]:
                    steps.append((READOUT + 1 + other, damped, -1, -1))
    for qubit in range(channels.needed.shape[1]):
        if channels.needed[READOUT, qubit]:
            steps.append((READOUT, qubit, -1, -1))
    if cost.backwards:
        steps.reverse()
    size = len(cost.start)
    return Program(steps, channels, cost, np.empty(size), np.empty((4, 4)), np.empty((history, size)))


@kernel
def _error(program: Program, parameters: np.ndarray) -> float:
    _run(program, parameters, False)
    return _score(program.cost, program.vector)[0]


@kernel
def _error_and_gradient(program: Program, parameters: np.ndarray, gradient: np.ndarray) -> float:
    steps, channels, cost, vector, matrix, history = program
    _run(program, parameters, True)
    error, slopes = _score(cost, vector)
    for index in range(len(vector)):
        vector[index] = 0.0
    for index in range(len(slopes)):
        vector[cost.support[index]] = slopes[index]
    pending = len(parameters)
    for position in range(len(steps) - 1, -1, -1):
        if pending == 0:
            break
        kind, qubit, target, slot = steps[position]
        if kind <= CZ:
            apply_pair(vector, channels.partners[kind], channels.weights[kind, qubit, target], qubit, target)
            continue
        cos, sin = _cos_sin(parameters, slot)
        if slot >= 0:
            _combine(channels.single[kind, qubit], 0.0, -sin, cos, cost.backwards, matrix)
            gradient[slot] = sandwich(vector, matrix, history[slot], qubit)
            pending -= 1
        _combine(channels.single[kind, qubit], 1.0, cos, sin, not cost.backwards, matrix)
        apply_single(vector, matrix, qubit)
    return error


@kernel
def _run(program: Program, parameters: np.ndarray, remember: bool) -> None:
    steps, channels, cost, vector, matrix, history = program
    _copy(cost.start, vector)
    for kind, qubit, target, slot in steps:
        if kind <= CZ:
            apply_pair(vector, channels.partners[kind], channels.weights[kind, qubit, target], qubit, target)
            continue
        if remember and slot >= 0:
            _copy(vector, history[slot])
        cos, sin = _cos_sin(parameters, slot)
        _combine(channels.single[kind, qubit], 1.0, cos, sin, cost.backwards, matrix)
        apply_single(vector, matrix, qubit)


@kernel
def _score(cost: PauliCost, vector: np.ndarray) -> tuple[float, np.ndarray]:
    """The error, and its slope along each coefficient of the support."""
    values, slopes = np.empty(len(cost.support)), np.empty(len(cost.support))
    error = cost.constant
    for index in range(len(values)):
        values[index], slopes[index] = vector[cost.support[index]], cost.linear[index]
        error += cost.linear[index] * values[index]
    for row in range(len(cost.labels)):
        residual = -cost.labels[row]
        for index in range(len(values)):
            residual += cost.features[row, index] * values[index]
        error += cost.weight * residual * residual
        for index in range(len(values)):
            slopes[index] += 2 * cost.weight * residual * cost.features[row, index]
    return error, slopes


@kernel
def _cos_sin(parameters: np.ndarray, slot: int) -> tuple[float, float]:
    return (math.cos(parameters[slot]), math.sin(parameters[slot])) if slot >= 0 else (0.0, 0.0)


@kernel
def _combine(terms: np.ndarray, a: float, b: float, c: float, transpose: bool, out: np.ndarray) -> None:
    for row in range(4):
        for column in range(4):
            i, j = (column, row) if transpose else (row, column)
            out[row, column] = a * terms[0, i, j] + b * terms[1, i, j] + c * terms[2, i, j]


@kernel
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] = source[index]


_minimise = build_minimiser(_error, _error_and_gradient)
