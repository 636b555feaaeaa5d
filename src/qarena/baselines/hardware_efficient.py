"""The hardware-efficient ansatz: layers of rotations and a chain of entanglers."""

import numpy as np

from qarena.baselines.watch import Unfinished, Watch
from qarena.circuits.circuit import RY, RZ, Circuit, Gate, as_array
from qarena.simulation.bfgs import MAX_ITERATIONS
from qarena.tasks.task import Task
from qarena.tasks.vqc import ClassifierProblem
from qarena.tasks.vqe import EnergyProblem

DEPTHS = (0, 1, 2, 3, 4, 6, 8)
STARTS = 4
MAX_WORK = 2**28
"""Of one evaluation: the amplitudes, which here are all there are, times the passes over them."""
_QUICK_QUBITS = 14
"""Up to here no limit applies, and an optimisation runs whole."""


def shallowest(task: Task, reference: int | None, watch: Watch) -> Circuit:
    """The fewest layers that reach the threshold without noise, or else the most accurate depth.

    It raises `Unfinished` if the `watch` runs out, or at a depth whose work passes `MAX_WORK`.
    """
    tried: list[tuple[float, Circuit]] = []
    for layers in DEPTHS:
        if task.qubits > _QUICK_QUBITS and _work(task, layers) > MAX_WORK:
            if not tried:
                raise Unfinished(f"skipped: too slow, as its state fills all of the {task.qubits} qubits")
            raise Unfinished(f"cut short by its limit (before {layers} layers, error {tried[-1][0]:.2g})")
        tried.append(train(task, layers, reference, watch=watch))
        if tried[-1][0] <= task.threshold:
            break
    return min(tried, key=lambda result: round(result[0], 7))[1]


def train(
    task: Task, layers: int, reference: int | None = None, *, watch: Watch | None = None
) -> tuple[float, Circuit]:
    """The best of a few starts without noise, and its error. The first is the basis state `reference`."""
    gates = as_array(layout(task, layers))
    rng = np.random.default_rng([task.seed, layers])
    starts = rng.uniform(-np.pi, np.pi, (STARTS, len(gates)))
    if reference is not None:
        starts[0] *= 1e-3
        starts[0, np.flatnonzero(gates[:, 0] == RY)[-task.qubits :]] += np.pi * (
            reference >> np.arange(task.qubits) & 1
        )
    errors = [_minimise(task, gates, angles, watch or Watch(), f"{layers} layers") for angles in starts]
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


def _minimise(task: Task, gates: np.ndarray, angles: np.ndarray, watch: Watch, progress: str) -> float:
    simulator = task.noiseless
    watch.check(progress)
    if task.qubits <= _QUICK_QUBITS:
        return simulator.minimise(gates, angles, task.threshold, task.seed)

    # The compiled optimiser would run for a minute with no look at the watch.
    from scipy.optimize import minimize

    def error_and_gradient(trial: np.ndarray) -> tuple[float, np.ndarray]:
        error = simulator.error(gates, trial)
        watch.check(f"{progress}, error {error:.2g}")
        return error, simulator.gradient(gates, trial)

    found = minimize(
        error_and_gradient, angles, jac=True, method="L-BFGS-B", options={"maxfun": MAX_ITERATIONS}
    )
    angles[:] = found.x
    return found.fun


def _work(task: Task, layers: int) -> int:
    """A gradient passes each gate three times, and each term once."""
    problem = task.problem
    terms = len(problem.hamiltonian.terms.labels) if isinstance(problem, EnergyProblem) else 0
    return (3 * len(layout(task, layers)) + terms) << task.qubits
