"""Drop the gates that a circuit does not need."""

import contextlib
from collections.abc import Iterator

import numpy as np

from qarena.baselines.watch import Unfinished, Watch
from qarena.circuits.circuit import Circuit
from qarena.simulation.removal import remove_in_turn
from qarena.tasks.task import Evaluation, Task

__all__ = ["prune", "shorter"]


def prune(task: Task, circuit: Circuit, *, watch: Watch | None = None) -> Evaluation:
    """Remove a gate, or two like entanglers, optimise again, and repeat while that succeeds.

    Gates that weigh most in the task's objective are tried first, and its start circuit stays. The error
    stays within the threshold. A circuit that had not reached it gets no worse. If the `watch` runs out, this
    is the shortest circuit so far.
    """
    best = given = task.score(task.circuit(circuit.gates, circuit.angles))
    with contextlib.suppress(Unfinished):
        for found in _ever_shorter(task, given, watch or Watch()):
            best = found
    return best


def shorter(task: Task, circuit: Circuit, *, watch: Watch | None = None) -> Evaluation | None:
    """The pruned circuit, if pruning removes anything."""
    pruned = prune(task, circuit, watch=watch)
    return pruned if len(pruned.circuit) < len(circuit) else None


def pruning_progress(task: Task, circuit: Circuit) -> str:
    """The size so far, in words."""
    return f"pruned to {getattr(circuit.size, task.objective.measure)} {task.objective.unit}"


def _ever_shorter(task: Task, best: Evaluation, watch: Watch) -> Iterator[Evaluation]:
    allowed = max(task.threshold, best.error + 1e-9)
    fixed = len(task.start) if task.begins_with_start(best.circuit) else 0

    def attempt(latest: Evaluation, kept: np.ndarray) -> Evaluation | None:
        circuit = latest.circuit
        watch.check(pruning_progress(task, circuit))
        trial = task.optimised(task.circuit(circuit.gates[kept], circuit.angles[kept]))
        return trial if trial.error <= allowed else None

    before = None
    while best is not before:
        before, circuit = best, best.circuit
        for best in remove_in_turn(before, len(circuit.gates), _removals(task, circuit, fixed), attempt):
            yield best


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
