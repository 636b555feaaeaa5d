"""Several operators on one subspace, so that one circuit grows for all of them, with angles for each."""

from collections.abc import Sequence

import numpy as np

from qarena.growth.space import Ansatz, GrowthSpace, operator_sector
from qarena.tasks.task import Task
from qarena.tasks.vqe import EnergyProblem


class ScanSpace(GrowthSpace):
    """A circuit's error is its worst point's once all are accurate, and until then their mean excess more."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        problems = [task.problem for task in tasks if isinstance(task.problem, EnergyProblem)]
        (_, subspace, offset), *others = (
            operator_sector(problem, tasks[0].threshold) for problem in problems
        )
        for _, other, other_offset in others:
            for x_mask in [*other.basis, offset ^ other_offset]:
                subspace.add(x_mask)
        self.points = [GrowthSpace(task, (subspace, offset)) for task in tasks]
        vars(self).update(vars(self.points[0]))
        self.gaps = np.mean([point.gaps for point in self.points], axis=0)
        empty = self.seed.gates, np.empty((len(tasks), 0)), np.empty((len(tasks), 0, 0))
        self.seed = self.optimised(Ansatz(*empty, 0.0), iterations=0)

    def split(self, ansatz: Ansatz, *, iterations: int = 0, gain: float = 0.0) -> list[Ansatz]:
        """The circuit at each point, with its own error."""
        return [
            point.optimised(Ansatz(ansatz.gates, angles, matrix, 0.0), iterations=iterations, gain=gain)
            for point, angles, matrix in zip(
                self.points, ansatz.parameters, ansatz.inverse_hessian, strict=True
            )
        ]

    def optimised(self, ansatz: Ansatz, *, iterations: int, gain: float = 0.0) -> Ansatz:
        errors = np.array([one.error for one in self.split(ansatz, iterations=iterations, gain=gain)])
        excess = np.maximum(errors - self.task.threshold, 0).mean()
        return ansatz._replace(error=float(min(errors.max(), self.task.threshold) + excess))

    def pool_gradients(
        self, ansatz: Ansatz, pairs: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The root mean square of the gradients, with 0 for a point that is accurate already."""
        by_point = [
            point.pool_gradients(one, pairs)
            for point, one in zip(self.points, self.split(ansatz), strict=True)
            if one.error > self.task.threshold or ansatz.error <= self.task.threshold
        ]
        gradients, insertions, inserted = zip(*by_point, strict=True)
        front, within = (
            np.sqrt(np.square(one).sum(axis=0) / len(self.points)) for one in (gradients, inserted)
        )
        return front, insertions[0], within
