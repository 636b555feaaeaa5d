"""One circuit that grows by one chosen move at a time."""

from typing import Any

import numpy as np

from qarena.envs.growth.features import FEATURES, features_of, greedy_scores
from qarena.growth.moves import Move, Moves, moved
from qarena.growth.space import Ansatz, GrowthSpace

ROTATIONS, PAIRS, X_MASKS, TREES = 2, 2, 6, 2
MOVES = ROTATIONS + PAIRS + X_MASKS * TREES
"""The most that are on offer."""
_LEAST_GAIN = 1e-6
"""As a share of the error."""


class Growing:
    """Which moves are on offer depends only on the circuit, the `seed` and the step."""

    def __init__(
        self,
        space: GrowthSpace,
        seed: int,
        ansatz: Ansatz | None = None,
        steps: int = 0,
        last_gain: float = 0.0,
    ) -> None:
        self.space, self.seed, self.ansatz, self.steps = space, seed, ansatz or space.seed, steps
        self._last_gain = last_gain
        self._offer()

    @property
    def solved(self) -> bool:
        return self.ansatz.error <= self.space.task.threshold

    @property
    def size(self) -> int:
        """By the task's objective."""
        return self.space.measure(self.ansatz.gates)

    def take(self, action: int) -> None:
        """Make a move and optimise all angles. An action that is not on offer only takes a step."""
        if action < len(self.moves):
            before = self.ansatz
            self.ansatz = self.space.optimised(moved(before, [self.moves[action]]), iterations=60, gain=1e-4)
            self._last_gain = max(before.error - self.ansatz.error, 0.0)
        self.steps += 1
        self._offer()

    def state(self) -> list[Any]:
        """The arguments after `space`."""
        return [self.seed, list(self.ansatz), self.steps, self._last_gain]

    def _offer(self) -> None:
        """No move is left after a success, at the limit, or where no gradient leads on."""
        self.moves: list[Move] = []
        self.features = np.zeros((0, len(FEATURES)), dtype=np.float32)
        space, ansatz = self.space, self.ansatz
        # The export may add an X gate for each qubit.
        room = space.task.max_gates - space.task.qubits - len(ansatz.gates)
        if self.solved or self.steps >= space.task.max_gates:
            return
        source = Moves(space, ansatz, np.random.default_rng([self.seed, self.steps]), pairs=2)
        rotations = sorted(source.rotations(ROTATIONS), key=lambda move: -move.gain)[:ROTATIONS]
        found = [*rotations, *source.pairs(PAIRS), *source.cx_trees(X_MASKS, TREES, 0.1)]
        self.moves = [m for m in found if m.gain > _LEAST_GAIN * ansatz.error and len(m.gates) <= room]
        if self.moves:
            self.features = features_of(space, ansatz, source, self.moves, self._last_gain)


class Pace:
    """How much a plain greedy growth still adds to its circuit from each error on."""

    def __init__(self, space: GrowthSpace) -> None:
        growing, threshold = Growing(space, 0), space.task.threshold
        errors = {0: max(growing.ansatz.error, threshold)}
        while growing.moves:
            growing.take(int(greedy_scores(growing.features, offset=0.003, lookahead_weight=2.0).argmax()))
            if growing.size:
                errors[growing.size] = max(growing.ansatz.error, threshold)
        if not growing.solved:
            errors[2 * growing.size + 1] = threshold
        self.total = max(*errors, 1)
        self._log_errors = np.log(list(errors.values()))[::-1]
        self._left = self.total - np.array(list(errors))[::-1]

    def left(self, error: float) -> float:
        return float(np.interp(np.log(max(error, 1e-300)), self._log_errors, self._left))
