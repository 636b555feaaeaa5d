"""A task on the span that its lowest state lies in, where circuits grow."""

from typing import NamedTuple

import numpy as np

from qarena.errors import InputError
from qarena.objectives import Size
from qarena.simulation import growth
from qarena.simulation.export import size_of
from qarena.simulation.gates import NAMES, RX, RY
from qarena.simulation.spans import Span, SpanOperator, Terms, diagonal_of
from qarena.simulation.statevector import observable_of
from qarena.simulation.trees import distances
from qarena.tasks.state_preparation import StateProblem
from qarena.tasks.task import Task
from qarena.tasks.vqe import EnergyProblem


class Sprout(NamedTuple):
    """A circuit of rotations and CX gates on |0...0>.

    X gates after it give the basis state that it grew from.
    """

    gates: np.ndarray
    parameters: np.ndarray
    """The rotations' angles. On a curve, this and the next have a first axis for its points."""
    inverse_hessian: np.ndarray
    """BFGS's, which the next step starts from."""
    error: float


def why_not_growable(task: Task) -> str | None:
    """What keeps circuits from being grown on this task, if anything."""
    if not isinstance(task.problem, EnergyProblem | StateProblem):
        return "it needs an operator or a target state"
    needed = {RY, task.entangler}
    if not needed <= set(task.kinds) or task.settings.start is not None:
        return "it needs ry and the entangler in the gate set, and chooses its own start"
    if task.environment.optimiser != "bfgs":
        return "it needs the optimiser bfgs"
    return None


def check_growable(task: Task) -> None:
    if reason := why_not_growable(task):
        raise InputError(f"growing does not apply to this task: {reason}; use anneal")


class GrowthSpace:
    def __init__(self, task: Task, coset: tuple[Span, int] | None = None) -> None:
        """An operator may be given a larger `coset`, as a span and an offset."""
        check_growable(task)
        self.task, problem = task, task.problem
        if isinstance(problem, StateProblem):
            terms, span, self.offset, targets = _state_span(problem)
        else:
            assert isinstance(problem, EnergyProblem)
            terms, span, self.offset = operator_span(problem, task.threshold)
            span, self.offset = coset or (span, self.offset)
            targets = np.empty((0, 2 << task.qubits))
        operator, members = SpanOperator(terms, span, self.offset), span.coset(self.offset)
        self.size, self.flips = operator.size, members ^ self.offset
        """The span's size, and each of its flips in the real form."""
        stored = operator.terms if operator.matrix is None else operator.matrix
        self._observable = observable_of(stored, np.ascontiguousarray(targets[:, members]))
        units = np.array([*(2 << qubit for qubit in range(task.qubits)), 1])
        outside, inside = span.split(units)
        self.images = np.column_stack([inside | outside << growth.OUTSIDE, span.phases(units)])

        links = sorted({*task.edges, *((b, a) for a, b in task.edges)})  # the export turns a CX round
        self.edges = np.array(links, dtype=np.int64).reshape(-1, 2)
        self.allows = np.isin(np.arange(len(NAMES)), task.kinds)
        """By kind of standard gate."""
        self.can_prepend = (self.flips > 1) & self.allows[np.where(self.flips & 1, RX, RY)]
        self.distance = distances(task.qubits, self.edges)
        self.seed = self.optimised(
            Sprout(np.empty((0, 3), np.int64), np.empty(0), np.empty((0, 0)), 0), iterations=0
        )
        """The empty circuit."""
        diagonal = diagonal_of(terms, members) - np.sum(targets[:, members] ** 2, axis=0)
        self.first_slopes = self.survey(self.seed)[0]
        steepest = abs(self.first_slopes[1:]).max(initial=0)
        self.gaps = np.maximum(diagonal - diagonal[0], 2 * steepest or 1.0)
        """How much each flip raises the error: the curvature that goes with a slope."""

    def optimised(self, sprout: Sprout, *, iterations: int, gain: float = 0.0) -> Sprout:
        """Descend until two iterations each gain less than this share of the error.

        The arrays change in place.
        """
        problem = self.images, self.size, self._observable
        return sprout._replace(error=growth.optimise(*sprout[:3], *problem, gain, iterations))

    def survey(
        self, sprout: Sprout, pairs: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `growth.survey`, by default with no pairs."""
        pairs = np.empty((len(sprout.gates), 0, 2), np.int64) if pairs is None else pairs
        return growth.survey(sprout.gates, sprout.parameters, self.images, self.size, self._observable, pairs)

    def size_of(self, gates: np.ndarray) -> Size:
        """Before the export, which adds the basis state and turns CX gates into the device's."""
        return Size(*size_of(gates, self.task.qubits, self.task.library.exports))

    def measure(self, gates: np.ndarray) -> int:
        """What the task's objective counts of these gates."""
        return getattr(self.size_of(gates), self.task.objective.measure)


def operator_span(problem: EnergyProblem, threshold: float) -> tuple[Terms, Span, int]:
    """The error's terms, the span of their flips, and the lowest state's offset."""
    terms, details = problem.hamiltonian.terms.real_form(-problem.minimum), problem.hamiltonian.details
    # A rounded geometry breaks its symmetry slightly. Such terms move the minimum by their square only.
    order, span = np.argsort(-abs(terms.weights)), Span()
    scale = abs(terms.weights[terms.flips != 0]).max(initial=0)
    while len(outside := order[span.split(terms.flips[order])[0] != 0]):
        if np.sum(terms.weights[outside] ** 2) < 1e-4 * threshold * scale:
            break
        span.add(int(terms.flips[outside[0]]))
    if "sector" in details:
        return terms, span, 2 * details["sector"]
    return terms, span, 2 * int(diagonal_of(terms, 2 * np.arange(2**problem.qubits)).argmin())


def _state_span(problem: StateProblem) -> tuple[Terms, Span, int, np.ndarray]:
    largest = int(abs(problem.target).round(12).argmax())
    target = problem.target * abs(problem.target[largest]) / problem.target[largest]
    targets = np.array([target, 1j * target]).view(float)
    span, flips = Span(), np.flatnonzero(abs(targets[0]) > 1e-9) ^ 2 * largest
    while len(flips := flips[span.split(flips)[0] != 0]):
        span.add(int(flips[0]))
    if (np.flatnonzero(abs(targets[0]) > 1e-9) & 1).any():
        span.add(1)
    identity = Terms(problem.qubits, np.zeros(1, np.int64), np.zeros(1, np.int64), np.ones(1))
    return identity, span, 2 * largest, targets
