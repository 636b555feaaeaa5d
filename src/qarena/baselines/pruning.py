"""Drop the gates that a circuit does not need."""

from collections.abc import Iterator

import numpy as np

from qarena.simulation.gates import Circuit
from qarena.tasks.task import Evaluation, Task


def prune(task: Task, circuit: Circuit) -> Evaluation:
    """Remove a gate, or two like entanglers, optimise again, and repeat while that succeeds.

    Gates that weigh most in the task's objective are tried first, and its start circuit stays. The error
    stays within the threshold. A circuit that had not reached it gets no worse.
    """
    best = task.score(task.circuit(circuit.gates, circuit.angles))
    allowed = max(task.threshold, best.error + 1e-9)
    fixed = len(task.start) if task.begins_with_start(best.circuit) else 0
    while True:
        before = best.circuit
        kept, angles = np.ones(len(before.gates), dtype=bool), before.angles.copy()
        for removal in _removals(task, before, fixed):
            if kept[removal].all():
                fewer = kept.copy()
                fewer[removal] = False
                trial = task.optimised(task.circuit(before.gates[fewer], angles[fewer]))
                if trial.error <= allowed:
                    best, kept, angles[fewer] = trial, fewer, trial.circuit.angles
        if kept.all():
            return best


def shorter(task: Task, circuit: Circuit) -> Evaluation | None:
    """The pruned circuit, if pruning removes anything."""
    pruned = prune(task, circuit)
    return pruned if len(pruned.circuit) < len(circuit) else None


def _removals(task: Task, circuit: Circuit, fixed: int) -> Iterator[list[int]]:
    gates = circuit.gates

    def left(position: int) -> int:
        return getattr(task.circuit(np.delete(gates, position, axis=0)).size, task.objective.measure)

    for position in sorted(range(len(gates) - 1, fixed - 1, -1), key=left):
        yield [position]
        # Two that cancel can only go together.
        if gates[position, 2] >= 0 and not task.library.has_angle[gates[position, 0]]:
            for twin in fixed + np.flatnonzero((gates[fixed:position] == gates[position]).all(axis=1)):
                yield [int(twin), position]
