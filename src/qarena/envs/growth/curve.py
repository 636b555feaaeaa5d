"""Several operators on one span, so that one circuit grows for all of them, with angles for each."""

from collections.abc import Sequence

import numpy as np

from qarena.envs.growth.space import GrowthSpace, Sprout, operator_span
from qarena.tasks.task import Task
from qarena.tasks.vqe import EnergyProblem


class CurveSpace(GrowthSpace):
    """A circuit's error is its worst point's once all are accurate, and until then their mean excess more."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        problems = [task.problem for task in tasks if isinstance(task.problem, EnergyProblem)]
        (_, span, offset), *others = (operator_span(problem, tasks[0].threshold) for problem in problems)
        for _, other, other_offset in others:
            for flip in [*other.basis, offset ^ other_offset]:
                span.add(flip)
        self.points = [GrowthSpace(task, (span, offset)) for task in tasks]
        vars(self).update(vars(self.points[0]))
        self.gaps = np.mean([point.gaps for point in self.points], axis=0)
        empty = self.seed.gates, np.empty((len(tasks), 0)), np.empty((len(tasks), 0, 0))
        self.seed = self.optimised(Sprout(*empty, 0.0), iterations=0)

    def split(self, sprout: Sprout, *, iterations: int = 0, gain: float = 0.0) -> list[Sprout]:
        """The circuit at each point, with its own error."""
        return [
            point.optimised(Sprout(sprout.gates, angles, matrix, 0.0), iterations=iterations, gain=gain)
            for point, angles, matrix in zip(
                self.points, sprout.parameters, sprout.inverse_hessian, strict=True
            )
        ]

    def optimised(self, sprout: Sprout, *, iterations: int, gain: float = 0.0) -> Sprout:
        errors = np.array([one.error for one in self.split(sprout, iterations=iterations, gain=gain)])
        excess = np.maximum(errors - self.task.threshold, 0).mean()
        return sprout._replace(error=float(min(errors.max(), self.task.threshold) + excess))

    def survey(
        self, sprout: Sprout, pairs: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The root mean square of the slopes, with 0 for a point that is accurate already."""
        surveys = [
            point.survey(one, pairs)
            for point, one in zip(self.points, self.split(sprout), strict=True)
            if one.error > self.task.threshold or sprout.error <= self.task.threshold
        ]
        slopes, insertions, inserted = zip(*surveys, strict=True)
        front, within = (np.sqrt(np.square(one).sum(axis=0) / len(self.points)) for one in (slopes, inserted))
        return front, insertions[0], within
