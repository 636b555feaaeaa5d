"""A problem with its gates, its limits, its device and its optimiser: all that scores a gate list."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from qarena.chemistry.encoding import Encoding
from qarena.circuits.circuit import NAMES, Circuit, Gate, GateList, as_array
from qarena.circuits.objectives import DEFAULT_OBJECTIVE, OBJECTIVES
from qarena.config.environment import LEAST_MARGIN, EnvironmentSettings
from qarena.config.hardware import NoiseSettings
from qarena.config.tasks import TaskSettings
from qarena.errors import InputError
from qarena.simulation import meter, spsa
from qarena.simulation.cache import LONGEST, CircuitCache
from qarena.simulation.channels import Noise
from qarena.simulation.pauli_basis import PauliSimulator
from qarena.simulation.simulator import Circuits, Simulator
from qarena.simulation.trajectories import TrajectorySimulator
from qarena.tasks import backends
from qarena.tasks.gate_set import allowed_gates, check_placed, library_and_kinds
from qarena.tasks.hardware import build_noise, check_edges_listed, edges_of
from qarena.tasks.own_reward import own_reward
from qarena.tasks.problem import MAX_NOISY_QUBITS, Problem, check_size
from qarena.tasks.rate import mean_simulations
from qarena.tasks.start import start_circuit
from qarena.tasks.vqe import EnergyProblem

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.quantum_info import SparsePauliOp
    from qiskit.transpiler import Target

__all__ = ["Evaluation", "Task"]

_GATES_OF_SLACK = 2
_FIRST = np.zeros(1, dtype=np.int64)

Draws = Sequence[np.random.Generator]


class Evaluation(NamedTuple):
    """A scored circuit, as `search.evaluate` and `prune` return it."""

    circuit: Circuit
    """With its optimised angles."""
    error: float
    """The cost less its minimum, exactly, and any penalty on other states than the wanted one."""
    measured_error: float
    """What an agent may see: the error, or its estimate if the noise has shots."""


class Task:
    """A problem with its gates, limits, noise and optimiser. `make_task` builds one."""

    def __init__(
        self,
        problem: Problem,
        settings: TaskSettings,
        *,
        noise: NoiseSettings | None = None,
        environment: EnvironmentSettings | None = None,
        seed: int = 0,
        reward: Callable[[Any], float] | None = None,
        target: Target | None = None,
    ) -> None:
        self.target = target
        """The backend's, if there is one. Qubit i is then its `settings.backend_qubits[i]`."""
        self.problem, self.settings, self.noise_settings, self.seed = problem, settings, noise, seed
        self.environment = environment or EnvironmentSettings()
        self.qubits = qubits = problem.qubits
        """The number of qubits."""
        self.threshold = settings.threshold or problem.threshold
        """The error that counts as success."""
        self.objective_name = settings.objective or DEFAULT_OBJECTIVE
        self.objective = OBJECTIVES[self.objective_name]
        self.entangler = NAMES.index(settings.entangler)
        self.edges = edges_of(settings, qubits)
        if self.environment.reward == "fidelity" and not problem.is_fidelity:
            raise InputError("reward: fidelity needs a task with a target state; use improvement")

        self.reward_function = own_reward(reward or self.environment.reward)
        """A user's, given as a function or by its import path."""

        self.library, self.kinds = library_and_kinds(settings, problem)
        self._gates = allowed_gates(self.library, self.kinds, qubits, self.edges)
        check_placed(settings, self.library, self._gates, qubits)
        self.width = max(map(len, self._gates))
        """Of the rows of a gate array."""
        start = start_circuit(settings, problem, self.edges)
        self.start = self.circuit(start.gates, start.angles)
        sizes = [self.gates_in(kind) for kind in {gate.kind for gate in self._gates}]
        room = max(40 if qubits <= 4 else 70 if qubits <= 6 else 250, 4 * max(sizes))
        self.max_gates = settings.max_gates or settings.environment.max_gates or len(start) + room
        """Of the export, with the start circuit."""
        steps = min(self.max_gates - len(start), self.environment.episode_steps or self.max_gates)
        self.horizon = settings.environment.horizon or max(1, steps)
        """The steps over which a learner has to look ahead."""
        self.gamma = settings.gamma or 0.005 ** (1 / self.horizon)
        """The learners' discount."""
        needed = len(start) + min(sizes)
        if self.max_gates < needed:
            raise InputError(
                f"max_gates is {self.max_gates}, and the start circuit and one gate take {needed}"
            )

        if settings.max_cx is not None and start.cx > settings.max_cx:
            raise InputError(f"max_cx is {settings.max_cx}, and the start circuit takes {start.cx}")

        self.noise = Noise.none(qubits) if noise is None else build_noise(noise, qubits)
        if settings.mitigated_readout:
            self.noise = dataclasses.replace(self.noise, readout=np.zeros(qubits))
        self.is_noisy = noise is not None
        if noise is not None:
            check_edges_listed(noise, self.edges)
            if not isinstance(problem, EnergyProblem) or noise.shots or self.environment.optimise_with_noise:
                check_size("this task under noise", qubits, MAX_NOISY_QUBITS)
        self._metrics: dict[bytes, dict[str, float]] = {}
        self._fitted: dict[tuple[int, ...], Task] = {}
        with_noise = self.environment.optimise_with_noise
        sees_shots = bool(self.noise.shots) and self.environment.optimiser != "bfgs"
        self._optimises_noise = qubits < 8 or sees_shots if with_noise is None else with_noise
        self.draws = np.random.default_rng([seed, 6])
        """Where shots come from, unless an episode has its own. A run seeds it anew."""

    @functools.cached_property
    def noiseless(self) -> Simulator:
        simulator = self.problem.noiseless_simulator()
        simulator.library = self.library
        return simulator

    @functools.cached_property
    def noisy(self) -> PauliSimulator | TrajectorySimulator | None:
        """Exact up to 10 qubits, and beyond that sampled."""
        if not self.is_noisy:
            return None
        simulator: PauliSimulator | TrajectorySimulator
        if isinstance(self.problem, EnergyProblem) and self.qubits > MAX_NOISY_QUBITS:
            simulator = TrajectorySimulator(self.problem.error_terms, self.problem.projectors, self.noise)
        else:
            simulator = PauliSimulator(self.problem.pauli_cost(), self.noise)
        simulator.library = self.library
        return simulator

    @property
    def operator(self) -> SparsePauliOp:
        """The operator whose expectation value is the cost."""
        if not isinstance(self.problem, EnergyProblem):
            raise AttributeError("only a VQE task has an operator")
        return self.problem.hamiltonian.terms.to_qiskit()

    @functools.cached_property
    def margin(self) -> float:
        """The moving threshold's slack. By default a few gates' noise, or no longer circuit could succeed."""
        if self.environment.curriculum.margin or self.noisy is None:
            return self.environment.curriculum.margin or LEAST_MARGIN
        with meter.free():
            mixed_error = self.problem.mixed_error()
        rates = self.noise.depolarizing + self.noise.damping
        rate = max(rates.diagonal().mean(), np.mean([rates[edge] for edge in self.edges] or 0))
        return max(LEAST_MARGIN, float(_GATES_OF_SLACK * rate * mixed_error))

    @functools.cached_property
    def simulations_per_step(self) -> int:
        """The mean for an optimised circuit, at which a bare cost or gradient is paid for in steps.

        It is measured on seeded random episodes, and on the problem of seed 0, so every run has the same.
        """
        problem = self.problem.first_draw() if self.problem.first_draw else self.problem
        noise = self.noise_settings if self._optimises_noise else None
        task = Task(problem, self.settings, noise=noise, environment=self.environment)
        if problem is self.problem:  # a simulator may be costly to build
            task.noiseless = self.noiseless
        size = (4 if isinstance(task._guide, PauliSimulator) else 2) ** self.qubits
        rate = mean_simulations(task.optimised, task.start, self._gates, self.max_gates, size)
        return rate + (self.is_noisy and noise is None)  # which only scores the circuit

    @property
    def gates(self) -> list[Gate]:
        """Every gate that the task allows."""
        return self._gates.copy()

    def gates_in(self, kind: int) -> int:
        """The standard gates in the export of one gate of this kind."""
        return len(self.library.instructions[kind])

    def circuit(self, gates: GateList, angles: Sequence[float] | np.ndarray | None = None) -> Circuit:
        """A circuit of the task's gates, as it is given. Angles are 0 by default."""
        gates = as_array(gates, self.width)
        angles = np.zeros(len(gates)) if angles is None else np.array(angles, dtype=float, ndmin=1)
        return Circuit(self.qubits, gates, angles, self.library)

    def native(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """A circuit in the backend's gates on its physical qubits, with `layout` set."""
        if self.target is None or not isinstance(self.settings.backend_qubits, list):
            raise InputError("this task has no backend; search with backend=...")
        return backends.native(circuit, self.target, self.settings.backend_qubits)

    def begins_with_start(self, circuit: Circuit) -> bool:
        start = self.start.gates
        return not len(start) or np.array_equal(circuit.gates[: len(start)], start)

    def after_start(self, gates: GateList, angles: Sequence[float] | np.ndarray | None = None) -> Circuit:
        """The start circuit and then these gates. `angles` are theirs, or the start's and then theirs."""
        circuit, start = self.circuit(gates, angles), self.start
        if not len(start.gates):
            return circuit
        given = circuit.angles
        whole = np.append(start.angles, given) if len(given) == len(circuit.gates) else given
        return self.circuit(np.vstack([start.gates, circuit.gates]), whole)

    def fitted_to(self, circuit: Circuit) -> Task:
        """This task, or for a circuit that has an encoding of its own, the task in that encoding."""
        if (excitations := circuit.excitations) is None:
            return self
        if excitations not in self._fitted:
            assert isinstance(self.problem, EnergyProblem)
            problem = self.problem.encoded(Encoding(self.qubits, excitations))
            pinned = {"encoding": problem.hamiltonian.own_encoding.to_lists()}
            self._fitted = {excitations: self.with_problem(problem, self.settings.model_copy(update=pinned))}
        return self._fitted[excitations]

    def settled(self, evaluation: Evaluation) -> tuple[Task, Evaluation]:
        """The task of `fitted_to`, and the evaluation as that task's own."""
        circuit = dataclasses.replace(evaluation.circuit, excitations=None)
        return self.fitted_to(evaluation.circuit), evaluation._replace(circuit=circuit)

    def with_problem(self, problem: Problem, settings: TaskSettings) -> Task:
        """Another problem under the same conditions."""
        return Task(
            problem,
            settings,
            noise=self.noise_settings,
            environment=self.environment,
            seed=self.seed,
            target=self.target,
        )

    def true_error(self, evaluation: Evaluation, *, noisy: bool = True) -> float:
        """The error without any penalty: for an operator, the true energy less the minimum."""
        if self.problem.without_penalty is None and (noisy or not self.is_noisy):
            return evaluation.error
        task, (circuit, *_) = self.settled(evaluation)
        task = task.without_penalty
        return task.score(circuit).error if noisy else task.noiseless.error(circuit.gates, circuit.angles)

    def error_bar(self, evaluation: Evaluation) -> float | None:
        """The standard error of `true_error`, where the noise is sampled."""
        task, (circuit, *_) = self.settled(evaluation)
        if not self.is_noisy or not isinstance(simulator := task.without_penalty.noisy, TrajectorySimulator):
            return None
        return simulator.estimate(circuit.gates, circuit.angles)[1]

    def metrics(self, circuit: Circuit) -> dict[str, float]:
        """The problem's further figures. A fidelity is costly, so a circuit's are computed once."""
        task, key = self.fitted_to(circuit), circuit.gates.tobytes() + circuit.angles.tobytes()
        if key not in task._metrics:
            task._metrics[key] = task.problem.metrics(circuit, self.noise)
        return task._metrics[key].copy()

    def is_success(self, evaluation: Evaluation) -> bool:
        """Whether a circuit is within the threshold of a minimum that is known, and has the wanted state."""
        circuit, least = evaluation.circuit, self.settings.least_fidelity
        if not self.meets_goal(evaluation.error, circuit.cx):
            return False
        return not least or self.metrics(circuit).get("fidelity", 1) >= least - 1e-6

    def meets_goal(self, errors: Any, cx: Any) -> Any:
        """`is_success` for one circuit or an array, but for the fidelity, which the penalty stands in for."""
        most = self.settings.max_cx
        is_accurate = (errors <= self.threshold) & self.problem.knows_minimum
        return is_accurate if most is None else is_accurate & (cx <= most)

    @functools.cached_property
    def without_penalty(self) -> Task:
        """The task whose error is reported."""
        problem = self.problem.without_penalty
        return self if problem is None else self.with_problem(problem, self.settings)

    def evaluate(self, gates: GateList, angles: Sequence[float] | np.ndarray | None = None) -> Evaluation:
        """Optimise the angles, one for each gate, and score the circuit. This is one step of a budget.

        The gates go behind the start circuit. Without shots, the result depends on the arguments alone. A
        rotation at exactly 0 counts as new.
        """
        return self.optimised(self.after_start(gates, angles))

    def optimised(self, circuit: Circuit) -> Evaluation:
        """Optimise the angles of a whole circuit, in place."""
        if len(circuit.angles) != len(circuit.gates):
            raise InputError("a circuit needs one angle for each gate (0 for a gate without one)")
        if meter.is_billed():
            with meter.as_one(1, lambda: [(circuit.gates, circuit.angles)]):
                return self.optimised(circuit)
        one = Circuits(circuit.gates[None], circuit.angles[None], np.array([len(circuit.gates)]), np.empty(1))
        self._optimise(one, _FIRST, None)
        return self.measured(circuit, one.errors.item())

    def evaluate_many(
        self, circuits: Circuits, chosen: np.ndarray, measured: np.ndarray, draws: Draws | None = None
    ) -> None:
        """`evaluate` the `chosen` circuits in place, and put what an agent may see of each in `measured`.

        Each circuit may have its own `draws` for its shots.
        """
        if len(chosen) and meter.is_billed():
            with meter.as_one(len(chosen), lambda: circuits.listed(chosen)):
                return self.evaluate_many(circuits, chosen, measured, draws)
        is_quick = self.qubits <= 4 and self.environment.optimiser == "bfgs" and not self.noisy
        # Asking the cache for one circuit takes as long as a quick optimisation, and it keeps no long ones.
        if self.noise.shots or (len(measured) == 1 and (is_quick or circuits.lengths[0] > LONGEST)):
            self._optimise(circuits, chosen, draws)
        else:
            missing = self._cache.fetch(circuits, chosen)
            self._cache.store(circuits, missing, self._optimise(circuits, missing[0], draws))
        errors = circuits.errors
        if not self.noise.shots and min(errors.tolist()) >= 0:
            measured[:] = errors
            return None
        measured[chosen] = errors[chosen]
        for index in (chosen if self.noise.shots else chosen[errors[chosen] < 0]).tolist():
            length = circuits.lengths[index]
            circuit = self.circuit(circuits.gates[index, :length], circuits.angles[index, :length])
            own = draws[index] if draws else None
            _, errors[index], measured[index] = self.measured(circuit, errors[index], own)
        return None

    def score(self, circuit: Circuit, draws: np.random.Generator | None = None) -> Evaluation:
        """Score a circuit with its angles as they are. The task's own `start` costs a run nothing."""
        task = self.fitted_to(circuit)
        with meter.free() if circuit is self.start else contextlib.nullcontext():
            return task.measured(circuit, task._exact_error(circuit.gates, circuit.angles), draws)

    def gradient(self, circuit: Circuit) -> tuple[Evaluation, np.ndarray]:
        """`score`, and the gradient in each gate's angle of the cost that the optimiser descends."""
        gates, angles, guide = circuit.gates, circuit.angles, self._guide
        if self.noise.shots and guide is self.noisy:
            assert isinstance(guide, PauliSimulator)
            estimate, gradient = guide.sampled_gradient(gates, angles, self.draws)
            return Evaluation(circuit, self._checked(self._exact_error(gates, angles)), estimate), gradient
        error, gradient = guide.error_and_gradient(gates, angles)
        return self.measured(circuit, error) if guide is self._scorer else self.score(circuit), gradient

    def measured(
        self, circuit: Circuit, error: float, draws: np.random.Generator | None = None
    ) -> Evaluation:
        """A circuit with the error that it was found to have, and what an agent may see of that."""
        measured = error = self._checked(error)
        if self.noise.shots and isinstance(self.noisy, PauliSimulator):
            measured = self.noisy.sampled_error(circuit.gates, circuit.angles, draws or self.draws)
        return Evaluation(circuit, error, measured)

    @functools.cached_property
    def _cache(self) -> CircuitCache:
        return CircuitCache()

    @property
    def _scorer(self) -> Simulator:
        return self.noisy or self.noiseless

    @property
    def _guide(self) -> Simulator:
        """The simulator on which angles are optimised."""
        return self._scorer if self._optimises_noise else self.noiseless

    def _checked(self, error: float) -> float:
        if (bound := self.settings.minimum) is not None and error < -1e-9 * max(1, abs(bound)):
            raise InputError(f"minimum {bound:g} is no lower bound: a circuit reaches {bound + error:g}")
        return 0.0 if -1e-11 < error < 0 else error  # rounding can dip below the minimum

    def _exact_error(self, gates: np.ndarray, angles: np.ndarray) -> float:
        """Under shots it is only for the records, and the estimate is what counts as a simulation."""
        with meter.free() if self.noise.shots else contextlib.nullcontext():
            return self._scorer.error(gates, angles)

    def _optimise(self, circuits: Circuits, chosen: np.ndarray, draws: Draws | None) -> np.ndarray:
        """Set the angles and the exact errors, and return each circuit's simulations."""
        guide, optimiser = self._guide, self.environment.optimiser
        if optimiser != "bfgs":
            simulations = np.zeros(len(chosen), dtype=np.int64)
        else:
            simulations = guide.minimise_many(circuits, chosen, self.threshold, self.seed)
            if guide is self._scorer:
                return simulations
        for place, (gates, angles) in enumerate(circuits.listed(chosen)):
            with meter.Meter(self) as spent:
                self._descend(gates, angles, draws[chosen[place]] if draws else self.draws)
                circuits.errors[chosen[place]] = self._exact_error(gates, angles)
            simulations[place] += spent.simulations
        return simulations

    def _descend(self, gates: np.ndarray, angles: np.ndarray, draws: np.random.Generator) -> None:
        """With an optimiser that needs no gradient, and so can follow estimates from shots."""
        guide, optimiser = self._guide, self.environment.optimiser
        is_sampled = self.noise.shots and guide is self.noisy
        if optimiser == "spsa":
            seed = int(draws.integers(2**62)) if is_sampled else self.seed
            guide.spsa(gates, angles, self.environment.spsa_evaluations or spsa.EVALUATIONS, seed, draws)
        elif optimiser == "cobyla":
            from qarena.simulation import cobyla

            error: Callable[..., float] = guide.error
            if is_sampled and isinstance(guide, PauliSimulator):
                error = functools.partial(guide.sampled_error, draws=draws)
            cobyla.minimise(error, gates, angles, self.settings.cobyla_iterations, self.library)
