"""Noiseless simulation from |0...0>, with adjoint gradients."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from qarena.circuits.circuit import Circuit
from qarena.circuits.export import check
from qarena.compiled import entry_point, inner, kernel
from qarena.simulation import meter
from qarena.simulation.bfgs import build_minimiser
from qarena.simulation.lanes import LANES, count_bits, spread, store
from qarena.simulation.parameters import gather, harmonics_of, scatter
from qarena.simulation.rotation_loops import (
    add_bands,
    add_terms,
    apply_sparse,
    cos_sin,
    dot,
    rescale,
    rotate,
    undo,
    vectors,
)
from qarena.simulation.rotations import (
    SIZE,
    SLOT,
    X_MASK,
    Z_MASK,
    coordinates,
    restrict,
    support_of,
    to_rotations,
    z_mask_in,
)
from qarena.simulation.sectors import SectorOperator, Subspace, Terms
from qarena.simulation.simulator import Circuits, Simulator
from qarena.simulation.spsa import build_spsa

# `Bands` are faster than their terms if they fit the processor's cache, or if each sums many terms.
CACHED_FACTORS, MANY_TERMS, MAX_FACTORS = 2**17, 4, 2**22

# A rotation over its cosine needs half the products. The cosines are made up for at the end, or before
# the vectors can overflow. A cosine is never negative, and the least is far below an angle's rounding.
_LEAST_COSINE, _LEAST_SCALE = 1e-20, 1e-60


class Projectors(NamedTuple):
    """The sum of weight (row.psi)^2, in the real form."""

    rows: np.ndarray = np.empty((0, 0))
    weights: np.ndarray = np.empty(0)

    @classmethod
    def onto(cls, states: Sequence[np.ndarray], weights: Sequence[float]) -> "Projectors":
        """Onto complex states, whatever their phase."""
        rows = [phase * state.astype(complex) for state in states for phase in (1, 1j)]
        return cls(np.array(rows).view(float), np.repeat(weights, 2).astype(float)) if rows else cls()

    def at(self, indices: np.ndarray) -> "Projectors":
        """On a sector with these members."""
        rows = self.rows[:, indices].copy() if len(self.rows) else np.empty((0, len(indices)))
        return Projectors(rows, self.weights)


NO_PROJECTORS = Projectors()


class Observable(NamedTuple):
    """The error psi.(M + T + P).psi of a real vector: M in compressed rows, `Terms` T, and `Projectors` P."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    x_masks: np.ndarray
    z_masks: np.ndarray
    weights: np.ndarray
    projectors: np.ndarray
    projector_weights: np.ndarray


def observable_of(operator: sparse.csr_array | Terms, projectors: Projectors = NO_PROJECTORS) -> tuple:
    """The fields of an `Observable`, from an operator in the real form."""
    if isinstance(operator, Terms):
        return np.zeros(1, np.uint32), np.empty(0, np.uint32), np.empty(0), *operator[1:], *projectors
    rows = (part.astype(np.int32, copy=False).view(np.uint32) for part in (operator.indptr, operator.indices))
    return *rows, operator.data, np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), *projectors


class Sector:
    """An error on one symmetry sector, for the kernels: the operator's and the projectors'."""

    def __init__(
        self, terms: Terms, subspace: Subspace, offset: int, projectors: Projectors = NO_PROJECTORS
    ) -> None:
        self.operator = SectorOperator(terms, subspace, offset)
        self.subspace, self.offset, self.size = subspace, offset, self.operator.size
        self.members = subspace.sector(offset)
        self.projectors = projectors.at(self.members)

    @functools.cached_property
    def observable(self) -> tuple:
        operator = self.operator
        return observable_of(operator.terms if operator.matrix is None else operator.matrix, self.projectors)


class Bands(NamedTuple):
    """`Terms`, summed for each X mask: entry j takes `factors[band, j]` times entry j ^ x_masks[band]."""

    x_masks: np.ndarray
    factors: np.ndarray
    room: np.ndarray
    """A vector for `add_bands` to work in."""


class Program(NamedTuple):
    """A compiled circuit. Its error is the observable's and the bands'."""

    rotations: np.ndarray
    scales: np.ndarray
    observable: Observable
    bands: Bands
    cosines: np.ndarray
    sines: np.ndarray
    state: np.ndarray
    adjoint: np.ndarray


class StateVectorSimulator(Simulator):
    """The error <psi|terms + projectors|psi> of the state psi that a circuit makes.

    The operator is cut down to the subspace that the circuit reaches.
    """

    def __init__(self, terms: Terms, projectors: Projectors = NO_PROJECTORS) -> None:
        self.qubits = terms.qubits
        self._observable = observable_of(terms, projectors)

    def _minimise_many(self, circuits: Circuits, chosen: np.ndarray, goal: float, seed: int) -> np.ndarray:
        return _optimise(*circuits, chosen, self.qubits, self.library.actions, self._observable, goal, seed)

    def _spsa(
        self, gates: np.ndarray, angles: np.ndarray, evaluations: int, seed: int, draws: np.random.Generator
    ) -> int:
        return _spsa(gates, angles, self.qubits, self.library.actions, self._observable, evaluations, seed)

    def _evaluate(self, gates: np.ndarray, angles: np.ndarray, gradient: np.ndarray) -> float:
        return _evaluate(gates, angles, self.qubits, self.library.actions, self._observable, gradient)


