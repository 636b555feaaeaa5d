"""The moves that leave a circuit's state as it is at angle 0, and what each may gain."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from qarena.circuits.circuit import CX, RX, RY
from qarena.circuits.distances import UNREACHABLE
from qarena.growth import kernels, own_span
from qarena.growth.cx_trees import best_trees
from qarena.growth.space import LARGEST_WHOLE, Ansatz, GrowthSpace

X_MASKS = 64
"""The X masks of highest gain, among which moves and trees are chosen."""
WORTH = 0.5 ** np.arange(UNREACHABLE + 1)
"""The weight of an X mask's gain in the lookahead score, by the CX gates that it would take."""
_TREE_BEAM = 6
_NO_GAIN = 1e-16
_WIDE_RANK = 11
_WIDENING = 0.1


class Move(NamedTuple):
    position: int
    gates: Sequence[tuple[int, ...]]
    """One rotation, and CX gates."""
    gain: float
    """Estimated, as for two levels."""
    gap: float
    lookahead: float
    """The lookahead score: the share of the other X masks' gain that is within easy reach after it."""
    outcome: tuple[int, ...]
    """Moves with the same make the same state."""


class Moves:
    """One circuit's, from one backward pass. Around each of its gates, that many random `pairs` are tried."""

    def __init__(
        self, space: GrowthSpace, ansatz: Ansatz, rng: np.random.Generator, *, pairs: int = 0
    ) -> None:
        self._space, self._rng = space, rng
        shape = len(ansatz.gates), pairs if len(space.edges) else 0
        tried = space.edges[rng.integers(max(len(space.edges), 1), size=shape)]
        gradients, self._insertions, inserted_gradients = space.pool_gradients(ansatz, tried)
        self._inserted_gains = _gain(inserted_gradients, space.gaps[self._insertions[:, kernels.MOVED]])
        self._inserted_gains *= space.allows[self._insertions[:, kernels.KIND]]
        promising = space.promising(gradients)
        gains = _gain(gradients[promising], space.gaps[promising]) * space.can_prepend[promising]
        gains *= _span_weights(space, ansatz, promising)
        best = np.argpartition(-gains, min(X_MASKS, len(gains) - 1))
        self.chosen, self.gains = promising[best[:X_MASKS]], gains[best[:X_MASKS]]
        """Of the `chosen` X masks, which are the best at the front."""
        self._fronts = kernels.to_front(ansatz.gates, space.qubits_of(self.chosen, ansatz))
        self._is_last = (self._insertions[:, kernels.POSITION] == len(ansatz.gates)) & space.refits
        self._costs = space.distance[self._fronts]
        self._worth = WORTH / max(self.gains.sum(), _NO_GAIN)
        self.lookahead = float(self.gains @ self._worth[self._costs])

    def rotations(self, count: int) -> list[Move]:
        """Moves of one gate: the steepest within the circuit, and those before it."""
        return self._inserted(count, paired=False) + self._prepended(
            np.flatnonzero(self._costs == 0), self.gains, 1
        )

    def pairs(self, count: int) -> list[Move]:
        """The steepest rotations between two like CX gates, and as many whose second is absorbed."""
        last = self._inserted(count, paired=True, among=self._is_last) if self._space.refits else []
        return self._inserted(count, paired=True, among=~self._is_last) + last

    def cx_trees(self, count: int, trees: int, noise: float) -> list[Move]:
        """A rotation and a tree of CX gates before all others.

        A CX does nothing to |0...0>, so it is not undone.
        """
        gains = self.gains * np.exp(noise * self._rng.normal(size=len(self.gains)))
        reachable = np.flatnonzero((self._costs > 0) & (self._costs < UNREACHABLE))
        rates = gains[reachable] / (self._costs[reachable] + 0.3)
        return self._prepended(reachable[np.argsort(-rates)[:count]], gains, trees)

    def _prepended(self, indices: np.ndarray, gains: np.ndarray, trees: int) -> list[Move]:
        space, moves = self._space, []
        for index in indices[gains[indices] > _NO_GAIN].tolist():
            x_mask = self.chosen[index]
            kind = RX if space.x_masks[x_mask] & 1 else RY
            tables = space.distance, self._worth, space.edges
            paths, roots, lookaheads = best_trees(index, self._fronts, gains, *tables, _TREE_BEAM)
            for edges, root, lookahead in zip(
                space.edges[paths[:trees, ::-1]].tolist(), roots.tolist(), lookaheads.tolist(), strict=False
            ):
                gates = [(kind, root.bit_length() - 1, -1), *((CX, *edge) for edge in edges)]
                moves.append(Move(0, gates, self.gains[index], space.gaps[x_mask], lookahead, (x_mask,)))
        return moves

    def _inserted(self, count: int, *, paired: bool, among: np.ndarray | bool = True) -> list[Move]:
        gains = self._inserted_gains * ((self._insertions[:, kernels.CONTROL] >= 0) == paired) * among
        # Equal gains mean one rotation, in places between which it commutes.
        _, distinct = np.unique(-gains.astype(np.float32), return_index=True)
        moves = []
        for index in distinct[gains[distinct] > _NO_GAIN][:count].tolist():
            position, kind, qubit, control, target, x_mask = row = self._insertions[index].tolist()
            around = [(CX, control, target)] * paired
            gates = [*around, (kind, qubit, -1), *around]
            moves.append(
                Move(position, gates, gains[index], self._space.gaps[x_mask], self.lookahead, tuple(row))
            )
        return moves


def with_move(gates: np.ndarray, move: Move) -> np.ndarray:
    """The gates after a move."""
    return np.concatenate([gates[: move.position], move.gates, gates[move.position :]])


def moved(ansatz: Ansatz, moves: Iterable[Move]) -> Ansatz:
    """The circuit after these moves, with its new angles still at 0."""
    gates, parameters, old, error, images = ansatz
    for move in sorted(moves, key=lambda move: -move.position):
        slot = np.count_nonzero(gates[: move.position, 0] != CX)
        gates, parameters = with_move(gates, move), _with_zero(parameters, int(slot))
        new = np.zeros((*parameters.shape, parameters.shape[-1]))
        parts = (slice(slot), slice(slot)), (slice(slot + 1, None), slice(slot, None))
        for (rows, old_rows), (columns, old_columns) in itertools.product(parts, repeat=2):
            new[..., rows, columns] = old[..., old_rows, old_columns]
        new[..., slot, slot], old = 2 / move.gap, new
    return Ansatz(gates, parameters, old, error, images)


def _span_weights(space: GrowthSpace, ansatz: Ansatz, x_masks: np.ndarray) -> np.ndarray | float:
    """An X mask outside a wide span doubles the time of every later step, so its gain counts for less."""
    if space.size <= LARGEST_WHOLE:
        return 1.0
    span = kernels.x_masks_of(ansatz.gates, space.images_of(ansatz))
    rank, outside = own_span.outside_of(span, x_masks, len(space.subspace))
    return 1.0 if rank < _WIDE_RANK else np.where(outside, _WIDENING, 1.0)


def _with_zero(angles: np.ndarray, slot: int) -> np.ndarray:
    return np.concatenate(
        [angles[..., :slot], np.zeros((*angles.shape[:-1], 1)), angles[..., slot:]], axis=-1
    )


def _gain(gradients: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    return gradients**2 / (np.hypot(gaps / 2, gradients) + gaps / 2)
