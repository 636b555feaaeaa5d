"""What a circuit search shows in TensorBoard."""

from pathlib import Path

import numpy as np

from qarena.agents.budget import Episode
from qarena.agents.search import Search
from qarena.circuits.objectives import Size
from qarena.storage.tensorboard import Curves

CURVES_NAME = "tensorboard"


class SearchBoard:
    """Means over the episodes since the last point, the best circuit so far, and the agent's own figures."""

    def __init__(self, search: Search, folder: Path) -> None:
        self._search, budget = search, search.ledger
        self._curves = Curves(folder / CURVES_NAME, budget.steps)
        self._steps, self._episodes = budget.steps, len(budget.episodes)

    def update(self, *, last: bool = False) -> None:
        search, budget = self._search, self._search.ledger
        if budget.steps == self._steps or not (last or self._curves.is_due(budget.progress)):
            return
        scalars = dict(search.scalars)
        if budget.best is not None:
            best = {"error": budget.best.error} | budget.best.circuit.size._asdict()
            scalars |= {f"best/{name}": value for name, value in best.items()}
        if recent := budget.episodes[self._episodes :]:
            means = Episode(*np.mean(recent, axis=0))
            scalars |= {f"episode/{name}": getattr(means, name) for name in ("error", *Size._fields)}
            scalars["episode/return"] = means.reward
            scalars["episode/success"] = float(np.mean([e.error <= search.task.threshold for e in recent]))
        self._curves.write(budget.steps, scalars)
        self._steps, self._episodes = budget.steps, len(budget.episodes)
