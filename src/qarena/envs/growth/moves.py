"""The moves that leave a circuit's state as it is at angle 0, and what each may gain."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from qarena.envs.growth.space import GrowthSpace, Sprout
from qarena.simulation import growth
from qarena.simulation.gates import CX, RX, RY
from qarena.simulation.trees import UNREACHABLE, best_trees

FLIPS = 64
"""The flips of highest gain, among which moves and trees are chosen."""
WORTH = 0.5 ** np.arange(UNREACHABLE + 1)
"""What a flip's gain promises, by the CX gates that it would take."""
_TREE_BEAM = 6
_NO_GAIN = 1e-16


class Move(NamedTuple):
    position: int
    gates: Sequence[tuple[int, ...]]
    """One rotation, and CX gates."""
    gain: float
    """Estimated, as for two levels."""
    gap: float
    promise: float
    """The share of the other flips' gain that is within easy reach after it."""
    outcome: tuple[int, ...]
    """Moves with the same make the same state."""


class Moves:
    """One circuit's, from one backward pass. Around each of its gates, that many random `pairs` are tried."""

    def __init__(
        self, space: GrowthSpace, sprout: Sprout, rng: np.random.Generator, *, pairs: int = 0
    ) -> None:
        self._space, self._rng = space, rng
        shape = len(sprout.gates), pairs if len(space.edges) else 0
        tried = space.edges[rng.integers(max(len(space.edges), 1), size=shape)]
        slopes, self._insertions, inserted_slopes = space.survey(sprout, tried)
        self._inserted_gains = _gain(inserted_slopes, space.gaps[self._insertions[:, growth.MOVED]])
        self._inserted_gains *= space.allows[self._insertions[:, growth.KIND]]
        gains = _gain(slopes, space.gaps) * space.can_prepend
        self.chosen = np.argpartition(-gains, min(FLIPS, len(gains) - 1))[:FLIPS]
        self.gains = gains[self.chosen]
        """Of the `chosen` flips, which are the best at the front."""
        self._fronts = growth.to_front(sprout.gates, space.flips[self.chosen] >> 1)
        self._costs = space.distance[self._fronts]
        self._worth = WORTH / max(self.gains.sum(), _NO_GAIN)
        self.promise = float(self.gains @ self._worth[self._costs])

    def rotations(self, count: int) -> list[Move]:
        """Moves of one gate: the steepest within the circuit, and those before it."""
        return self._inserted(count, paired=False) + self._prepended(
            np.flatnonzero(self._costs == 0), self.gains, 1
        )

    def pairs(self, count: int) -> list[Move]:
        """The steepest rotations between two like CX gates."""
        return self._inserted(count, paired=True)

    def fans(self, count: int, trees: int, noise: float) -> list[Move]:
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
            flip = self.chosen[index]
            kind = RX if space.flips[flip] & 1 else RY
            tables = space.distance, self._worth, space.edges
            paths, roots, promises = best_trees(index, self._fronts, gains, *tables, _TREE_BEAM)
            for edges, root, promise in zip(
                space.edges[paths[:trees, ::-1]].tolist(), roots.tolist(), promises.tolist(), strict=False
            ):
                gates = [(kind, root.bit_length() - 1, -1), *((CX, *edge) for edge in edges)]
                moves.append(Move(0, gates, self.gains[index], space.gaps[flip], promise, (flip,)))
        return moves

    def _inserted(self, count: int, *, paired: bool) -> list[Move]:
        gains = self._inserted_gains * ((self._insertions[:, growth.CONTROL] >= 0) == paired)
        # Equal gains mean one rotation, in places between which it commutes.
        _, distinct = np.unique(-gains.astype(np.float32), return_index=True)
        moves = []
        for index in distinct[gains[distinct] > _NO_GAIN][:count].tolist():
            position, kind, qubit, control, target, flip = row = self._insertions[index].tolist()
            around = [(CX, control, target)] * paired
            gates = [*around, (kind, qubit, -1), *around]
            moves.append(
                Move(position, gates, gains[index], self._space.gaps[flip], self.promise, tuple(row))
            )
        return moves


def with_move(gates: np.ndarray, move: Move) -> np.ndarray:
    """The gates after a move."""
    return np.concatenate([gates[: move.position], move.gates, gates[move.position :]])


def moved(sprout: Sprout, moves: Iterable[Move]) -> Sprout:
    """The circuit after these moves, with its new angles still at 0."""
    gates, parameters, old, error = sprout
    for move in sorted(moves, key=lambda move: -move.position):
        slot = np.count_nonzero(gates[: move.position, 0] != CX)
        gates, parameters = with_move(gates, move), _with_zero(parameters, int(slot))
        new = np.zeros((*parameters.shape, parameters.shape[-1]))
        parts = (slice(slot), slice(slot)), (slice(slot + 1, None), slice(slot, None))
        for (rows, old_rows), (columns, old_columns) in itertools.product(parts, repeat=2):
            new[..., rows, columns] = old[..., old_rows, old_columns]
        new[..., slot, slot], old = 2 / move.gap, new
    return Sprout(gates, parameters, old, error)


def _with_zero(angles: np.ndarray, slot: int) -> np.ndarray:
    return np.concatenate(
        [angles[..., :slot], np.zeros((*angles.shape[:-1], 1)), angles[..., slot:]], axis=-1
    )


def _gain(slopes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    return slopes**2 / (np.hypot(gaps / 2, slopes) + gaps / 2)
