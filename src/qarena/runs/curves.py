"""What a circuit search shows in TensorBoard."""

from pathlib import Path

import numpy as np

from qarena.agents.ledger import Episode
from qarena.agents.search import Search
from qarena.objectives import Size
from qarena.storage.curves import Curves

CURVES_NAME = "tensorboard"


class SearchCurves:
    """Means over the episodes since the last point, the best circuit so far, and the agent's own figures."""

    def __init__(self, search: Search, folder: Path) -> None:
        self._search, ledger = search, search.ledger
        self._curves = Curves(folder / CURVES_NAME, ledger.steps)
        self._steps, self._episodes = ledger.steps, len(ledger.episodes)

    def update(self, *, last: bool = False) -> None:
        search, ledger = self._search, self._search.ledger
        if ledger.steps == self._steps or not (last or self._curves.is_due(ledger.progress)):
            return
        scalars = dict(search.scalars)
        if ledger.best is not None:
            best = {"error": ledger.best.error} | ledger.best.circuit.size._asdict()
            scalars |= {f"best/{name}": value for name, value in best.items()}
        if recent := ledger.episodes[self._episodes :]:
            means = Episode(*np.mean(recent, axis=0))
            scalars |= {f"episode/{name}": getattr(means, name) for name in ("error", *Size._fields)}
            scalars["episode/return"] = means.reward
            scalars["episode/success"] = float(np.mean([e.error <= search.task.threshold for e in recent]))
        self._curves.write(ledger.steps, scalars)
        self._steps, self._episodes = ledger.steps, len(ledger.episodes)