def final_state(circuit: Circuit) -> np.ndarray:
    """The circuit's state in the real form, but for a phase."""
    meter.count(1)
    none = np.empty(0, np.int64)
    nothing = observable_of(Terms(circuit.qubits, none, none, np.empty(0)))
    return _final_state(circuit.gates, circuit.angles, circuit.qubits, circuit.library.actions, nothing)


@entry_point
def _final_state(
    gates: np.ndarray, angles: np.ndarray, qubits: int, table: np.ndarray, observable: tuple
) -> np.ndarray:
    program, parameters, support = _compile(gates, angles, qubits, table, Observable(*observable))
    error_of(program, parameters)
    state = np.zeros(2 << qubits)
    for entry, index in enumerate(support):
        state[index] = program.state[entry]
    return state


@entry_point
def _evaluate(
    gates: np.ndarray,
    angles: np.ndarray,
    qubits: int,
    table: np.ndarray,
    observable: tuple,
    gradient: np.ndarray,
) -> float:
    program, parameters, _ = _compile(gates, angles, qubits, table, Observable(*observable))
    error = error_of(program, parameters)
    if len(gradient):
        derivatives = np.empty(len(parameters))
        differentiate(program, parameters, derivatives)
        scatter(gates, derivatives, gradient, table)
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
) -> np.ndarray:
    simulations = np.empty(len(chosen), np.int64)
    for place, index in enumerate(chosen):
        gates, angles = all_gates[index, : lengths[index]], all_angles[index, : lengths[index]]
        program, parameters, _ = _compile(gates, angles, qubits, table, Observable(*observable))
        harmonics = harmonics_of(gates, table, 1)
        errors[index], simulations[place] = _minimise(program, parameters, harmonics, goal, seed)
        scatter(gates, parameters, angles, table)
    return simulations


@entry_point
def _spsa(
    gates: np.ndarray,
    angles: np.ndarray,
    qubits: int,
    table: np.ndarray,
    observable: tuple,
    evaluations: int,
    seed: int,
) -> int:
    program, parameters, _ = _compile(gates, angles, qubits, table, Observable(*observable))
    simulations = _perturb(program, parameters, evaluations, seed)
    scatter(gates, parameters, angles, table)
    return simulations


@kernel
def _compile(
    gates: np.ndarray, angles: np.ndarray, qubits: int, table: np.ndarray, observable: Observable
) -> tuple[Program, np.ndarray, np.ndarray]:
    check(gates, qubits, table)
    parameters = gather(gates, angles, table)
    rotations, scales, offset = to_rotations(gates, qubits, len(parameters), table)
    basis = restrict(rotations, qubits)
    support = support_of(basis, offset)
    projectors = np.empty((len(observable.projectors), len(support)))
    for projector in range(len(projectors)):
        for entry, index in enumerate(support):
            projectors[projector, entry] = observable.projectors[projector, index]
    x_masks, z_masks, weights = restrict_terms(observable, basis, offset)
    starts, columns, values, _, _, _, _, projector_weights = observable
    restricted = Observable(starts, columns, values, x_masks, z_masks, weights, projectors, projector_weights)
    return banded_program_of(rotations, scales, restricted, len(support)), parameters, support


@kernel
def banded_program_of(
    rotations: np.ndarray, scales: np.ndarray, observable: Observable, size: int
) -> Program:
    """For many runs: the terms are summed into `Bands`, where those are faster."""
    starts, columns, values, x_masks, z_masks, weights, projectors, projector_weights = observable
    bands = _bands_of(x_masks, z_masks, weights, size)
    left = 0 if len(bands.x_masks) else len(x_masks)
    rest = Observable(
        starts, columns, values, x_masks[:left], z_masks[:left], weights[:left], projectors, projector_weights
    )
    return _program_of(rotations, scales, rest, bands, size)


@kernel
def program_of(rotations: np.ndarray, scales: np.ndarray, observable: Observable, size: int) -> Program:
    """With room for a state of that size."""
    return _program_of(rotations, scales, observable, _no_bands(), size)


@kernel
def _program_of(
    rotations: np.ndarray, scales: np.ndarray, observable: Observable, bands: Bands, size: int
) -> Program:
    trigonometry, work = np.empty((2, len(rotations))), vectors(2, size)
    return Program(rotations, scales, observable, bands, trigonometry[0], trigonometry[1], work[0], work[1])


