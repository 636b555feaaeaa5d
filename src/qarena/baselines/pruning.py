"""Drop the gates that a circuit does not need."""

from collections.abc import Iterator

import numpy as np

from qarena.simulation.gates import CZ, Circuit
from qarena.tasks.task import Evaluation, Task


def prune(task: Task, circuit: Circuit) -> Evaluation:
    """Remove a gate, or two like entanglers, optimise again, and repeat while that succeeds.

    The error stays within the threshold. A circuit that had not reached it gets no worse.
    """
    best = task.score(circuit)
    allowed = max(task.threshold, best.error + 1e-9)
    while True:
        size = len(best.circuit)
        for position in reversed(range(size)):
            gates, angles = best.circuit.gates, best.circuit.angles
            for removal in _removals(gates, position):
                trial = task.evaluate(np.delete(gates, removal, axis=0), np.delete(angles, removal))
                if trial.error <= allowed:
                    best = trial
                    break
        if len(best.circuit) == size:
            return best


def _removals(gates: np.ndarray, position: int) -> Iterator[list[int]]:
    if position >= len(gates):
        return
    yield [position]
    if gates[position, 0] <= CZ:  # two that cancel can only go together
        for twin in np.flatnonzero((gates[:position] == gates[position]).all(axis=1)):
            yield [int(twin), position]
