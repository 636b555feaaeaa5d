"""What a policy sees of a move. No feature depends on the problem's size or its unit of energy."""

from collections.abc import Sequence

import numpy as np

from qarena.growth import kernels
from qarena.growth.moves import X_MASKS, Move, Moves, with_move
from qarena.growth.space import Ansatz, GrowthSpace

__all__ = ["FEATURES"]

FEATURES = (
    # The move
    "gain",
    "first_gain",
    "finish",
    "angle",
    "cost",
    "log_cost",
    "is_pair",
    "is_fan",
    "place",
    # What it makes of the other X masks
    "promise",
    "promise_change",
    "broad_change",
    "lasting_change",
    "distance_change",
    "needed_change",
    "share_at_0",
    "share_at_1",
    "share_at_2",
    "next_rate",
    "free_qubits_change",
    # The circuit
    "error",
    "size",
    "free_qubits",
    "gain_left",
    "flips_needed",
    "last_gain",
)
"""The columns of a move's row in an observation of CircuitGrowth-v0."""
BOUND = 10.0
_TINY = 1e-30


def features_of(
    space: GrowthSpace, ansatz: Ansatz, source: Moves, moves: Sequence[Move], last_gain: float
) -> np.ndarray:
    """[moves, FEATURES]. docs/growth-environment.md defines them."""
    error, threshold, size = ansatz.error, space.task.threshold, space.measure(ansatz.gates)
    position, gain, gap, lookahead, length, x_mask = np.array(
        [(m.position, m.gain, m.gap, m.lookahead, len(m.gates), m.outcome[-1]) for m in moves]
    ).T
    is_cx = space.task.objective.measure == "cx"
    cost = (
        length - 1 if is_cx else np.array([space.measure(with_move(ansatz.gates, m)) - size for m in moves])
    )

    # X masks that gain little now may later, so those that were steep at first or lie low count too.
    first_gains = space.first_gradients**2 / space.gaps
    lasting = (
        np.sqrt(first_gains / (first_gains[1:].sum() + _TINY)) + 0.03 * (space.gaps.min() / space.gaps) ** 2
    )
    lasting *= space.can_prepend
    watched = np.argpartition(-lasting, min(X_MASKS, space.size - 1))[:X_MASKS]
    distances, free = _outlook(space, ansatz, moves, np.concatenate([source.chosen, watched]))
    after, lasting_after = np.hsplit(distances[1:], 2)
    before, lasting_before = np.hsplit(distances[0], 2)

    total = source.gains.sum() + _TINY
    gains = source.gains * (source.chosen != x_mask[:, None])
    roots = np.sqrt(gains) / (np.sqrt(source.gains).sum() + _TINY)
    ranked = np.sort(source.gains)[::-1]
    count = 1 + np.count_nonzero(ranked.cumsum()[:-1] < error - threshold)
    needed = (gains >= ranked[count - 1]) & (gains > 0)
    columns = [
        np.log10(gain / error),
        np.log10(first_gains[x_mask.astype(int)] / gain + 1e-3) / 2,
        np.clip(np.log10(gain / max(error - threshold, _TINY)), -1, 1),
        np.log10(gain / gap) / 4,
        cost / 4,
        np.log(cost + 0.5),
        (position > 0) & (length > 1),
        (position == 0) & (length > 1),
        position / max(len(ansatz.gates), 1),
        lookahead,
        4 * (lookahead - source.lookahead),
        8 * np.sum(roots * (0.5**after - 0.5**before), axis=1),
        16 * (0.5**lasting_after - 0.5**lasting_before) @ lasting[watched] / (lasting[watched].sum() + _TINY),
        np.sum(roots * (after - before), axis=1),
        np.sum(needed * (after - before), axis=1) / count,
        *(2 * np.sum(gains * (after == distance), axis=1) / total for distance in range(3)),
        np.log10(np.max(gains / (after + 0.5), axis=1) / error + 1e-4),
        free[1:] - free[0],
        np.log10(max(error / threshold, 1)),
        np.log10(1 + size),
        free[0] / np.log2(2 * space.size),
        np.log10(total / error + 1e-4),
        np.log10(count),
        np.log10(last_gain / error + 1e-6) / 2,
    ]
    rows = np.empty((len(moves), len(FEATURES)), dtype=np.float32)
    for index, column in enumerate(columns):
        rows[:, index] = column
    return rows.clip(-BOUND, BOUND)


def greedy_scores(features: np.ndarray, *, offset: float, lookahead_weight: float) -> np.ndarray:
    """The logarithm of each move's gain for its cost, and its lookahead score."""
    gain, cost, lookahead = (features[..., FEATURES.index(name)] for name in ("gain", "cost", "promise"))
    return np.log(10) * gain - np.log(4 * cost + offset) + lookahead_weight * lookahead


def _outlook(
    space: GrowthSpace, ansatz: Ansatz, moves: Sequence[Move], x_masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Now and after each move: the CX gates that each of `x_masks` takes, and the qubits that take none."""
    fronts = kernels.to_front(ansatz.gates, space.x_masks[x_masks] >> 1)
    count, frame = kernels.in_subspace(ansatz.gates, space.images)
    moved, free = np.tile(fronts, (1 + len(moves), 1)), np.full(1 + len(moves), count)
    for row, move in enumerate(moves, 1):
        if move.position == 0 and len(move.gates) > 1:
            gates = np.array(move.gates)
            moved[row], free[row] = kernels.to_front(gates, fronts), kernels.in_subspace(gates, frame)[0]
    return np.minimum(space.distance[moved], 2 * space.task.qubits).astype(float), free
