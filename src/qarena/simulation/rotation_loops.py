"""The innermost loops: a Pauli rotation of a real vector, and its undoing with its gradient.

A rotation turns the pairs (j, j ^ x_mask), in the sense given by the parity of j & z_mask.
"""

import math

import numpy as np

from qarena.compiled import inner, kernel
from qarena.simulation.lanes import (
    CROSSING,
    LANES,
    count_bits,
    exchange,
    load,
    load_exchanged,
    signed,
    spread,
    store,
    store_exchanged,
    total,
)

# Block [phase & 7] is the sense in each lane, as a zero's sign, and the block 8 further on is its opposite.
_SENSES = np.array(
    [[0.0 * s * (-1.0) ** (p & j).bit_count() for j in range(LANES)] for s in (1, -1) for p in range(8)]
)
_SIGN = np.array([1.0, -1.0])
_SIGNS = _SIGN[np.bitwise_count(np.arange(4 * LANES)[:, None] & np.arange(4 * LANES)) & 1]
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(11)))


@kernel
def vectors(count: int, size: int) -> np.ndarray:
    """That many zero vectors of whole blocks.

    They start on a cache line, or each block would straddle two.
    """
    size = max(size, LANES)
    memory = np.zeros(count * size + LANES)
    start = -(np.int64(memory.ctypes.data) // 8) % LANES
    return memory[start : start + count * size].reshape(count, size)


@inner
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """Over the length of `left`. On short vectors it beats both BLAS and the compiler's own vector code."""
    lanes, rest = spread(0.0), 0.0
    for block in range(len(left) >> 3):
        lanes = lanes + load(left, block) * load(right, block)
    for index in range(len(left) & 7):
        rest += left[len(left) - 1 - index] * right[len(left) - 1 - index]
    return total(lanes) + rest


@inner
def rescale(vector: np.ndarray, factor: float) -> None:
    """Multiply a vector of whole blocks."""
    for block in range(len(vector) >> 3):
        store(vector, block, spread(factor) * load(vector, block))


@inner
def cos_sin(angle: float) -> tuple[float, float]:
    """The cosine and the sine, or both negated, which is only a phase.

    Unlike the library's, it vectorises.
    """
    angle -= math.pi * np.rint(angle / math.pi)
    square, cos, sin = angle * angle, 0.0, 0.0
    for term in range(len(_SINE)):
        cos, sin = cos * square + _COSINE[term], sin * square + _SINE[term]
    return cos, sin * angle


@inner
def rotate(state: np.ndarray, size: int, x_mask: int, z_mask: int, cos: float, sin: float) -> None:
    """Rotate the first `size` entries."""
    if x_mask & CROSSING:  # with that bit known, each call compiles to a loop without a branch
        _rotate(state, size, x_mask | CROSSING, z_mask, cos, sin)
    else:
        _rotate(state, size, x_mask & ~CROSSING, z_mask, cos, sin)


@inner
def _rotate(state: np.ndarray, size: int, x_mask: int, z_mask: int, cos: float, sin: float) -> None:
    stay, move, apart = spread(cos), spread(sin), x_mask >> 3
    if not apart:  # each pair lies within a block
        for block in range((size + 7) >> 3):
            a = load(state, block)
            store(state, block, stay * a - signed(move, _sense(block, z_mask)) * exchange(a, x_mask))
        return
    for pair in range(size >> 4):
        first, second = _blocks(pair, apart)
        a, b = load(state, first), load_exchanged(state, second, x_mask)
        turn = signed(move, _sense(first, z_mask))
        store(state, first, stay * a - turn * b)
        store_exchanged(state, second, x_mask, stay * b + turn * a)


@inner
def undo(
    state: np.ndarray, adjoint: np.ndarray, size: int, x_mask: int, z_mask: int, cos: float, sin: float
) -> float:
    """Undo a rotation on both vectors, and return the error's gradient in its angle, for a positive sine."""
    if x_mask & CROSSING:
        return _undo(state, adjoint, size, x_mask | CROSSING, z_mask, cos, sin)
    return _undo(state, adjoint, size, x_mask & ~CROSSING, z_mask, cos, sin)


@inner
def _undo(
    state: np.ndarray, adjoint: np.ndarray, size: int, x_mask: int, z_mask: int, cos: float, sin: float
) -> float:
    stay, move, apart = spread(cos), spread(sin), x_mask >> 3
    here = there = spread(0.0)
    if not apart:
        for block in range((size + 7) >> 3):
            a, c, sense = load(state, block), load(adjoint, block), _sense(block, z_mask)
            b = signed(load_exchanged(state, block, x_mask), sense)
            d = signed(load_exchanged(adjoint, block, x_mask), sense)
            here = here - c * b
            store(state, block, stay * a + move * b)
            store(adjoint, block, stay * c + move * d)
        return total(here)
    for pair in range(size >> 4):
        first, second = _blocks(pair, apart)
        a, b = load(state, first), load_exchanged(state, second, x_mask)
        c, d = load(adjoint, first), load_exchanged(adjoint, second, x_mask)
        sense = _sense(first, z_mask)
        turn = signed(move, sense)
        here, there = here - c * signed(b, sense), there + d * signed(a, sense)
        store(state, first, stay * a + turn * b)
        store_exchanged(state, second, x_mask, stay * b - turn * a)
        store(adjoint, first, stay * c + turn * d)
        store_exchanged(adjoint, second, x_mask, stay * d - turn * c)
    return total(here + exchange(there, x_mask))


@inner
def apply_sparse(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, state: np.ndarray, image: np.ndarray
) -> None:
    """Multiply by a matrix in compressed rows."""
    for row in range(len(starts) - 1):
        # Two at a time: the compiler's own vector code is slower on rows this short.
        element, end, one = np.uint64(starts[row]), np.uint64(starts[row + 1]), np.uint64(1)
        even = odd = 0.0
        while element + one < end:
            even += values[element] * state[columns[element]]
            odd += values[element + one] * state[columns[element + one]]
            element += one + one
        if element < end:
            even += values[element] * state[columns[element]]
        image[row] = even + odd


@inner
def add_bands(
    x_masks: np.ndarray, factors: np.ndarray, state: np.ndarray, crossed: np.ndarray, image: np.ndarray
) -> None:
    """Add to entry j of `image`, for each band, its factor at j times entry j ^ x_mask of the state.

    `crossed` is room for a copy of the state, so that the slow exchange is made once for all the bands.
    """
    blocks = len(state) >> 3
    for band in range(len(x_masks) if blocks < 4 else 0):
        for block in range(blocks):
            _add_block(state, image, block, x_masks[band], load(factors[band], block))
    for block in range(blocks & -4):
        store(crossed, block, load_exchanged(state, block, CROSSING))
    for four in range(0, blocks & -4, 4):
        a, b, c, d = load(image, four), load(image, four + 1), load(image, four + 2), load(image, four + 3)
        for band in range(len(x_masks)):
            source = crossed if x_masks[band] & CROSSING else state
            x_mask, row = x_masks[band] & ~CROSSING, factors[band]
            block = four ^ x_mask >> 3
            a = a + load(row, four) * load_exchanged(source, block, x_mask)
            b = b + load(row, four + 1) * load_exchanged(source, block ^ 1, x_mask)
            c = c + load(row, four + 2) * load_exchanged(source, block ^ 2, x_mask)
            d = d + load(row, four + 3) * load_exchanged(source, block ^ 3, x_mask)
        store(image, four, a)
        store(image, four + 1, b)
        store(image, four + 2, c)
        store(image, four + 3, d)


@inner
def add_terms(
    x_masks: np.ndarray, z_masks: np.ndarray, weights: np.ndarray, state: np.ndarray, image: np.ndarray
) -> None:
    """Add to `image` what `Terms` make of the state. Those of one X mask should stand together.

    The state may be only the first entries of a vector as long as `image`.
    """
    first = np.uint64(0)
    for last in range(len(x_masks)):
        x_mask, end = x_masks[last], np.uint64(last + 1)
        if last + 1 < len(x_masks) and x_masks[last + 1] == x_mask:
            continue
        for source in range(len(state) >> 3 if len(state) < 4 * LANES else 0):
            block, factor = source ^ x_mask >> 3, spread(0.0)
            for term in range(first, end):
                factor = factor + signed(spread(weights[term]), _sense(block, z_masks[term]))
            _add_block(state, image, block, x_mask, factor)
        # Four blocks share each term's sign and its weight.
        for source in range(len(state) >> 5):
            four = source ^ x_mask >> 5
            a = b = c = d = spread(0.0)
            for term in range(first, end):
                weight = spread(weights[term] * _SIGN[count_bits(four & z_masks[term] >> 5) & 1])
                row = (z_masks[term] & 31) << 2
                a, b = a + weight * load(_SIGNS, row), b + weight * load(_SIGNS, row + 1)
                c, d = c + weight * load(_SIGNS, row + 2), d + weight * load(_SIGNS, row + 3)
            _add_block(state, image, 4 * four, x_mask, a)
            _add_block(state, image, 4 * four + 1, x_mask, b)
            _add_block(state, image, 4 * four + 2, x_mask, c)
            _add_block(state, image, 4 * four + 3, x_mask, d)
        first = end


@inner
def _add_block(state: np.ndarray, image: np.ndarray, block: int, x_mask: int, factor: np.ndarray) -> None:
    store(image, block, load(image, block) + factor * load_exchanged(state, block ^ x_mask >> 3, x_mask))


@inner
def gradient_of(state: np.ndarray, adjoint: np.ndarray, x_mask: int, z_mask: int) -> float:
    """What `undo` would return for a new rotation at angle 0."""
    derivative = spread(0.0)
    for block in range(len(state) >> 3):
        turned = signed(load_exchanged(state, block ^ x_mask >> 3, x_mask), _sense(block, z_mask))
        derivative = derivative - load(adjoint, block) * turned
    return total(derivative)


@inner
def _blocks(pair: int, apart: int) -> tuple[int, int]:
    """The two blocks of a pair. The first has a 0 at the lowest bit in which they differ."""
    first = pair + (pair & (apart | -apart))
    return first, first ^ apart


@inner
def _sense(block: int, z_mask: int) -> np.ndarray:
    return load(_SENSES, (count_bits(block & z_mask >> 3) & 1) << 3 | z_mask & 7)