@kernel
def _bands_of(x_masks: np.ndarray, z_masks: np.ndarray, weights: np.ndarray, size: int) -> Bands:
    """All the terms, or none if they are faster as they are."""
    firsts, count = np.empty(len(x_masks) + 1, np.int64), 0
    for term in range(len(x_masks)):
        if term == 0 or x_masks[term] != x_masks[term - 1]:
            firsts[count] = term
            count += 1
    firsts[count] = len(x_masks)
    if not 0 < count * size <= (MAX_FACTORS if len(x_masks) >= MANY_TERMS * count else CACHED_FACTORS):
        return _no_bands()
    size = max(size, LANES)
    factors = vectors(count + 1, size + 4 * LANES)  # rows a power of two apart would crowd the cache's sets
    ones = factors[count, :size]
    for entry in range(len(ones)):
        ones[entry] = 1.0
    for band in range(count):
        first, end = firsts[band], firsts[band + 1]
        add_terms(x_masks[first:end], z_masks[first:end], weights[first:end], ones, factors[band])
        firsts[band] = x_masks[first]
    return Bands(firsts[:count], factors[:count], ones)


@kernel
def _no_bands() -> Bands:
    return Bands(np.empty(0, np.int64), np.empty((0, 0)), np.empty(0))


@kernel
def restrict_terms(
    observable: Observable, basis: np.ndarray, offset: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The terms whose X masks lie in the subspace, in its coordinates."""
    if len(observable.x_masks) == 0:
        return observable.x_masks, observable.z_masks, observable.weights
    x_masks, z_masks, weights = (
        observable.x_masks.copy(),
        observable.z_masks.copy(),
        observable.weights.copy(),
    )
    count, last, outside, x_mask = 0, 0, 0, 0
    for term in range(len(x_masks)):
        if x_masks[term] != last:
            last = x_masks[term]
            outside, x_mask = coordinates(basis, len(basis), last)
        if not outside:
            weights[count] = weights[term] * (1 - 2 * (count_bits(z_masks[term] & offset) & 1))
            x_masks[count], z_masks[count] = x_mask, z_mask_in(basis, len(basis), z_masks[term])
            count += 1
    return x_masks[:count], z_masks[:count], weights[:count]


@inner
def error_of(program: Program, parameters: np.ndarray) -> float:
    """Run the circuit, and leave the observable times the state in `adjoint`."""
    rotations, scales, observable, bands, cosines, sines, state, adjoint = program
    for row in range(len(rotations)):
        slot = rotations[row, SLOT]
        sines[row] = scales[row, 1] + (scales[row, 0] * parameters[slot] if slot >= 0 else 0.0)
    for row in range(len(rotations)):
        cosines[row], sines[row] = cos_sin(sines[row])
    for block in range(len(state) >> 3):
        store(state, block, spread(0.0))
        store(adjoint, block, spread(0.0))
    state[0] = scale = 1.0
    for row in range(len(rotations)):
        size, x_mask, z_mask = rotations[row, SIZE], rotations[row, X_MASK], rotations[row, Z_MASK]
        cos = max(cosines[row], _LEAST_COSINE)
        rotate(state, size, x_mask, z_mask, 1.0, sines[row] / cos)
        scale *= cos
        if scale < _LEAST_SCALE or row + 1 == len(rotations):
            rescale(state, scale)
            scale = 1.0

    starts, columns, values, x_masks, z_masks, weights, projectors, projector_weights = observable
    apply_sparse(starts, columns, values, state, adjoint)
    if len(bands.x_masks):
        add_bands(bands.x_masks, bands.factors, state, bands.room, adjoint)
    if len(x_masks):
        add_terms(x_masks, z_masks, weights, state, adjoint)
    for projector in range(len(projectors)):
        overlap = 0.0
        for entry in range(projectors.shape[1]):
            overlap += projectors[projector, entry] * state[entry]
        for entry in range(projectors.shape[1]):
            adjoint[entry] += projector_weights[projector] * overlap * projectors[projector, entry]
    return dot(state, adjoint)


@inner
def differentiate(program: Program, parameters: np.ndarray, gradient: np.ndarray) -> None:
    """After `error_of`: undo the circuit on the state and its adjoint, reading each gradient on the way."""
    rotations, scales, _, _, cosines, sines, state, adjoint = program
    for slot in range(len(gradient)):
        gradient[slot] = 0.0
    scale = 1.0
    for row in range(len(rotations) - 1, -1, -1):
        size, x_mask, z_mask = rotations[row, SIZE], rotations[row, X_MASK], rotations[row, Z_MASK]
        cos = max(cosines[row], _LEAST_COSINE)
        derivative = undo(state, adjoint, size, x_mask, z_mask, 1.0, sines[row] / cos) * scale * scale
        if rotations[row, SLOT] >= 0:
            gradient[rotations[row, SLOT]] += 2 * scales[row, 0] * derivative
        scale *= cos
        if scale < _LEAST_SCALE:
            rescale(state, scale)
            rescale(adjoint, scale)
            scale = 1.0


_minimise = build_minimiser(error_of, differentiate)
_perturb = build_spsa(error_of)
