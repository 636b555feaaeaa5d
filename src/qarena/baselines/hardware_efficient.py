"""The hardware-efficient ansatz: layers of rotations and a chain of entanglers."""

import numpy as np

from qarena.simulation.gates import RY, RZ, Circuit, Gate, as_array
from qarena.tasks.task import Task
from qarena.tasks.vqc import ClassifierProblem
from qarena.tasks.vqe import EnergyProblem

DEPTHS = (0, 1, 2, 3, 4, 6, 8)
STARTS = 4


def shallowest(task: Task, reference: int | None = None) -> Circuit:
    """The fewest layers that reach the threshold without noise, or else the most accurate depth."""
    tried = []
    for layers in DEPTHS:
        tried.append(train(task, layers, reference))
        if tried[-1][0] <= task.threshold:
            break
    return min(tried, key=lambda result: round(result[0], 7))[1]


def train(task: Task, layers: int, reference: int | None = None) -> tuple[float, Circuit]:
    """The best of a few starts without noise, and its error. The first is the basis state `reference`."""
    gates = as_array(layout(task, layers))
    rng = np.random.default_rng([task.seed, layers])
    starts = rng.uniform(-np.pi, np.pi, (STARTS, len(gates)))
    if reference is not None:
        starts[0] *= 1e-3
        starts[0, np.flatnonzero(gates[:, 0] == RY)[-task.qubits :]] += np.pi * (
            reference >> np.arange(task.qubits) & 1
        )
    errors = [task.noiseless.minimise(gates, angles, task.threshold, task.seed) for angles in starts]
    return min(errors), Circuit(task.qubits, gates, starts[np.argmin(errors)])


def layout(task: Task, layers: int) -> list[Gate]:
    """A classifier has the paper's layers of RY and a chain. Others end in rotations, RZ too if complex."""
    problem = task.problem
    classifies = isinstance(problem, ClassifierProblem)
    is_real = isinstance(problem, EnergyProblem) and problem.hamiltonian.terms.is_real
    kinds = (RY,) if classifies or is_real else (RY, RZ)
    rotations = [Gate(kind, qubit) for kind in kinds for qubit in range(task.qubits)]
    line = [(qubit, qubit + 1) for qubit in range(task.qubits - 1)]
    edges = set(task.edges)
    pairs = (
        line if edges.issuperset(line) else [(a, b) for a, b in task.edges if a < b or (b, a) not in edges]
    )
    return [*rotations, *(Gate(task.entangler, *pair) for pair in pairs)] * layers + (
        [] if classifies else rotations
    )
