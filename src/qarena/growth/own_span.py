"""The kernels of `kernels` for a large sector, of which a circuit's rotations span a small part.

The angles are optimised on that span. Only the gradients of the next X masks need the rest of the sector.
"""

import numpy as np

from qarena.compiled import entry_point, kernel
from qarena.growth.kernels import MOVED, OUTSIDE, compile_in, descend, survey
from qarena.simulation.rotation_loops import add_terms, rotate, vectors
from qarena.simulation.rotations import X_MASK, Z_MASK, coordinates, extend, restrict, support_of, z_mask_in
from qarena.simulation.statevector import Observable, banded_program_of, error_of, restrict_terms

_LEAST_RANK = 3  # a block of lanes


@entry_point
def optimise(
    gates: np.ndarray,
    parameters: np.ndarray,
    inverse_hessian: np.ndarray,
    images: np.ndarray,
    rank: int,
    observable: tuple,
    relative_gain: float,
    iterations: int,
) -> tuple[float, int]:
    """The `observable` has the sector's diagonal as its `values`, and the other terms as terms."""
    whole = Observable(*observable)
    outline, inside = compile_in(gates, len(parameters), images, 1, whole)
    if not inside:
        return np.inf, 0
    basis = restrict(outline.rotations, rank)
    program = banded_program_of(outline.rotations, outline.scales, _on_span(whole, basis), 1 << len(basis))
    return descend(program, parameters, inverse_hessian, 0.0, relative_gain, iterations)


@entry_point
def pool_gradients(
    gates: np.ndarray,
    parameters: np.ndarray,
    images: np.ndarray,
    rank: int,
    observable: tuple,
    pairs: np.ndarray,
    last_pairs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The insertions are those that stay in the span."""
    whole = Observable(*observable)
    rotations = compile_in(gates, len(parameters), images, 1, whole)[0].rotations
    basis, own = _span_first(rotations, rank)
    support, local = support_of(basis, 0), images.copy()
    for row in range(len(images)):
        inside = coordinates(basis, rank, images[row, 0] & (1 << OUTSIDE) - 1)[1]
        outside = inside >> own | images[row, 0] >> OUTSIDE << rank - own
        local[row, 0] = inside & (1 << own) - 1 | outside << OUTSIDE
        local[row, 1] = z_mask_in(basis, own, images[row, 1])
    program = compile_in(gates, len(parameters), local, 1 << own, _on_span(whole, basis[:own]))[0]
    error_of(program, parameters)

    adjoint = _applied(whole, basis, support, program.state)
    for row in range(len(rotations) - 1, -1, -1):
        x_mask, z_mask = program.rotations[row, X_MASK], z_mask_in(basis, rank, rotations[row, Z_MASK])
        rotate(adjoint, len(adjoint), x_mask, z_mask, program.cosines[row], -program.sines[row])
    front = np.empty(len(adjoint))
    for entry in range(len(front)):
        front[support[entry]] = adjoint[entry]

    insertions, gradients = survey(program, gates, local, 1 << own, pairs, last_pairs)
    for row in range(len(insertions)):
        insertions[row, MOVED] = support[insertions[row, MOVED]]
    return front, insertions, gradients


@entry_point
def outside_of(span: np.ndarray, x_masks: np.ndarray, rank: int) -> tuple[int, np.ndarray]:
    """The rank of the X masks of `span`, and which of the others it leaves out."""
    basis, known, outside = np.zeros((rank + 1, 3), np.int64), 0, np.empty(len(x_masks), np.bool_)
    for x_mask in span:
        known = extend(basis, known, x_mask)[0]
    for index, x_mask in enumerate(x_masks):
        outside[index] = coordinates(basis, known, x_mask)[0] != 0
    return known, outside


@kernel
def _span_first(rotations: np.ndarray, rank: int) -> tuple[np.ndarray, int]:
    """A basis of the sector, and how many of its first vectors span the rotations."""
    basis, known = np.zeros((rank + 1, 3), np.int64), 0
    for row in range(len(rotations)):
        known = extend(basis, known, rotations[row, X_MASK])[0]
    own = max(known, _LEAST_RANK)
    for bit in range(rank):
        known = extend(basis, known, 1 << bit)[0]
    return basis[:rank], own


@kernel
def _on_span(whole: Observable, basis: np.ndarray) -> Observable:
    support = support_of(basis, 0)
    places, diagonal = np.empty(len(support) + 1, np.uint32), np.empty(len(support))
    projectors = np.empty((len(whole.projectors), len(support)))
    for entry, index in enumerate(support):
        places[entry], diagonal[entry] = entry, whole.values[index]
        for projector in range(len(projectors)):
            projectors[projector, entry] = whole.projectors[projector, index]
    places[-1], terms = len(support), restrict_terms(whole, basis, 0)
    return Observable(
        places, places, diagonal, terms[0], terms[1], terms[2], projectors, whole.projector_weights
    )


@kernel
def _applied(whole: Observable, basis: np.ndarray, support: np.ndarray, state: np.ndarray) -> np.ndarray:
    """The observable times a state of the span, on the whole sector in the order of `support`."""
    image, terms = vectors(1, len(support))[0], restrict_terms(whole, basis, 0)
    add_terms(terms[0], terms[1], terms[2], state, image)
    for entry in range(len(state)):
        image[entry] += whole.values[support[entry]] * state[entry]
    for projector in range(len(whole.projectors)):
        row, overlap = whole.projectors[projector], 0.0
        for entry in range(len(state)):
            overlap += row[support[entry]] * state[entry]
        for entry in range(len(support)):
            image[entry] += whole.projector_weights[projector] * overlap * row[support[entry]]
    return image
